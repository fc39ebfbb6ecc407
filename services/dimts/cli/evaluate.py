"""`dimts eval`."""

from pathlib import Path

from dimts.cli.options import Engine, Json, Model, Threads, chosen


def eval(
    manifest: Path, /, *, json: Json = False, engine: Engine = None, model: Model = None, threads: Threads = None
) -> None:
    """Score a model on clips whose transcripts are known.

    Parameters
    ----------
    manifest:
        A manifest.tsv with `path` and `transcript` columns, or its folder.
    """
    from dataclasses import asdict
    from json import dumps

    from dimts.cli.transcribing import transcripts
    from dimts.core.domain.errors import DimtsError, InvalidError
    from dimts.core.speech.manifest import read_manifest
    from dimts.core.speech.scoring import count_errors

    clips = read_manifest(manifest)
    if not any(clip.transcript for clip in clips):
        raise InvalidError(f"{manifest} has no text in a column named 'transcript'")
    model, pairs = chosen(engine, model), []
    for clip, (file, heard) in zip(clips, transcripts([clip.path for clip in clips], model, threads), strict=True):
        if isinstance(heard, DimtsError):
            raise type(heard)(f"{file}: {heard}")
        pairs.append((clip.transcript, heard.text))
    counts = count_errors(pairs)
    if json:
        print(dumps({unit: {"error_rate": round(errors.rate, 4), **asdict(errors)} for unit, errors in counts.items()}))
        return
    print(f"{len(clips):<4}clips  error rate     said  substituted  inserted  deleted")
    for unit, e in counts.items():
        print(f"{unit:<11}{e.rate:>10.3f}{e.said:>9}{e.substitutions:>13}{e.insertions:>10}{e.deletions:>9}")
