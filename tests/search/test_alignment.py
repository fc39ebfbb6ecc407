"""The aligner against the plain recurrence, and the sieve that goes before it."""

from itertools import product

import numpy as np
import pytest

from dimts.core.amharic.phonemes import BLANK, COUNT
from dimts.core.domain.transcript import ABSENT, CHOICES, COST_STEPS_PER_NAT
from dimts.core.search import alignment, sieve
from dimts.core.search.alignment import align
from dimts.core.search.probe import gaps, typed_probe
from dimts.core.search.sheet import AFTER_PAUSE, ENDS_WORD, ROW_BYTES


def certain(phonemes):
    """Each row is sure of its phoneme, and ends a word."""
    rows = np.full((len(phonemes), ROW_BYTES), ABSENT, np.uint8)
    rows[:, :CHOICES], rows[:, CHOICES] = BLANK, ENDS_WORD
    rows[:, 0] = list(phonemes)
    return rows


def aligned(words, passages, limit=10, most=9):
    counts = np.array(list(map(len, passages)), np.int64)
    offsets = 3 + ROW_BYTES * (np.cumsum(counts) - counts)  # a sheet's rows may start at any byte
    buffer = np.frombuffer(b"".join([bytes(3), *(rows.tobytes() for rows in passages)]), np.uint8)
    return align(typed_probe(words), buffer, offsets, counts, limit, most)


def cheapest(probe, rows):
    def asked(costs, row):
        steps = zip(row[:CHOICES], [0, *row[CHOICES + 1 :]], strict=True)
        return min(costs[phoneme] + step / COST_STEPS_PER_NAT for phoneme, step in steps if step != ABSENT)

    states, best = [0] + [np.inf] * len(probe.sound), np.inf
    for row in rows.tolist():
        before = [0] + [np.inf] * len(probe.sound) if row[CHOICES] & AFTER_PAUSE else states
        idle, edge = asked(gaps(), row), 0 if row[CHOICES] & ENDS_WORD else 2
        states = [min(edge, before[0] + idle)]
        for state, (hearing, dropping) in enumerate(zip(probe.hearing, probe.dropping, strict=True)):
            saying = asked(hearing, row)
            states.append(min(before[state + 1] + min(saying, idle), before[state] + saying, states[-1] + dropping))
        best = min(best, states[-1] + edge)
    return best


@pytest.mark.parametrize("seed", range(40))
def test_the_cheapest_place_is_that_of_the_plain_recurrence(seed):
    rng, alphabet = np.random.default_rng(seed), [BLANK, 1, 2, 3, COUNT - 2, COUNT - 1]
    passages = [np.zeros((size, ROW_BYTES), np.uint8) for size in rng.integers(8, 25, 3)]
    for row in (row for rows in passages for row in rows):
        row[:CHOICES] = rng.permutation(alphabet)[:CHOICES]
        row[CHOICES] = rng.choice([0, ENDS_WORD, AFTER_PAUSE], p=[0.7, 0.27, 0.03])
        row[CHOICES + 1 :] = np.sort(rng.choice([8, 40, 120, 200, ABSENT], CHOICES - 1))
    word = bytes(rng.choice(alphabet[1:], 6).tolist())
    costs = [cheapest(typed_probe([word]), rows) for rows in passages]
    best, *others = aligned([word], passages, limit=100)
    assert (best.cost, costs[best.passage]) == (min(costs), min(costs))
    assert all(other.cost >= best.cost for other in others)


def test_every_saying_is_found_once_where_it_is():
    word, other = bytes([5, 6, 7, 8, 9, 10]), bytes([20, 21, 22])
    passages = [certain(word + other + word), certain(b""), certain(other + word)]
    assert [place[:4] for place in aligned([word], passages)] == [(0, 0, 6, 0), (0, 9, 15, 0), (2, 3, 9, 0)]
    assert len(aligned([word], passages, most=2)) == 2
    assert aligned([word], []) == aligned([word], [certain(b"")]) == []


def test_no_place_runs_from_one_passage_into_the_next():
    word = bytes(range(1, 13))
    assert aligned([word], [certain(word[:6]), certain(word[6:])], limit=20) == []


def test_the_word_that_fits_least_is_told():
    (place,) = aligned([bytes([5, 6, 7, 8]), bytes([9, 10])], [certain([5, 6, 7, 8, 9])])
    assert (place.cost, place.worst_word) == (8, 4)


@pytest.mark.parametrize(("passage", "at"), list(product([0, 20, 39], [0, 90, 200])))
def test_the_sieve_keeps_a_saying_with_slips_wherever_it_lies(monkeypatch, passage, at):
    rng = np.random.default_rng(at + passage)
    word, passages = list(range(3, 19)), [rng.integers(COUNT, size=200).tolist() for _ in range(40)]
    passages[passage][at:at] = [*word[:4], 25, *word[5:9], BLANK, word[9], *word[9:12], *word[13:]]
    whole = aligned([bytes(word)], list(map(certain, passages)), limit=20)
    monkeypatch.setattr(alignment, "ALIGNED_WHOLE", 0)
    monkeypatch.setattr(sieve, "STARTS", 5)
    assert [place[:2] for place in whole] == [(passage, at)]
    assert aligned([bytes(word)], list(map(certain, passages)), limit=20) == whole


@pytest.mark.parametrize("choices", [[BLANK] * 50, [7] * 50, [7], list(range(COUNT)) * 9])
@pytest.mark.parametrize("sound", [b"\7", bytes(range(1, 9)) * 32])
def test_the_sieve_gives_rows_in_order_whatever_it_is_given(choices, sound):
    kept = sieve.likeliest_rows(sound, np.array(choices, np.uint8)).tolist()
    assert kept == sorted(set(kept) & set(range(len(choices))))
