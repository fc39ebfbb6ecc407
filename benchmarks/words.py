"""Measure the analyser alone: whether a typed form finds the spoken one among 300 others, and what a word costs.

Each table is split in two by a hash of the typed form. The rules were tuned on the half named `learn`.
Prints one JSON object. Figures are mean reciprocal ranks at 10; tied candidates share their ranks.
"""

import argparse
import csv
import gzip
import json
import os
import random
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from dimts.core.amharic import abbreviations, latin, morphology
from dimts.core.amharic.letters import Kind, fold, tokens

CANDIDATES = 300
Pairs = list[tuple[str, str]]
Ranker = Callable[[str], dict[int, float]]  # from a query to the scores of the candidates that it finds


def keys(text: str) -> list[str]:
    return [fold(token.text) for token in tokens(text)]


def by_morphology(candidates: list[list[str]]) -> Ranker:
    index = defaultdict(set)
    for number, words in enumerate(candidates):
        for word in words:
            for family in morphology.families(word):
                index[family].add((number, word))

    def rank(query: str) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for typed in keys(query):
            best: dict[int, float] = {}
            for number, word in set().union(*(index[family] for family in morphology.families(typed))):
                if (close := morphology.closeness(typed, word)) >= morphology.CLOSE:
                    best[number] = max(close, best.get(number, 0))
            for number, close in best.items():
                scores[number] += close * (1 - 0.01 * len(candidates[number]))
        return scores

    return rank


def by_latin(candidates: list[list[str]]) -> Ranker:
    def runs(words: list[str]) -> Iterator[tuple[range, str]]:
        yield from ((range(at, at + 1), word) for at, word in enumerate(words))
        yield from ((range(at, at + 2), " ".join(pair)) for at, pair in enumerate(pairwise(words)))

    index = defaultdict(set)
    for number, words in enumerate(candidates):
        for _, said in runs(words):
            for key in latin.keys_of_ethiopic(said):
                index[key].add((number, said))

    def rank(query: str) -> dict[int, float]:
        words = [token.text for token in tokens(query) if token.kind is Kind.FOREIGN]
        best: dict[int, list[float]] = defaultdict(lambda: [0.0] * len(words))
        for places, typed in runs(words):
            for number, said in set().union(*(index[key] for key in latin.keys_of_typed(typed))):
                if close := latin.closeness(typed, said):
                    for place in places:
                        best[number][place] = max(close, best[number][place])
        return {number: sum(each) * (1 - 0.01 * len(candidates[number])) for number, each in best.items()}

    return rank


def by_abbreviation(candidates: list[list[str]]) -> Ranker:
    def fit(part: abbreviations.Part, word: str) -> float:
        if not part.whole:
            return float(re.fullmatch(part.pattern, word) is not None)
        close = morphology.closeness(part.text, word)
        return close if close >= morphology.CLOSE else 0

    def score(reading: abbreviations.Reading, words: list[str]) -> float:
        best = 0.0
        for start in range(len(words) - len(reading.parts) + 1):
            fits = reading.weight
            for part, word in zip(reading.parts, words[start:], strict=False):
                fits = fits and fits * fit(part, word)
            best = max(best, fits)
        return best * (1 - 0.01 * len(words))

    def rank(query: str) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for token in tokens(query):
            plain = [abbreviations.Reading((abbreviations.Part(fold(token.text)),), 1.0)]
            readings = abbreviations.readings(token.text) if token.kind is Kind.ABBREVIATION else plain
            for number, words in enumerate(candidates):
                if best := max((score(reading, words) for reading in readings), default=0):
                    scores[number] += best
        return scores

    return rank


TASKS = {
    "verbs": ("verbs", "lemma", "form", by_morphology),
    "plurals": ("plurals", "lemma", "form", by_morphology),
    "latin_names": ("author-names", "ascii", "fidel", by_latin),
    "latin_places": ("places", "ascii", "fidel", by_latin),
    "abbreviations": ("abbreviations", "abbreviation", "expansion", by_abbreviation),
}


def read_pairs(table: Path, typed: str, spoken: str, half: str) -> Pairs:
    with table.open(encoding="utf-8", newline="") as lines:
        rows = [(row[typed], row[spoken]) for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
    wanted = ("learn", "report").index(half)
    return [
        (query, text) for query, text in rows if query not in ("", text) and zlib.crc32(query.encode()) % 2 == wanted
    ]


def draw(pairs: Pairs, seed: int) -> Pairs:
    """Pairs in which no query and no answer comes twice."""
    by_query = dict(random.Random(seed).sample(pairs, len(pairs)))
    return [(query, text) for text, query in {text: query for query, text in by_query.items()}.items()][:CANDIDATES]


def reciprocal_rank(scores: dict[int, float], answer: int) -> float:
    if answer not in scores:
        return 0.0
    better = sum(score > scores[answer] for score in scores.values())
    tied = sum(score == scores[answer] for score in scores.values())
    return sum(1 / rank for rank in range(better + 1, min(10, better + tied) + 1)) / tied


def measure(pairs: Pairs, ranker: Callable[[list[list[str]]], Ranker]) -> float:
    rank = ranker([keys(text) for _, text in pairs])
    return fmean(reciprocal_rank(rank(query), number) for number, (query, _) in enumerate(pairs))


def microseconds_a_new_word(articles: Path, count: int) -> float:
    """CPU time for all the keys that an index stores of a word that it has not met."""
    with gzip.open(articles, "rt", encoding="utf-8") as lines:
        words: dict[str, None] = {}
        while len(words) < count and (line := lines.readline()):
            words.update(dict.fromkeys(re.findall("[ሀ-ፚ]+", json.loads(line)["text"])))
    started = time.process_time()
    for key in map(fold, words):
        morphology.stem(key), morphology.families(key), latin.keys_of_ethiopic(key)
    return 1e6 * (time.process_time() - started) / len(words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=os.environ.get("DIMTS_CORPORA"))
    parser.add_argument("--half", choices=("learn", "report"), default="report")
    parser.add_argument("--draws", type=int, default=5, help="how many sets of candidates to average over")
    parser.add_argument("--words", type=int, default=100_000, help="distinct words of news to time; 0 for none")
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=list(TASKS))
    options = parser.parse_args()
    if options.corpora is None:
        parser.error("give --corpora or set DIMTS_CORPORA")
    text, figures = options.corpora / "text", {}
    if options.words:
        figures["microseconds_a_new_word"] = microseconds_a_new_word(text / "enh-news/articles.jsonl.gz", options.words)
    for task in options.tasks:
        table, typed, spoken, ranker = TASKS[task]
        pairs = read_pairs(text / "gff-lexical" / f"{table}.tsv", typed, spoken, options.half)
        figures[task] = fmean(measure(draw(pairs, seed), ranker) for seed in range(options.draws))
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
