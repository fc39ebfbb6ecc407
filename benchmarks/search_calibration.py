"""Fit the weights of `dimts.core.search.confidence`, by logistic regression on speech that no model was trained on.

The speech is taken clean and roughened. A quarter of the queries were said in it; the rest are from newspapers.
A recording is left out where its transcript has the query in some form, since no sound-alike is needed there, and
where only a relative of the query was said. --model must not have heard the speakers of `held_out_speech`.
Prints one JSON object, with the weights to copy.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from held_out_speech import arguments, hear, held_out_clips, language_model_without
from search_speech import Programme, collection, news, programmes, queries

from dimts.core.search.confidence import Evidence, prior
from dimts.core.search.index import Snapshot
from dimts.core.search.probe import typed_probe
from dimts.core.search.tree import Filter
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.manifest import read_manifest
from dimts.query.search.hearing import MIN_PHONEMES, weighed
from dimts.query.search.plan import plan
from dimts.query.search.syntax import parse
from dimts.query.search.vocabulary import Vocabulary
from dimts.query.search.widening import Widener
from dimts.training.sources import is_spelled_out

SAID, UNSAID = 400, 1200  # queries of each length
OTHER_CLIPS = 200


def examples(made: Sequence[Programme], snapshot: Snapshot, asked: Sequence[str]) -> Iterator[tuple[float, ...]]:
    """For the best place in each recording: whether the query was said there, the prior, and the evidence."""
    candidates = snapshot.passages(None, Filter(), snapshot.passage_count)
    hours = sum(one.transcript.words[-1].end_ms for one in made if one.transcript.words) / 3.6e6
    widener, sheets = Widener(Vocabulary(snapshot)), snapshot.sheets([str(number) for number in range(len(made))])
    for query in asked:
        planned = plan(parse(query), widener, Filter())
        if len((probe := typed_probe([sound for term in planned.terms for sound in term.sounds])).sound) < MIN_PHONEMES:
            continue
        places = reversed(list(weighed(probe, candidates, snapshot)))
        for name, evidence in {name: evidence for name, _, _, evidence in places}.items():
            is_true, sheet = made[int(name)].says(query), sheets[name]
            is_written = planned.reworded.places(name, sheet) or all(term.places(name, sheet) for term in planned.terms)
            if not is_written and (is_true or not made[int(name)].might_say(query)):
                yield (is_true, prior(hours, planned.frequency), *evidence)


def fit(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and the probability that they give each example."""
    truth, offset, evidence = table[:, 0], table[:, 1], table[:, 2:]
    weights, ridge = np.zeros(evidence.shape[1]), 0.02 * np.eye(evidence.shape[1])
    for _ in range(60):
        chance = 1 / (1 + np.exp(-(evidence @ weights + offset)))
        curvature = (evidence.T * (chance * (1 - chance))) @ evidence + ridge
        weights += 0.5 * np.linalg.solve(curvature, evidence.T @ (truth - chance) - ridge @ weights)
    return weights, chance


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--other", type=Path, nargs=2, metavar=("SPEECH", "MODEL"), help="and a model that never heard it"
    )
    options = parser.parse_args()
    clips, articles = held_out_clips(options.corpora), news(options)[7::20]
    sets = [("studio", clips, options), ("rough", clips, options)]
    if options.other:
        distinct = {c.transcript: c for c in read_manifest(options.other[0]) if is_spelled_out(c.transcript)}
        with_its_model = argparse.Namespace(**vars(options) | {"model": options.other[1]})
        sets.append(("other", list(distinct.values())[::3][:OTHER_CLIPS], with_its_model))
    decoder = Decoder(language_model_without([clip.transcript for _, some, _ in sets[1:] for clip in some], options))
    rows = []
    for name, some, hearing in sets:
        sources = (([clip.transcript for clip in some], SAID), (articles, UNSAID))
        asked = [query for texts, count in sources for n in (1, 2) for query in queries(texts, n, count, 5 - n)]
        made = programmes(hear(some, hearing, name, rough=name == "rough"), decoder, 2)
        with collection(options.cache / "calibration", made) as (_, index):
            rows += examples(made, index.snapshot(), asked)
    table = np.array(rows)
    weights, chance = fit(table)
    figures = {
        "weights": dict(zip(Evidence._fields, weights.round(3).tolist(), strict=True)),
        "examples": len(table),
        "true_examples": int(table[:, 0].sum()),
        "log_loss": round(-np.log(np.where(table[:, 0], chance, 1 - chance)).sum(), 1),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
