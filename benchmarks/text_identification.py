"""How often text identification is right, on sources that it was not fitted on, and how quick it is."""

import argparse
import json
import os
import re
import time
from pathlib import Path

from dimts.core.amharic.identify import Language, amharic_share, identify
from dimts.core.amharic.phonemes import WORD

SOURCES = {
    "ntrex/amh.txt": Language.AMHARIC,
    "amwiki-2015/paragraphs.txt": Language.AMHARIC,
    "ntrex/tir.txt": Language.TIGRINYA,
    "geez/gez-kebra-nagast.txt": Language.GEEZ,
    "ntrex/eng.txt": Language.OTHER,
    "ntrex/orm.txt": Language.OTHER,
    "ntrex/som.txt": Language.OTHER,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = os.environ.get("DIMTS_CORPORA")
    parser.add_argument("--corpora", type=Path, default=corpora, required=not corpora)
    texts = {name: (parser.parse_args().corpora / "text" / name).read_text("utf-8") for name in SOURCES}
    figures = {}
    for name, language in SOURCES.items():
        # NTREX has a sentence a line; the others have paragraphs, in which a full stop also ends an initial.
        sentences = texts[name].splitlines()
        if not name.startswith("ntrex"):
            sentences = [part for part in re.split("[።\n]|፡፡", texts[name]) if len(WORD.findall(part)) >= 3]
        right = sum(identify(sentence) == language for sentence in sentences)
        figures[name] = {"sentences": len(sentences), "right": round(right / len(sentences), 4)}
    page = "\n".join(texts["ntrex/amh.txt"].splitlines()[:100])
    start = time.process_time()
    for _ in range(20):
        amharic_share(page)
    figures["page"] = {"letters": len(page), "cpu_ms": round((time.process_time() - start) * 50, 1)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
