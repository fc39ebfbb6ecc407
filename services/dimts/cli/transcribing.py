"""The work behind `dimts transcribe` and `dimts eval`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dimts.cli.bars import progress_bars
from dimts.core.domain.errors import DimtsError, InvalidError, TransientError, UnreadableError
from dimts.core.domain.transcript import Transcript
from dimts.core.runtime.cores import available_cores
from dimts.core.speech.captions import write_srt, write_text, write_vtt
from dimts.core.speech.models import BUNDLED, open_engine
from dimts.core.speech.recogniser import Recogniser

_WRITERS = {"text": write_text, "srt": write_srt, "vtt": write_vtt}


def transcribe_files(files: list[Path], form: str, out: Path | None, model: str | None, threads: int | None) -> int:
    targets = _targets(files, form, out)
    status = 0
    for file, result in transcripts(files, model, threads):
        if isinstance(result, DimtsError):
            print(f"dimts: {file}: {result}", file=sys.stderr)
            status = 1
            continue
        text = _as_json(file, result) if form == "json" else _WRITERS[form](result.words)
        if targets:
            targets[file].write_text(text, "utf-8")
        else:
            print(f"{file}\n{text}" if form == "text" and len(files) > 1 else text.rstrip("\n"), flush=True)
    return status


def transcripts(
    files: Sequence[Path], model: str | None, threads: int | None
) -> Iterator[tuple[Path, Transcript | DimtsError]]:
    """In the order given. Several files are open at once, so that short ones too keep every core busy."""
    threads = threads or available_cores()
    recogniser = Recogniser(open_engine(model or BUNDLED, threads), threads)
    shares: dict[int, float] = {}
    finished = 0

    def transcribe(number: int) -> Transcript | DimtsError:
        def report(share: float) -> None:
            shares[number] = share
            show("Transcribing", (finished + sum(list(shares.values()))) / len(files))

        try:
            return recogniser.transcribe_file(files[number], report)
        except (UnreadableError, TransientError) as error:
            return error

    pool = ThreadPoolExecutor(threads + 1)
    with progress_bars() as show:
        try:
            for number, result in enumerate(pool.map(transcribe, range(len(files)))):
                shares.pop(number, None)
                finished += 1
                yield files[number], result
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            recogniser.close()


def _targets(files: list[Path], form: str, out: Path | None) -> dict[Path, Path]:
    if out is None:
        if form in ("srt", "vtt") and len(files) > 1:
            raise InvalidError(f"each {form.upper()} file is for one recording; name a folder with --out")
        return {}
    targets = {file: out / f"{file.stem}.{'txt' if form == 'text' else form}" for file in files}
    if shared := [name for name, count in Counter(t.name.casefold() for t in targets.values()).items() if count > 1]:
        raise InvalidError(f"two of the files would both be written to {out / shared[0]}")
    if taken := [target for target in targets.values() if target.exists()]:
        raise InvalidError(f"{taken[0]} exists already; move it, or name another folder")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidError(f"cannot write to {out}: {error.strerror}") from error
    return targets


def _as_json(file: Path, transcript: Transcript) -> str:
    words = [
        {
            "text": word.text,
            "start_seconds": word.start_ms / 1000,
            "end_seconds": word.end_ms / 1000,
            "confidence": round(word.confidence, 3),
        }
        for word in transcript.words
    ]
    line = {"path": str(file), "text": transcript.text, "words": words, "models": transcript.models}
    return json.dumps(line, ensure_ascii=False) + "\n"
