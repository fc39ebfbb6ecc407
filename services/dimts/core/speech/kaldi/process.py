"""Runs Kaldi in a process of its own: it ends the process that it is in on many errors, and decodes on one core."""

import os
import pickle
import re
import subprocess
import sys
import weakref
from contextlib import suppress
from importlib.util import find_spec
from tempfile import TemporaryFile
from typing import IO, Any

from dimts.core.domain.errors import InvalidError, TransientError

_KALDI_ERROR = re.compile(r"(?:\[KALDI severity=-[23]\]|ERROR \(\S+\)|ERROR:|FATAL:) (.+)")
_PYTHON_ERROR = re.compile(r"^[\w.]+Error: .+", re.MULTILINE)


class KaldiFailedError(TransientError):
    pass


def require_package() -> None:
    if not find_spec("kaldi_active_grammar"):
        raise InvalidError("the Kaldi engine needs dimts installed with its kaldi extra")


class KaldiProcess:
    """For one thread at a time. It ends when it is closed or dropped, when a call fails, or when this process does."""

    def __init__(self) -> None:
        self._log = TemporaryFile()  # noqa: SIM115
        # Not multiprocessing, which refuses children to the process that the asr service recognises in.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "dimts.core.speech.kaldi.native"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"},
        )
        self.close = weakref.finalize(self, _stop, self._process, self._log)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, *arguments: object) -> Any:
        """A method of `native.Native`."""
        assert self._process.stdin
        assert self._process.stdout
        self._log.seek(0)
        self._log.truncate()
        try:
            pickle.dump((method, arguments), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            reason = self._last_words()
            self.close()
            raise KaldiFailedError(f"Kaldi failed: {reason}") from error

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(10)
        self._log.seek(0)
        said = self._log.read().decode(errors="replace")
        reasons = _KALDI_ERROR.findall(said) or _PYTHON_ERROR.findall(said)
        return str(reasons[0]).strip()[:300] if reasons else f"it crashed (exit status {self._process.returncode})"


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    process.kill()
    with suppress(OSError), log, process:  # closes its pipes, and waits for it
        pass
