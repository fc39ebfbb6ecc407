"""Derives the cuts between Amharic and other languages for the bundled model, and measures them.

Run it with --write whenever the acoustic model changes. The cuts come from the other languages alone.
Needs the `train` extra, for its ways of degrading sound.
"""

import argparse
import hashlib
import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from dimts.core.amharic import phonemes
from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.runtime.cores import available_cores
from dimts.core.speech import acoustic, bundled
from dimts.core.speech.manifest import read_manifest
from dimts.core.speech.spoken_language import CUTS, Cuts, amharic_clips, cuts, weigh
from dimts.core.speech.voice_activity import CHUNK
from dimts.detector.listening import Listener
from dimts.detector.sampling import estimate, take_samples
from dimts.detector.tape import Tape
from dimts.detector.verdict import Policy, judge_sound
from dimts.training.augment import degraded
from dimts.training.backgrounds import Backgrounds, at_speed

SHORT = 4  # chunks: a recording of about half a minute
MARGINS = {"lenient": 1.5, "usual": 2.0, "clear": 3.5}  # standard deviations above the most Amharic-like language


def sound_of(clips, seconds):
    parts = []
    for clip in Random(0).sample(clips, len(clips)):
        if sum(map(len, parts)) < seconds * RATE:
            parts.append(read_samples(clip.path))
    return np.concatenate(parts)[: seconds * RATE]


def in_bursts(sound, rng):
    """A second or so at a time, with pauses between, as in a lively exchange."""
    edges = np.cumsum(rng.uniform(0.7, 1.6, 20) * RATE).astype(int)
    pause = rng.normal(0, sound.std() / 100, RATE).astype(np.float32)
    return np.concatenate([part for burst in np.split(sound, edges[edges < len(sound)]) for part in (burst, pause)])


def quicker(sound, tempo=1.3, grain=480):
    """At the same pitch: overlapping grains, each taken from where it best continues the last."""
    window, reach = np.hanning(2 * grain + 1)[:-1].astype(np.float32), 120
    out, at = np.zeros(len(sound), np.float32), 0
    for place in range(0, int((len(sound) - 4 * grain) / tempo), grain):
        low = max(0, int(place * tempo) - reach)
        at = low + np.correlate(sound[low : low + 2 * reach + grain], sound[at + grain : at + 2 * grain]).argmax()
        out[place : place + 2 * grain] += sound[at : at + 2 * grain] * window
    return out[: int(len(sound) / tempo)]


