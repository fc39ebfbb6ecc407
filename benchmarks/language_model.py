"""Measure what the bundled language model is worth on alffa-dev, and what it costs. Prints one JSON object.

Its rival is built in the same way from the acoustic model's training transcripts alone. Sentence ends are measured on
the same clips joined into one recording, with a pause of 0.3 to 1 s after each.
"""

import json
import time

import numpy as np
from decoder_settings import judged, reliability
from held_out_speech import Heard, arguments, error_rates, hear
from msgspec.structs import replace

from dimts.core.speech.acoustic import FRAME_MS
from dimts.core.speech.decoder import Decoder, Settings
from dimts.core.speech.language_model import BUNDLED, LanguageModel, Shape, bundled_language_model
from dimts.core.speech.manifest import read_manifest
from dimts.core.speech.readable import readable
from dimts.training.language.cleaning import as_said


def sentence_ends(decoder: Decoder, clips: list[Heard]) -> dict[str, float]:
    rng, words, true_ends, now_ms = np.random.default_rng(0), [], set(), 0
    for clip in clips:
        if heard := decoder.words(clip.log_probs, 0):
            shift = now_ms - heard[0].start_ms
            words += [replace(word, start_ms=word.start_ms + shift, end_ms=word.end_ms + shift) for word in heard]
            true_ends.add(words[-1].end_ms)
            now_ms = words[-1].end_ms + int(rng.integers(300, 1000))
    shown = readable(words)
    marked = {word.end_ms for word in shown if word.text.endswith("።")}
    right = len(marked & true_ends)
    figures = {"precision": right / max(1, len(marked)), "recall": right / len(true_ends)}
    return {name: round(value, 3) for name, value in figures.items()} | {"words_smoothed_out": len(words) - len(shown)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--clips", type=int, help="default: all")
    options = parser.parse_args()
    speech = options.corpora / "speech"
    clips = hear(read_manifest(speech / "alffa-dev")[: options.clips], options, "dev")
    transcripts = {
        as_said(clip.transcript) for name in ("alffa-train", "ammi-amharic") for clip in read_manifest(speech / name)
    }
    rival = Decoder(LanguageModel.from_sentences(sorted(transcripts), order=Shape().order))
    decoder = Decoder(bundled_language_model())
    figures: dict[str, object] = {"transcripts_alone": error_rates(rival, clips)}
    started = time.process_time()
    figures["bundled"] = error_rates(decoder, clips)
    cost = (time.process_time() - started) / sum(len(clip.log_probs) * FRAME_MS for clip in clips)
    started = time.process_time()
    LanguageModel.load(BUNDLED)
    figures |= {"load_cpu_seconds": round(time.process_time() - started, 2), "cpu_ms_a_second": round(1e6 * cost, 2)}
    evidence, right = map(np.concatenate, judged(decoder, clips))
    figures["confidence"] = reliability(evidence @ Settings().confidence, right)
    figures["sentence_ends"] = sentence_ends(decoder, clips)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
