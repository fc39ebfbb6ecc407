"""Installs what the Dockerfile's targets hold. Needs Python and uv alone; tests/deploy runs it too."""

import argparse
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SERVICES = ("crawler", "detector", "asr", "indexer", "query")
_LARGE_MODELS = ("frozen.onnx", "trained.onnx", "language-model.npz")

# Each target's dependency groups in pyproject.toml, and its extra.
TARGETS = {
    **{service: ([service], None) for service in SERVICES},
    "crawler-video": (["crawler"], "video"),
    "asr-gpu": (["asr"], "hub"),
    "asr-kaldi": (["asr"], "kaldi"),
    "tools": (SERVICES, None),
}


def install(what: str, folder: Path) -> None:
    if what == "dimts":
        _install_dimts(folder)
    else:
        _install_libraries(what, folder)


def _install_libraries(target: str, folder: Path) -> None:
    """Makes `folder` a virtual environment."""
    groups, extra = TARGETS[target]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    wanted = [*(f"--group={group}" for group in groups), *extras.get(extra, ())]
    _uv("venv", "--relocatable", "--python", sys.executable, folder)
    _uv("pip", "install", "--python", folder, "--constraints", "requirements.txt", *wanted)


def _install_dimts(folder: Path) -> None:
    """Fills code/ and models/, which an image lays over each other, so that new code ships no models again."""
    code, models = folder / "code", folder / "models/dimts/bundled"
    _uv("pip", "install", "--no-deps", "--reinstall", "--target", code, ROOT)
    models.mkdir(parents=True)
    for name in _LARGE_MODELS:
        (code / "dimts/bundled" / name).rename(models / name)
    command = code / "bin/dimts"
    command.write_text("#!/usr/bin/env python3\n" + command.read_text().partition("\n")[2])


def _uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "--system-certs", *arguments], cwd=ROOT, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["dimts", *TARGETS], help="dimts itself, or a target's libraries")
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    install(given.what, given.folder.resolve())
