"""A folder in which Kaldi's programs run, and which remembers the steps that are finished."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from dimts.core.domain.errors import InvalidError, PermanentError

T = TypeVar("T")


def require_kaldi() -> None:
    if missing := [name for name in ("bash", "nnet3-chain-train", "fstcompile") if not shutil.which(name)]:
        raise InvalidError(f"training needs Kaldi's programs on PATH ({missing[0]} is missing); see docs/kaldi.md")


@dataclass(frozen=True, slots=True)
class Bench:
    folder: Path
    threads: int = 1
    show: Callable[[str, float], None] = lambda *_: None

    def run(self, pipeline: str, given: bytes = b"") -> str:
        """`pipeline` goes to a shell, so it holds only names of ours, relative to the folder."""
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", pipeline],
            input=given,
            capture_output=True,
            cwd=self.folder,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"},
        )
        with (self.folder / "kaldi.log").open("ab") as log:
            log.write(done.stderr)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().splitlines() or [f"exit status {done.returncode}"]
            cause = next((line for line in said if line.startswith(("ERROR", "ASSERT", "FATAL"))), said[-1])
            raise PermanentError(f"Kaldi failed in `{pipeline.split()[0]}`: {cause}")
        return done.stdout.decode()

    def write(self, name: str, lines: Iterable[str]) -> None:
        with (self.folder / name).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(line + "\n" for line in lines)

    def once(self, step: str, work: Callable[[], object]) -> None:
        mark = self.folder / f"{step}.done"
        if not mark.exists():
            work()
            mark.touch()

    def each(self, title: str, work: Callable[[T], object], items: Sequence[T]) -> None:
        """On all the threads. An empty title shows no progress."""
        pool = ThreadPoolExecutor(self.threads)
        try:
            for finished, _ in enumerate(pool.map(work, items), 1):
                if title:
                    self.show(title, finished / len(items))
        finally:
            pool.shutdown(cancel_futures=True)
