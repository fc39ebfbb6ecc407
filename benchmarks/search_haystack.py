"""Makes hours of newspaper text look recognised, by drawing on what the recogniser did with real speech.

Each phoneme gets the lattice rows and the timing of a real saying of it. Words go wrong as often as the real ones did,
and in the same ways: into a known word that sounds alike, by real confusions of letters, or by a split or a join.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from search_speech import Programme, keys_of

from dimts.core.amharic.letters import fold
from dimts.core.amharic.phonemes import COUNT, WORD, pronounce
from dimts.core.amharic.roman import consonants, romanise
from dimts.core.domain.transcript import ABSENT, COST_STEPS_PER_NAT, Lattice, Transcript, Word
from dimts.core.speech.align import align

FIRST_LETTER, LETTERS = ord("ሀ"), ord("ፚ") - ord("ሀ") + 1
DRAWS = 512  # sayings kept of each phoneme, and confusions of each letter
STORY_WORDS = 60  # a recording is a run of stretches of this length
LONGEST_GAP_MS, UNLISTED_NATS = 800, 12


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """All the numbers of several ranges, one after another."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


class Haystack:
    def __init__(self, articles: Sequence[str], real: Sequence[Programme]) -> None:
        numbers: dict[str, int] = {}
        self.text = np.array([numbers.setdefault(w, len(numbers)) for text in articles for w in WORD.findall(text)])
        self.words = np.array(list(numbers), object)
        keys = list(map(fold, numbers))
        sounds = [pronounce(word) or b"\1" for word in numbers]
        self._letters, self._letter_counts = codes("".join(numbers)), np.array(list(map(len, numbers)))
        self._phonemes, self._phoneme_counts = np.frombuffer(b"".join(sounds), np.uint8), np.array([*map(len, sounds)])
        self._letters_at, self._phonemes_at = (np.cumsum(n) - n for n in (self._letter_counts, self._phoneme_counts))
        common = np.flatnonzero(np.bincount(self.text) > 2)
        skeletons = np.array([consonants(romanise(key)) for key in keys])
        common = common[np.argsort(skeletons[common], kind="stable")]
        self._alike = common, np.searchsorted(skeletons[common], skeletons)
        self._study(real, set(keys))

    def recording(self, number: int, duration_ms: int) -> Transcript:
        rng = np.random.default_rng(number)
        stories = rng.integers(len(self.text) - STORY_WORDS, size=round(duration_ms / self._word_ms / STORY_WORDS))
        said = self.text[(stories[:, None] + np.arange(STORY_WORDS)).ravel()]
        fates = rng.choice(self._fates, len(said))
        wrong = (fates != "right").astype(int)

        counts = self._phoneme_counts[said]
        phonemes = self._phonemes[ranges(self._phonemes_at[said], counts)]
        first, length = self._sayings[np.repeat(wrong, counts), phonemes, rng.integers(DRAWS, size=len(phonemes))].T
        rows = ranges(first, length)
        times = np.cumsum(self._gaps[rows], dtype=np.int32)
        word_rows = (np.cumsum(length) - length)[np.cumsum(counts) - counts]
        starts, ends = times[word_rows], times[np.append(word_rows[1:], len(rows)) - 1] + 40
        confidences = self._confidences[wrong, rng.integers(DRAWS, size=len(said))]
        words = list(map(Word, self._written(said, fates, rng), starts.tolist(), ends.tolist(), confidences.tolist()))
        lattice = Lattice(times, self._rows.phonemes[rows], self._rows.costs[rows])
        return Transcript(tuple(_respaced(words, fates)), lattice)

    def _written(self, said: np.ndarray, fates: np.ndarray, rng: np.random.Generator) -> list[str]:
        written = self.words[said]
        common, places = self._alike
        others = np.flatnonzero(fates == "known")
        written[others] = self.words[common.take(places[said[others]] + rng.integers(-2, 4, len(others)), mode="clip")]
        garbled = np.flatnonzero(fates == "unknown")
        counts = self._letter_counts[said[garbled]]
        letters, ends = self._letters[ranges(self._letters_at[said[garbled]], counts)], np.cumsum(counts)
        for share in (1, self._second_slips):
            at = (ends - 1 - rng.integers(counts))[rng.random(len(counts)) < share]
            letters[at] = self._confusions[letters[at] - FIRST_LETTER, rng.integers(DRAWS, size=len(at))]
        written[garbled] = np.insert(letters, ends, ord(" ")).tobytes().decode("utf-32-le").split()
        return written.tolist()

    def _study(self, real: Sequence[Programme], known: set[str]) -> None:
        rng, fates, slips = np.random.default_rng(0), [], []
        sayings, confidences, confusions = defaultdict(list), ([], []), defaultdict(list)
        self._rows = Lattice.joined([one.transcript.lattice for one in real])
        self._gaps = np.clip(np.diff(self._rows.times_ms, prepend=0), 40, LONGEST_GAP_MS)
        row = 0
        for one in real:
            said, heard = keys_of(one.said), keys_of(one.transcript.text)
            wrong = np.zeros(len(said), int)
            for kind, at, other in Levenshtein.editops(said, heard):
                fates.append(
                    {"insert": "split", "delete": "joined"}.get(kind) or ("unknown", "known")[heard[other] in known]
                )
                if kind == "replace":
                    wrong[at] = 1
                    confidences[1].append(one.transcript.words[other].confidence)
                    edits = Levenshtein.editops(said[at], heard[other])
                    slips.append(len(edits))
                    for edit in edits:
                        if edit.tag == "replace":
                            confusions[said[at][edit.src_pos]].append(ord(heard[other][edit.dest_pos]))
            fates += ["right"] * (len(said) - Levenshtein.distance(said, heard))
            confidences[0].extend(word.confidence for word in one.transcript.words if fold(word.text) in said)
            sound, lattice = b"".join(map(pronounce, said)), one.transcript.lattice
            if (firsts := align(_dense(lattice), sound)) is not None:
                is_wrong = np.repeat(wrong, [len(pronounce(key)) for key in said])
                for key, first, end in zip(zip(is_wrong, sound, strict=True), firsts, firsts[1:], strict=False):
                    sayings[key].append((row + first, end - first))
            row += len(lattice.times_ms)

        self._fates, self.error_shares = np.array(fates), {k: n / len(fates) for k, n in Counter(fates).items()}
        self._word_ms, self._second_slips = self._gaps.sum() / len(fates), np.mean(np.array(slips) > 1)
        self._confidences = np.array([rng.choice(values, DRAWS) for values in confidences])
        pools = ((sayings[w, p] or sayings[0, p] or sayings[0, 1] for p in range(COUNT)) for w in (0, 1))
        self._sayings = np.array([[rng.choice(pool, DRAWS) for pool in kind] for kind in pools])
        letters = range(FIRST_LETTER, FIRST_LETTER + LETTERS)
        self._confusions = np.array(
            [rng.choice([*confusions[chr(c)], c - c % 8, c | 5], DRAWS) for c in letters], "<u4"
        )
        self._confusions = np.minimum(self._confusions, letters[-1])


def _dense(lattice: Lattice) -> np.ndarray:
    scores = np.full((len(lattice.times_ms), COUNT), -UNLISTED_NATS, np.float32)
    costs = np.where(lattice.costs == ABSENT, UNLISTED_NATS, lattice.costs / COST_STEPS_PER_NAT)
    np.put_along_axis(scores, lattice.phonemes.astype(int), -costs, axis=1)
    return scores


def _respaced(words: list[Word], fates: np.ndarray) -> Iterator[Word]:
    done = 0
    for at in np.flatnonzero((fates[:-1] == "split") | (fates[:-1] == "joined")).tolist():
        if at < done:
            continue
        yield from words[done:at]
        word, following, half = words[at], words[at + 1], len(words[at].text) // 2
        if fates[at] == "joined" or not half:
            yield Word(word.text + following.text, word.start_ms, following.end_ms, word.confidence)
            done = at + 2
        else:
            middle = (word.start_ms + word.end_ms) // 2
            yield Word(word.text[:half], word.start_ms, middle, word.confidence)
            yield Word(word.text[half:], middle, word.end_ms, word.confidence)
            done = at + 1
    yield from words[done:]
