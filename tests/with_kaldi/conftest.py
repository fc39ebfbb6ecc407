"""A tiny model, trained on a synthetic voice that says a few words in any order. It measures no quality."""

import os
import random
from pathlib import Path

import pytest

from dimts.training.synthetic import speak
from support.command import dimts

WORDS = "ሰላም ዛሬ ከተማ ገበያ ዝናብ መንገድ ተማሪ ቡና ገበሬ ሆስፒታል ወንዝ ልጆች ሙዚቃ ጠዋት ፖሊስ ሚኒስትር ደብዳቤ ኮሚቴ ሱቅ ባለሙያ".split()  # noqa: SIM905
SMALL = ("--copies", 2, "--epochs", 8, "--width", 96, "--pieces", 300, "--threads", 2, "--skip-pages")


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """Set DIMTS_TEST_KALDI to a folder to keep the model between runs."""
    kept = os.environ.get("DIMTS_TEST_KALDI")
    return Path(kept) if kept else tmp_path_factory.mktemp("kaldi") / "ድምፅ's files"


@pytest.fixture(scope="session")
def clips(root):
    folder = root / "clips"
    if not (folder / "manifest.tsv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        rng, rows = random.Random(0), ["path\ttranscript"]
        for number in range(260):  # enough for two batches
            said = " ".join(rng.sample(WORDS, 4))
            speak(said, folder / f"{number}.wav", words_a_minute=rng.randint(135, 165), pitch=rng.randint(40, 60))
            rows.append(f"{number}.wav\t{said}")
        (folder / "manifest.tsv").write_text("\n".join(rows), "utf-8")
    return folder


@pytest.fixture(scope="session")
def train(root, clips):
    return lambda out, *flags, **options: dimts(
        "train", "kaldi", clips, "--out", out, "--work", root / "work", *SMALL, *flags, **options
    )


@pytest.fixture(scope="session")
def model(root, train):
    if not (root / "model" / "dimts.json").exists():
        train(root / "model")
    return root / "model"


@pytest.fixture
def say(tmp_path):
    def said(text):
        speak(text, file := tmp_path / f"{len(list(tmp_path.iterdir()))}.wav")
        return file

    return said
