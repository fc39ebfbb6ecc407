"""Measure the time and peak memory of `dimts lm` on many times the text of enh-news. Prints one JSON object.

Repeats would be dropped, so each further copy has the words of every paragraph shuffled and one word in thirty changed
by a letter. That gives more distinct n-grams than real text of the same size would.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from dimts.training.language.documents import file_documents


def varied(paragraph: str, rng: random.Random) -> str:
    words = paragraph.split()
    rng.shuffle(words)
    for place in range(rng.randrange(30), len(words), 30):
        words[place] += rng.choice("ንምናውቱስ")
    return " ".join(words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = os.environ.get("DIMTS_CORPORA")
    parser.add_argument("--corpora", type=Path, default=corpora, required=not corpora)
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--articles", type=int, help="of each copy; default: all")
    options = parser.parse_args()
    articles = list(file_documents(options.corpora / "text" / "enh-news" / "articles.jsonl.gz"))[: options.articles]
    paragraphs, rng = [block for article in articles for block in article.blocks], random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        text, report = Path(folder, "text.txt"), Path(folder, "report.json")
        with text.open("w", encoding="utf-8") as file:
            for copy in range(options.copies):
                file.writelines((varied(block, rng) if copy else block) + "\n" for block in paragraphs)
        command = [sys.executable, "-m", "dimts", "lm", text, "--data", Path(folder, "data"), "--json"]
        started, peak = time.perf_counter(), 0
        with report.open("wb") as output, subprocess.Popen(command, stdout=output) as building:
            while building.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, psutil.Process(building.pid).memory_info().rss)
                time.sleep(0.05)
        if building.returncode:
            sys.exit(f"dimts lm ended with status {building.returncode}")
        seconds, built = time.perf_counter() - started, json.loads(report.read_bytes())["report"]
    sizes = {name: built[name] for name in ("words", "distinct_words")}
    print(json.dumps(sizes | {"seconds": round(seconds), "peak_gb": round(peak / 1e9, 2)}))


if __name__ == "__main__":
    main()