def hear_everything(speech, seconds):
    """The samples of every chunk, by language and condition."""
    music, noise = (sound_of(read_manifest(speech / name), 200) for name in ("music", "noise"))
    backgrounds = Backgrounds(music, noise, np.zeros(0, np.float32))
    for_all = {"plain": lambda sound, _: sound, "degraded": lambda sound, rng: degraded(sound, backgrounds, 1, rng)}
    for_amharic = {
        "quick": lambda sound, rng: degraded(quicker(sound), backgrounds, 0.5, rng),
        "pitch": lambda sound, rng: degraded(at_speed(sound, rng.choice([0.8, 1.25])), backgrounds, 0.5, rng),
        "bursts": lambda sound, rng: degraded(in_bursts(sound, rng), backgrounds, 0.5, rng),
    }
    sounds = {folder.name: sound_of(read_manifest(folder), seconds) for folder in sorted(speech.glob("other-*"))}
    sounds["amharic"] = sound_of(read_manifest(speech / "alffa-dev"), seconds)

    def hear(job):
        language, condition = job
        sound, rng, change = sounds[language], np.random.default_rng(0), (for_all | for_amharic)[condition]
        tape = Tape(io.BytesIO(), (change(piece, rng) for piece in np.array_split(sound, len(sound) // CHUNK)))
        return list(map(Listener(tape).sample, range(tape.chunks)))

    jobs = [(name, one) for name in sounds for one in (for_all | for_amharic if name == "amharic" else for_all)]
    with ThreadPoolExecutor(available_cores()) as pool:
        return dict(zip(jobs, pool.map(hear, jobs), strict=True))


def mean_score(samples):
    parts = [part for sample in samples for part in sample.parts]
    return np.average([part.score for part in parts], weights=[part.phonemes + 1e-9 for part in parts])


def short_recordings(samples):
    """One from each chunk on, wrapping round, so they overlap."""
    return [(samples + samples)[first : first + SHORT] for first in range(len(samples))]


def derive(foreign):
    """`foreign` has each language's samples."""
    highest = max(map(mean_score, foreign.values()))
    spread = np.median([np.std(list(map(mean_score, short_recordings(samples)))) for samples in foreign.values()])
    model = hashlib.sha256((bundled.FOLDER / acoustic.TRAINED).read_bytes()).hexdigest()[:12]
    return Cuts(model, **{name: round(float(highest + margin * spread), 3) for name, margin in MARGINS.items()})


def judged(samples, chosen, *, expected=False):
    """The verdict under the `chosen` cuts, which is that on scores moved as far the other way; and what it heard."""
    shift = cuts().lenient - chosen.lenient if expected else cuts().usual - chosen.usual

    def listen(numbers):
        for number in numbers:
            parts = tuple(replace(part, score=part.score + shift) for part in samples[number].parts)
            yield replace(samples[number], chunk=number, parts=parts)

    policy = Policy(expected=expected)
    taken = take_samples(len(samples), listen, policy.min_share, expected=expected)
    return judge_sound(estimate(taken, len(samples), expected=expected), policy), len(taken)


def kept_share(samples, chosen, **options):
    return round(np.mean([not judged(one, chosen, **options)[0].refusal for one in short_recordings(samples)]), 3)


def long_mixtures(amharic, foreign, chosen):
    """Programmes of 5 to 60 minutes, put together from heard chunks, in turns of half a minute to ten minutes."""
    rng, errors, heard = Random(0), [], []
    for _ in range(100):
        other, wanted, turn = rng.choice(list(foreign.values())), rng.random(), rng.choice([4, 15, 75])
        programme, amharic_ms, chunks = [], 0, rng.randint(37, 440)
        while len(programme) < chunks:
            source = amharic if rng.random() < wanted else other
            programme += (stretch := rng.choices(source, k=rng.randint(turn // 2, turn)))
            amharic_ms += sum(sample.speech_ms for sample in stretch) * (source is amharic)
        verdict, taken = judged(programme, chosen)
        errors.append(abs(verdict.amharic_share - amharic_ms / sum(sample.speech_ms for sample in programme)))
        heard.append(taken)
    return {"share_within_0.1": float(np.mean(np.array(errors) <= 0.1)), "mean_chunks_heard": float(np.mean(heard))}


def misheard_text(path):
    """How much of a text's phonemes, a quarter of them wrong, the Tigrinya rival lets by. No speech is involved."""
    rng = np.random.default_rng(0)
    said = np.frombuffer(phonemes.pronounce(path.read_text("utf-8")), np.uint8)[:30_000]
    said = np.where(rng.random(len(said)) < 0.25, rng.permutation(said), said)
    frames = np.full((2 * len(said), phonemes.COUNT), -12, np.float32)
    frames[np.arange(len(frames)), np.column_stack([said, np.zeros_like(said)]).ravel()] = 0
    clips = [replace(weigh(clip), score=np.inf) for clip in np.split(frames, 300)]
    return round(float(np.mean(amharic_clips(clips))), 3)


def measure(heard, text):
    languages = {name: heard[name, "plain"] + heard[name, "degraded"] for name, _ in heard}
    amharic = languages.pop("amharic")
    chosen = derive(languages)
    without = {name: derive({k: v for k, v in languages.items() if k != name}) for name in languages}
    conditions = {condition: samples for (name, condition), samples in heard.items() if name == "amharic"}
    return chosen, {
        "cuts": msgspec.to_builtins(chosen),
        "mean_score": {name: round(mean_score(samples), 2) for name, samples in (languages | conditions).items()},
        "amharic_kept": {name: kept_share(samples, chosen) for name, samples in conditions.items()},
        "foreign_kept": {name: kept_share(samples, chosen) for name, samples in languages.items()},
        "foreign_kept_where_amharic_is_expected": {
            name: kept_share(samples, chosen, expected=True) for name, samples in languages.items()
        },
        "foreign_kept_when_left_out": {name: kept_share(samples, without[name]) for name, samples in languages.items()},
        "long_mixtures": long_mixtures(amharic, languages, chosen),
        "misheard_text_kept": {name: misheard_text(text / "ntrex" / f"{name}.txt") for name in ("amh", "tir")},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = os.environ.get("DIMTS_CORPORA")
    parser.add_argument("--corpora", type=Path, default=corpora, required=not corpora)
    parser.add_argument("--seconds", type=int, default=300, help="of each language")
    parser.add_argument("--write", action="store_true", help="make the derived cuts the bundled ones")
    options = parser.parse_args()
    chosen, figures = measure(hear_everything(options.corpora / "speech", options.seconds), options.corpora / "text")
    if options.write:
        CUTS.write_bytes(msgspec.json.format(msgspec.json.encode(chosen)) + b"\n")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
