"""Fit the weights of `dimts.core.search.confidence`, by logistic regression on speech that no model was trained on.

The speech is taken clean and roughened. A quarter of the queries were said in it; the rest are from newspapers.
Places where a relative of the query was said are left out. Prints one JSON object, with the weights to copy.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from held_out_speech import arguments, hear, held_out_clips, language_model_without
from search_speech import Programme, collection, keys_of, news, programmes, queries

from dimts.core.amharic.phonemes import pronounce
from dimts.core.search.confidence import Evidence, prior
from dimts.core.search.index import Snapshot
from dimts.core.search.probe import typed_probe
from dimts.core.search.tree import Field, Filter, Run
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.manifest import read_manifest
from dimts.query.search.hearing import MIN_PHONEMES, weighed

SAID, UNSAID = 200, 600  # queries of each length


def examples(made: Sequence[Programme], snapshot: Snapshot, asked: Sequence[str]) -> Iterator[tuple[float, ...]]:
    """For the best place in each recording: whether the query was said there, the prior, and the evidence."""
    candidates = snapshot.passages(None, Filter(), snapshot.passage_count)
    hours = sum(one.transcript.words[-1].end_ms for one in made if one.transcript.words) / 3.6e6
    for query in asked:
        keys = keys_of(query)
        if len((probe := typed_probe([pronounce(key) for key in keys])).sound) < MIN_PHONEMES:
            continue
        (known,) = snapshot.counts([Run(Field.WORDS, tuple(keys))], Filter())
        places = reversed(list(weighed(probe, candidates, snapshot)))
        for name, evidence in {name: evidence for name, _, _, evidence in places}.items():
            is_true = made[int(name)].says(query)
            if evidence.edits and (is_true or not made[int(name)].might_say(query)):
                yield (is_true, prior(hours, known), *evidence)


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
    parser.add_argument("--other", type=Path, help="a manifest of more speech that the model has not heard")
    options = parser.parse_args()
    clips, articles = held_out_clips(options.corpora), news(options)[::20]
    sets = [("studio", clips, False), ("rough", clips, True)]
    sets += [("other", read_manifest(options.other)[::3][:200], False)] if options.other else []
    decoder = Decoder(language_model_without([clip.transcript for _, some, _ in sets[1:] for clip in some], options))
    rows = []
    for name, some, rough in sets:
        sources = (([clip.transcript for clip in some], SAID), (articles, UNSAID))
        asked = [query for texts, count in sources for n in (1, 2) for query in queries(texts, n, count, 5 - n)]
        made = programmes(hear(some, options, name, rough=rough), decoder, 2)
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
