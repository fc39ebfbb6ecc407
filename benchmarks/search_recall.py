"""Search `alffa-dev` as the recogniser hears it: recall beside exact matching, calibration, and search by voice.

Three sentences make one recording. Of the queries of each length, 300 were said and 900 are from newspapers.
A result is true where the query was said, false where nothing like it was, and not judged between.
Prints one JSON object.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean

import numpy as np
from held_out_speech import Heard, arguments, hear
from search_speech import Programme, collection, keys_of, news, programmes, queries

from dimts.core.amharic.phonemes import pronounce
from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import SAMPLES_PER_MS
from dimts.core.speech.acoustic import FRAME_MS, OnnxModel
from dimts.core.speech.align import align
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.language_model import bundled_language_model
from dimts.core.speech.manifest import Clip, read_manifest
from dimts.query.search.searcher import Searcher
from dimts.query.search.values import Kind, SearchRequest

CLIPS_EACH = 3
BANDS = (0.1, 0.3, 0.6, 0.9, 1.01)  # of confidence: their upper ends
MARGIN_MS, SILENCE_MS = 60, 300  # around a word that is cut out


def found_by(searcher: Searcher, query: str, **options: bool) -> list[int]:
    reply = searcher.search(SearchRequest(query=query, page_size=100, **options))
    return [] if reply.partial else [int(result.recording.id) for result in reply.results]


def recall(searcher: Searcher, made: Sequence[Programme], asked: Sequence[str]) -> dict[str, float]:
    lexicon, count = bundled_language_model().lexicon, Counter()
    for query in asked:
        true = {number for number, one in enumerate(made) if one.says(query)}
        found = found_by(searcher, query)
        count["false"] += sum(number not in true and not made[number].might_say(query) for number in found)
        if true:
            exact = found_by(searcher, query, exact=True)
            is_unseen = not all(lexicon.count(pronounce(word)) for word in query.split())
            for group in ("", "unseen_")[: 1 + is_unseen]:
                count.update({f"{group}said": len(true), f"{group}found": len(true & {*found})})
                count[f"{group}exact"] += len(true & {*exact})
            count.update(answered=bool(true & {*found}), first=bool(found) and found[0] in true)
    return {
        "precision": count["found"] / (count["found"] + count["false"]),
        "recall": count["found"] / count["said"],
        "exact_recall": count["exact"] / count["said"],
        "true_first": count["first"] / count["answered"],
        "unseen_sayings": count["unseen_said"],
        "unseen_recall": count["unseen_found"] / max(1, count["unseen_said"]),
        "unseen_exact_recall": count["unseen_exact"] / max(1, count["unseen_said"]),
    }


def calibration(searcher: Searcher, made: Sequence[Programme], asked: Sequence[str]) -> dict[str, object]:
    """For each kind of match and band of confidence: how many, their mean confidence, and the share that is true."""
    bands = defaultdict(list)
    for query in asked:
        reply = searcher.search(SearchRequest(query=query, page_size=100, more_matches=True, max_matches=1))
        for result in () if reply.partial else reply.results:
            (match,), programme = result.matches, made[int(result.recording.id)]
            is_whole = len(query.split()) == 1 or len(match.text) > max(map(len, query.split())) + 2
            if match.kind != Kind.INFLECTED and is_whole and (programme.says(query) or not programme.might_say(query)):
                band = next(top for top in BANDS if match.confidence < top)
                bands[f"{match.kind} below {min(band, 1)}"].append((match.confidence, programme.says(query)))
    return {name: [len(rows), *np.mean(rows, axis=0).round(2).tolist()] for name, rows in sorted(bands.items())}


def by_voice(searcher: Searcher, clips: Sequence[Clip], heard: Sequence[Heard], model: OnnxModel) -> dict[str, float]:
    """Cut out each word of four letters or more that two speakers say; one's clip must find the other's recording."""
    sayings = defaultdict(list)
    for number, (clip, one) in enumerate(zip(clips, heard, strict=True)):
        keys = keys_of(clip.transcript)
        if (frames := align(one.log_probs, b"".join(map(pronounce, keys)))) is not None:
            ends = list(accumulate(len(pronounce(key)) for key in keys))
            for key, first, end in zip(keys, [0, *ends], ends, strict=False):
                following = min(frames[end - 1] + 5, frames[end] if end < len(frames) else len(one.log_probs))
                sayings[key].append((number, frames[first] * FRAME_MS - MARGIN_MS, following * FRAME_MS))
    decoder, hits = Decoder(bundled_language_model()), []
    for key, places in sayings.items():
        number, start_ms, end_ms = places[0]
        others = {n // CLIPS_EACH for n, _, _ in places if clips[n].speaker != clips[number].speaker}
        if len(key) >= 4 and others - {number // CLIPS_EACH}:
            samples = read_samples(clips[number].path)[max(0, start_ms) * SAMPLES_PER_MS : end_ms * SAMPLES_PER_MS]
            (spoken,) = programmes([Heard(key, model.hear(np.pad(samples, SILENCE_MS * SAMPLES_PER_MS)))], decoder, 1)
            reply = searcher.search_spoken(spoken.transcript, SearchRequest(page_size=5))
            hits.append(any(int(r.recording.id) in others - {number // CLIPS_EACH} for r in reply.results))
    return {"words": len(hits), "in_first_five": round(fmean(hits), 3)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rough", action="store_true", help="add rooms, noise, music and poor lines")
    options = parser.parse_args()
    clips, articles = read_manifest(options.corpora / "speech/alffa-dev"), news(options)[::50]
    heard = hear(clips, options, "dev-rough" if options.rough else "dev", rough=options.rough)
    made = programmes(heard, Decoder(bundled_language_model()), CLIPS_EACH)
    figures: dict[str, object] = {}
    with collection(options.cache / "recall", made) as (store, index):
        searcher, everything = Searcher(store, index), []
        for name, words, letters in (("one_word", 1, 5), ("two_words", 2, 3)):
            asked = queries((c.transcript for c in clips), words, 300, letters) + queries(articles, words, 900, letters)
            figures[name] = {key: round(value, 3) for key, value in recall(searcher, made, asked).items()}
            everything += asked
        figures["calibration"] = calibration(searcher, made, everything)
        figures["by_voice"] = by_voice(searcher, clips, heard, OnnxModel(options.model))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
