"""Fits the weights of `core.amharic.identify`: python -m dimts.training.identification.text CORPORA"""

import gzip
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import log_softmax

from dimts.core.amharic.identify import BUCKETS, WEIGHTS, features
from dimts.core.amharic.phonemes import WORD
from dimts.training.identification.geez import made_up_sentence

AMHARIC_FILES = ("hornmt/amh.txt", "tico19/amh.txt")
TIGRINYA_FILES = ("hornmt/tir.txt", "tico19/tir-ER.txt", "tico19/tir-ET.txt")
_PENALTY = 3.0
_AMHARIC_HEAD_START = 1.0  # nats; for names and other words that the languages share


def lines_of(text_folder: Path, names: Iterable[str]) -> list[str]:
    return [line for name in names for line in (text_folder / name).read_text("utf-8").splitlines()]


def news_lines(text_folder: Path, every: int) -> list[str]:
    with gzip.open(text_folder / "enh-news/articles.jsonl.gz", "rt", encoding="utf-8") as articles:
        return [line for row in islice(articles, 0, None, every) for line in json.loads(row)["text"].splitlines()]


def fit(text_folder: Path, target: Path) -> None:
    """A logistic regression on pieces of a few words, since long texts are easy."""
    rng = Random(0)
    languages = [
        list(_pieces(lines_of(text_folder, AMHARIC_FILES) + news_lines(text_folder, every=16), rng)),
        list(_pieces(lines_of(text_folder, TIGRINYA_FILES), rng)),
        [made_up_sentence(rng) for _ in range(15_000)],
    ]
    rows = [features(piece) for pieces in languages for piece in pieces]
    starts = np.cumsum([0, *map(len, rows)])
    counts = csr_matrix((np.ones(starts[-1], np.float32), np.concatenate(rows), starts), (len(rows), BUCKETS))
    truth = np.repeat(np.eye(3, dtype=np.float32), [len(pieces) for pieces in languages], axis=0)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logs = log_softmax(counts @ flat.reshape(-1, 3).astype(np.float32), axis=1)
        slope = (counts.T @ (np.exp(logs) - truth)).ravel() + _PENALTY * flat
        return float(-(logs * truth).sum(dtype=float) + _PENALTY * (flat @ flat) / 2), slope

    weights = minimize(loss, np.zeros(3 * BUCKETS), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    step = np.float32(np.abs(weights).max() / 127)
    bias = np.array([_AMHARIC_HEAD_START, 0, 0], np.float32)
    np.savez_compressed(target, weights=np.rint(weights / step).astype(np.int8).reshape(-1, 3), step=step, bias=bias)


def _pieces(lines: list[str], rng: Random) -> Iterator[list[str]]:
    for line in lines:
        words = WORD.findall(line)
        while words:
            length = rng.randint(2, 14)
            yield words[:length]
            words = words[length:]


if __name__ == "__main__":
    fit(Path(sys.argv[1]) / "text", WEIGHTS)
