"""The `dimts` command. A command's module imports what is heavy inside its function, to keep `--help` quick."""

import io
import logging
import os
import sys
from importlib import import_module
from pathlib import Path

from cyclopts import App, Group, Parameter, config

from dimts.cli.place import keep_caches_in
from dimts.core.domain.errors import DimtsError

app = App(
    name="dimts",
    help="Find Amharic speech on the web or on disk, and search what was said.",
    help_format="plaintext",  # loading a Markdown parser would take a quarter of the time of --help
    version=lambda: import_module("importlib.metadata").version("dimts"),
    config=config.Env("DIMTS_", command=False),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)

# Each command as "module:function" under dimts.cli. The function returns the exit status, or None for 0.
_COMMANDS: dict[str, list[str]] = {
    "Collect and search": ["run:run", "add:add", "search:search", "serve:serve"],
    "Look after a collection": [
        "status:status",
        "sources:sources",
        "repair:retry",
        "repair:accept",
        "repair:remove",
        "reindex:reindex",
        "correct:correct",
        "keys:keys",
    ],
    "Move and back up": ["transfer:export", "transfer:import_", "transfer:restore"],
    "Run a cluster": ["setup:setup", "service:service"],
    "Work on files": ["transcribe:transcribe", "detect:detect"],
    "Improve recognition": ["lm:lm", "train:train", "evaluate:eval", "reprocess:reprocess", "correct:corrections"],
}


def main() -> int:
    # Our own threads each run one small product at a time; a BLAS pool under them would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if scratch := os.environ.get("DIMTS_SCRATCH"):
        keep_caches_in(Path(scratch))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    for place, (heading, commands) in enumerate(_COMMANDS.items()):
        group = Group(heading, sort_key=place)
        for order, command in enumerate(commands):
            module, _, function = command.partition(":")
            found = getattr(import_module(f"dimts.cli.{module}"), function)
            if isinstance(found, App):
                found.group, found.sort_key = group, order
                app.command(found)
            else:
                app.command(found, group=group, sort_key=order)
    try:
        return int(app() or 0)
    except DimtsError as error:
        print(f"dimts: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains too
        return 0
