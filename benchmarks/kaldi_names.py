"""How many words that a Kaldi model was never taught are recognised, before and after they are listed.

The speech is `alffa-dev`. The list is every word of it, of four letters or more, that is nowhere in the model's text.
Decoys are as many words of the same kind, from other text, that nobody says. A false insertion is a listed word, or an
affixed form of one, written in a clip where neither it nor a word within one letter of it was said.
"""

import argparse
import json
import os
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from dimts.core.amharic.phonemes import WORD, pronounce, pronounce_words, spell
from dimts.core.audio.decode import read_samples
from dimts.core.speech.favoured import favoured_forms
from dimts.core.speech.manifest import read_manifest
from dimts.core.speech.models import KALDI, open_engine
from dimts.core.speech.recogniser import Recogniser
from dimts.core.speech.scoring import count_errors
from dimts.core.speech.segments import find_segments
from dimts.training.language.documents import file_documents

TEXT = ("enh-news/articles.jsonl.gz", "hornmt/amh.txt", "tico19/amh.txt", "alffa-sentences/sentences.txt")
SPEECH = ("alffa-train", "ammi-amharic")


def words_in(texts) -> set[str]:
    return {word for text in texts for word in WORD.findall(text)}


def blocks(file: Path):
    return (block for document in file_documents(file) for block in document.blocks)


def untaught(words: set[str], taught: set[bytes]) -> list[str]:
    return sorted(word for word in words if len(word) >= 4 and pronounce(word) not in taught)


def score(said: list[str], heard: list[str], targets: list[str], listed: list[str]) -> dict[str, float]:
    wanted, forms, count = set(map(pronounce, targets)), favoured_forms(listed), Counter()
    for truth, written in zip(map(pronounce_words, said), map(pronounce_words, heard), strict=True):
        count["said"] += sum(word in wanted for word in truth)
        count["recognised"] += sum(word in wanted for word in (Counter(truth) & Counter(written)).elements())
        for word in (spell(word) for word in written if word in forms):
            count["false"] += all(Levenshtein.distance(word, spell(other)) > 1 for other in truth)
    return {
        "listed": len(listed),
        "said": count["said"],
        "share_recognised": round(count["recognised"] / count["said"], 3),
        "false_insertions": count["false"],
        "word_error_rate": round(count_errors(zip(said, heard, strict=True))["words"].rate, 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained as docs/kaldi.md says")
    parser.add_argument("--corpora", type=Path, default=os.environ.get("DIMTS_CORPORA"))
    parser.add_argument("--clips", type=int, help="only the first so many")
    parser.add_argument("--decoys", type=int, default=1000)
    options = parser.parse_args()
    speech, text, threads = options.corpora / "speech", options.corpora / "text", os.cpu_count()

    learned = words_in(block for name in TEXT for block in blocks(text / name))
    learned |= words_in(clip.transcript for name in SPEECH for clip in read_manifest(speech / name))
    taught = set(map(pronounce, learned))
    clips = read_manifest(speech / "alffa-dev")[: options.clips]
    said = [clip.transcript for clip in clips]
    targets = untaught(words_in(said), taught)
    others = untaught(words_in(blocks(text / "ntrex" / "amh.txt")) - words_in(said), taught)
    decoys = random.Random(0).sample(others, options.decoys)

    segments = [list(find_segments([read_samples(clip.path)])) for clip in clips]
    figures = {"words_said": sum(len(pronounce_words(text)) for text in said)}
    for name, listed in {"unlisted": [], "listed": targets, "with_decoys": targets + decoys}.items():
        recogniser = Recogniser(open_engine(f"{KALDI}{options.model}", threads, None, listed), threads)
        heard = [transcript.text for transcript in ThreadPoolExecutor(threads).map(recogniser.transcribe, segments)]
        figures[name] = score(said, heard, targets, listed or targets) | {"listed": len(listed)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
