"""Runs the benchmarks that figures.toml lists, one at a time, and keeps what each prints in build/bench/NAME.json.

Name some of them, or the docs pages that give their figures; with no name, it runs them all.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from string import Template

HERE = Path(__file__).resolve().parent
RESULTS = HERE.parent / "build" / "bench"


def listed() -> dict[str, tuple[str, str]]:
    """Each benchmark's page and command."""
    pages = tomllib.loads((HERE / "figures.toml").read_text("utf-8"))
    return {name: (page, command) for page, commands in pages.items() for name, command in commands.items()}


def run(name: str, command: str, variables: dict[str, str]) -> bool:
    """False if it failed. One that names a variable which is not set is left out."""
    if unset := [variable for variable in Template(command).get_identifiers() if not variables.get(variable)]:
        print(f"{name}: not run, for want of ${' and $'.join(unset)}", file=sys.stderr)
        return True
    script, *arguments = (Template(word).substitute(variables) for word in shlex.split(command))
    done = subprocess.run([sys.executable, HERE / script, *arguments], stdout=subprocess.PIPE, env=variables)
    if done.returncode:
        print(f"{name}: failed with exit status {done.returncode}", file=sys.stderr)
    else:
        (RESULTS / f"{name}.json").write_bytes(done.stdout)
        print(f"{name}: {done.stdout.decode().strip()}", flush=True)
    return not done.returncode


def main() -> int:
    benchmarks = listed()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    names = set(parser.parse_args().names)
    if unknown := names - benchmarks.keys() - {page for page, _ in benchmarks.values()}:
        parser.error(f"figures.toml has no {', '.join(sorted(unknown))}")
    if not os.environ.get("DIMTS_CORPORA"):
        parser.error("set DIMTS_CORPORA to the folder of corpora that docs/development.md describes")
    RESULTS.mkdir(parents=True, exist_ok=True)
    # The acceptance suite finds `dimts` on the path.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {"CACHE": str(RESULTS / "cache"), **os.environ, "PATH": path}
    chosen = {name: command for name, (page, command) in benchmarks.items() if not names or names & {name, page}}
    return sum(not run(name, command, variables) for name, command in chosen.items()) > 0


if __name__ == "__main__":
    sys.exit(main())
