"""Derive the decoder's settings, and the weights of its confidences, from speech that no model has met.

That is the held-out speakers of alffa-train, in the studio and roughened, and any `--unheard` manifest: name a
`--model` trained on neither. Their sentences are kept out of the language model. Prints one JSON object.
"""

import json
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from held_out_speech import Heard, arguments, error_rates, hear, held_out_clips, language_model_without
from rapidfuzz.distance import Levenshtein

from dimts.core.amharic.phonemes import pronounce, pronounce_words
from dimts.core.amharic.spoken import spell_out
from dimts.core.speech.acoustic import FRAME_MS
from dimts.core.speech.decoder import Decoder, Settings
from dimts.core.speech.language_model import LanguageModel
from dimts.core.speech.manifest import read_manifest

STEPS = {
    "blank_cost": 0.5,
    "acoustic_scale": 0.15,
    "phoneme_bonus": 0.3,
    "rarity_bonus": 0.25,
    "unknown_cost": 1.0,
    "word_bonus": 0.7,
    "pause_cost": 0.35,
    "pair_share": 0.2,
}
BOUNDS = {"acoustic_scale": (0.1, 5), "pause_cost": (0, 5), "pair_share": (0, 0.95)}
LEAST_GAIN = 0.001  # less is noise


def tuned(model: LanguageModel, clips: list[Heard], rounds: int, beam: int) -> Settings:
    """One setting at a time, in steps, for the letter error rate plus half the word error rate."""

    def loss(settings: Settings) -> float:
        rates = error_rates(Decoder(model, settings=replace(settings, beam=beam)), clips)
        return rates["letters"] + rates["words"] / 2

    best = Settings()
    least = loss(best) if rounds else 0
    for name, step in list(STEPS.items()) * rounds:
        before, (low, high) = best, BOUNDS.get(name, (-9, 9))
        for signed in (step, -step):
            while low <= (value := round(getattr(best, name) + signed, 3)) <= high:
                if (found := loss(tried := replace(best, **{name: value}))) > least - LEAST_GAIN:
                    break
                best, least = tried, found
            if best is not before:
                break
        print(f"{name} {getattr(best, name)}: {least:.4f}", file=sys.stderr)
    return best


def judged(
    decoder: Decoder, clips: list[Heard], *, sure_only: bool = False
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each clip: the evidence for each word heard, and whether the word was right.

    ALFFA's references were joined into words by a program. `sure_only` leaves out a word that differs only in that.
    """
    evidence, right = [], []
    for clip in clips:
        reading = decoder.reading(clip.log_probs)
        matches = np.zeros(len(reading.sounds))
        for block in Levenshtein.editops(pronounce_words(spell_out(clip.said)), reading.sounds).as_matching_blocks():
            matches[block.b : block.b + block.size] = 1
        said = pronounce(spell_out(clip.said))
        doubtful = np.array([sure_only and len(sound) > 6 and sound in said for sound in reading.sounds], bool)
        kept = (matches == 1) | ~doubtful
        evidence.append(reading.evidence[kept])
        right.append(matches[kept])
    return evidence, right


def reliability(log_odds: np.ndarray, right: np.ndarray) -> dict[str, object]:
    said = 1 / (1 + np.exp(-log_odds))
    bins = [chosen for low in range(5) if (chosen := np.minimum(said * 5, 4).astype(int) == low).any()]
    return {
        "words": len(right),
        "calibration_error": round(sum(abs((said - right)[chosen].sum()) for chosen in bins) / len(right), 3),
        "right_ranked_above_wrong": round(float(np.mean(said[right == 1, None] > said[right == 0])), 3),
        "confidence_and_share_right": [[round(float(of[chosen].mean()), 2) for of in (said, right)] for chosen in bins],
    }


def calibrated(decoder: Decoder, clips: list[Heard]) -> tuple[list[float], dict[str, object]]:
    """Weights fitted on all clips; and figures for every other clip, by weights fitted on the rest."""
    both = judged(decoder, clips, sure_only=True)
    fitting, (evidence, right) = ([np.concatenate(part[half::2]) for part in both] for half in (0, 1))
    return logistic(*map(np.concatenate, both)).round(2).tolist(), reliability(evidence @ logistic(*fitting), right)


def logistic(evidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    weights = np.zeros(evidence.shape[1])
    for _ in range(12):
        chance = 1 / (1 + np.exp(-evidence @ weights))
        curvature = evidence.T * (chance * (1 - chance)) @ evidence + np.eye(len(weights))
        weights += np.linalg.solve(curvature, evidence.T @ (right - chance) - weights)
    return weights


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--unheard", type=Path, help="a manifest that the acoustic model was not trained on")
    parser.add_argument("--clips", type=int, default=200, help="the most of each kind")
    parser.add_argument("--rounds", type=int, default=2, help="0 measures the defaults and fits the confidences")
    parser.add_argument("--beam", type=int, default=48, help="while tuning")
    options = parser.parse_args()
    own = held_out_clips(options.corpora)[: options.clips]
    others = (
        list({clip.transcript: clip for clip in read_manifest(options.unheard)}.values()) if options.unheard else []
    )
    others = others[:: max(1, len(others) // options.clips)][: options.clips]
    kinds = {"studio": hear(own, options, "studio"), "rough": hear(own, options, "rough", rough=True)}
    if others:
        kinds["unheard"] = hear(others, options, options.unheard.stem)
    model = language_model_without([clip.transcript for clip in own + others], options)
    clips = [clip for kind in kinds.values() for clip in kind]

    settings = tuned(model, clips, options.rounds, options.beam)
    decoder = Decoder(model, settings=settings)
    weights, confidence = calibrated(decoder, clips)
    started = time.process_time()
    rates = {name: error_rates(decoder, kind) for name, kind in kinds.items()}
    cost = (time.process_time() - started) / sum(len(clip.log_probs) * FRAME_MS for clip in clips)
    figures = {"error_rates": rates, "confidence": confidence, "cpu_ms_a_second": round(1e6 * cost, 2)}
    print(json.dumps({"settings": asdict(settings) | {"confidence": weights}} | figures))


if __name__ == "__main__":
    main()
