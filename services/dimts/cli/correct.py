"""`dimts correct` and `dimts corrections`."""

from pathlib import Path

from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.remote import HERE, Remote, operating
from dimts.core.domain.errors import InvalidError


def correct(name: str, transcript: Path, /, *, place: Place = DEFAULT_PLACE, remote: Remote = HERE) -> None:
    """Replace a recording's transcript with a corrected one, which reprocessing leaves alone.

    Parameters
    ----------
    name:
        The recording's id, address or path.
    transcript:
        The whole text as SRT, VTT or plain text. The recording's page offers each as a download to start from.
    """
    from dimts.cli.accounts import counted, say
    from dimts.cli.repair import index_waiting
    from dimts.core.admin import corrections
    from dimts.core.speech.captions import MAX_BYTES

    try:
        with transcript.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"cannot read {transcript}: {error.strerror}") from error
    with operating(place, remote) as admin:
        made = admin(corrections.correct, name, content)
        if admin.backends:
            index_waiting(admin.backends, {"id": made.recording_id})
    say(f"Corrected {made.recording_id}: {counted(made.words, 'word')}, {counted(made.changes, 'change')}.")


def corrections(folder: Path, /, *, place: Place = DEFAULT_PLACE, remote: Remote = HERE) -> None:
    """Export the corrected recordings as clips and a manifest, for `dimts train` and `dimts eval`.

    Parameters
    ----------
    folder:
        Where to write them. It must be new or empty.
    """
    from dimts.cli.accounts import counted, say
    from dimts.core.admin.training_clips import training_clips

    rows = ["path\tspeaker\ttranscript\n"]
    try:
        if folder.exists() and any(folder.iterdir()):
            raise InvalidError(f"{folder} is not empty; choose a new folder")
        with operating(place, remote) as admin:
            for clip in admin(training_clips):
                folder.mkdir(parents=True, exist_ok=True)
                path = folder / Path(clip.name).name
                path.write_bytes(clip.wav)
                # Who speaks is not known. The recording stands in, so that none is both trained and tested on.
                rows.append(f"{path.name}\t{clip.recording_id}\t{clip.transcript}\n")
        if len(rows) == 1:
            raise InvalidError("there is nothing to export; `dimts correct` corrects a recording")
        (folder / "manifest.tsv").write_text("".join(rows), "utf-8", newline="\n")
    except OSError as error:
        raise InvalidError(f"cannot write to {folder}: {error.strerror}") from error
    say(f"Wrote {counted(len(rows) - 1, 'clip')} and {folder / 'manifest.tsv'}.")
