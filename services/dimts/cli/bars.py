"""Progress bars with the time left, on standard error when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console
from rich.progress import Progress, TaskID


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """Yields a function that sets the share done of the step that it names."""
    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=sys.stdout.isatty()
    ) as bars:

        @cache
        def bar(step: str) -> TaskID:
            return bars.add_task(step, total=1)

        yield lambda step, share: bars.update(bar(step), completed=share)
