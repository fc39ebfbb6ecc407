"""`dimts train`."""

from pathlib import Path

from cyclopts import App

from dimts.cli.extras import needing_extra
from dimts.cli.options import Count, Threads
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.train_kaldi import kaldi

train = App(name="train")
train.command(kaldi)


@train.default
def _train(
    *manifests: str,
    out: Path,
    start_from: str = "bundled",
    epochs: Count = 3,
    copies: Count = 3,
    learning_rate: float = 4e-4,
    music: tuple[Path, ...] = (),
    noise: tuple[Path, ...] = (),
    voices: tuple[Path, ...] = (),
    synthetic: Path | None = None,
    held_out: tuple[Path, ...] = (),
    held_out_speaker: tuple[str, ...] = (),
    teacher: str | None = None,
    untranscribed: tuple[Path, ...] = (),
    teacher_hours: float = 10,
    place: Place = DEFAULT_PLACE,
    work: Path | None = None,
    threads: Threads = None,
) -> None:
    """Train an acoustic model for `--model`. Needs the train extra.

    Parameters
    ----------
    manifests:
        Each a manifest.tsv (columns `path`, `speaker`, `transcript`) or its folder. `MANIFEST=N` sets its copies.
    out:
        The model folder to make.
    start_from:
        'bundled', a model folder, or 'whisper' to begin from whisper-small, which is downloaded.
    epochs:
        Passes over all the copies.
    copies:
        How many differently degraded pairs to make of each clip.
    learning_rate:
        At its highest, early in the run.
    music:
        A manifest of music to put behind the speech, besides made-up music.
    noise:
        A manifest of noises, besides made-up noise.
    voices:
        A manifest of speech in any language, to put faintly behind.
    synthetic:
        A UTF-8 file of sentences, one a line, for espeak-ng to say.
    held_out:
        A manifest to score on and never train on.
    held_out_speaker:
        A speaker to score on and never train on.
    teacher:
        Also learn from the collection's recordings, where this model (as `--model`) is sure of its words.
    untranscribed:
        A manifest of recordings for the teacher, in place of the collection's.
    teacher_hours:
        The most speech to take from the teacher.
    work:
        Keep the examples in this folder for later runs. They take 0.55 GB for each hour of each copy.
    """
    import logging
    from contextlib import ExitStack
    from tempfile import TemporaryDirectory

    from dimts.cli.bars import progress_bars
    from dimts.core.runtime.cores import available_cores

    with needing_extra("train", "training"):
        from dimts.training import recipe, sources
        from dimts.training.fit import FitOptions

    logging.getLogger("dimts.training").setLevel(logging.INFO)
    threads = threads or available_cores()
    recipe.prepare_folder(out)
    with ExitStack() as stack:
        # Not in the system's temporary folder, which is often held in memory.
        work = work or Path(stack.enter_context(TemporaryDirectory(prefix="work-", dir=out)))
        speech = [sources.transcribed(manifest, copies) for manifest in manifests]
        if teacher:
            recordings = (
                sources.listed(untranscribed)
                if untranscribed
                else sources.collected(stack.enter_context(place.open()).store)
            )
            speech.append((sources.taught(teacher, recordings, work, teacher_hours, threads), copies))
        if synthetic:
            speech.append((sources.synthetic(synthetic, work), 1))
        plan = recipe.Recipe(
            speech=speech,
            out=out,
            work=work,
            fit=FitOptions(epochs, learning_rate),
            start_from=start_from,
            music=music,
            noise=noise,
            voices=voices,
            held_out={str(manifest): sources.transcribed(str(manifest), 1)[0] for manifest in held_out},
            held_out_speakers=held_out_speaker,
            threads=threads,
        )
        rates = recipe.train(plan, stack.enter_context(progress_bars()))
    for name, rate in rates.items():
        print(f"{name}: phoneme error rate {rate:.3f} with no language model")
    print(f"Wrote {out}. Score it with `dimts eval MANIFEST --model {out}`.")
