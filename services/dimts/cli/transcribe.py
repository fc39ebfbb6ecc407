"""`dimts transcribe`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from dimts.cli.options import Engine, Json, Model, Threads, chosen

Format = Literal["text", "json", "srt", "vtt"]


def transcribe(
    files: list[Path],
    /,
    *,
    json: Json = False,
    output_format: Annotated[Format, Parameter(name="--format")] = "text",
    out: Path | None = None,
    engine: Engine = None,
    model: Model = None,
    threads: Threads = None,
) -> int:
    """Write down what is said in audio or video files.

    Parameters
    ----------
    files:
        Audio or video, in any common format.
    output_format:
        JSON is one line a file, with `path`, `text` and timed `words`.
    out:
        Write one file for each input into this folder, in place of standard output.
    """
    from dimts.cli.transcribing import transcribe_files

    return transcribe_files(files, "json" if json else output_format, out, chosen(engine, model), threads)
