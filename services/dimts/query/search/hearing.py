"""Finds what the transcript got wrong: likely passages from the index, each then checked against its lattice."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf, log

from dimts.core.search.alignment import align
from dimts.core.search.analysis import PASSAGE_MS
from dimts.core.search.confidence import LEAST_HOURS, Evidence, highest_cost, log_odds, probability, weigh
from dimts.core.search.grams import grams_of
from dimts.core.search.index import Candidates, Snapshot
from dimts.core.search.probe import Probe, typed_probe
from dimts.query.search.plan import PLENTY, Plan
from dimts.query.search.terms import Place
from dimts.query.search.values import Kind

CANDIDATES = 600  # passages; a collection with no more is searched whole
MIN_PHONEMES, MAX_PHONEMES = 6, 80

# Cuts are log odds. That of the whole query falls as the hours grow, but more slowly than the odds themselves do:
# a large collection needs better evidence, and still shows its best guess or so when nothing surer is there.
_CUT, _CUT_SLOPE = 1.35, 0.7
_TERM_CUT = 1.4  # for one word of several, which the others do not vouch for
_LOOSENING = 4.5

_NATS_A_PHONEME = 2.6  # no match that costs more is weighed
_WEIGHED = 32
_MOST_IN_A_RECORDING = 5000  # passages: 25 hours
_MAX_TERMS = 3  # of a longer query, only the whole is listened for
_RARE = 10  # recordings; one word of several is listened for only below this
_SURE_STRENGTH, _SHOWN_STRENGTH = 0.9, 0.66  # what passes the cut ranks above words that are merely near each other


@dataclass(slots=True)
class Listener:
    plan: Plan
    loose: bool
    held_back: bool = False  # a looser search would bring more

    def listen(self, spoken: Probe | None = None) -> None:
        """Fill in where the whole query, and each rare term of it, was heard."""
        plan, wanted = self.plan, []
        if spoken:
            wanted.append((spoken, 0, plan.heard))
        if plan.is_plain and all(term.sounds for term in plan.terms):
            whole = typed_probe([sound for term in plan.terms for sound in term.sounds])
            wanted.append((whole, plan.frequency, plan.heard))
        if len(plan.terms) <= _MAX_TERMS and not (plan.is_plain and len(plan.terms) == 1):
            rare = [term for term in plan.terms if term.sounds and (self.loose or term.frequency < _RARE)]
            wanted += [(typed_probe(term.sounds), term.frequency, term.heard) for term in rare]
        wanted = [one for one in wanted if MIN_PHONEMES <= len(one[0].sound) <= MAX_PHONEMES or one[0] is spoken]
        if not self.loose and not plan.where.recording_ids:
            self.held_back = any(known >= PLENTY for _, known, _ in wanted) and plan.snapshot.passage_count > 0
            wanted = [one for one in wanted if one[1] < PLENTY]
        if not wanted or not plan.snapshot.passage_count:
            return
        is_whole = plan.snapshot.passage_count <= CANDIDATES or len(plan.where.recording_ids) == 1
        candidates = plan.snapshot.passages(None, plan.where, _MOST_IN_A_RECORDING) if is_whole else None
        hours = (len(candidates.offsets) if candidates else plan.snapshot.passage_count) * PASSAGE_MS / 3.6e6
        grams = sorted({gram for probe, _, _ in wanted for gram in grams_of(probe.sound)})
        for probe, known, heard in wanted:
            cut = _CUT - _CUT_SLOPE * log(max(1, hours / LEAST_HOURS)) if heard is plan.heard else _TERM_CUT
            cut += log(1 + known**2 / 4)  # the more that is found as typed, the less a guess is worth its place
            lowest = cut - _LOOSENING * self.loose
            if (limit := highest_cost(probe, lowest, hours, known)) < 0:
                self.held_back = True
                continue
            candidates = candidates or plan.snapshot.passages(grams, plan.where, CANDIDATES)
            for recording_id, first, end, evidence in weighed(probe, candidates, plan.snapshot, limit):
                if (odds := log_odds(evidence, hours, known)) >= lowest:
                    heard.setdefault(recording_id, []).append(_place(first, end, odds, odds - cut))
                elif odds >= cut - _LOOSENING:
                    self.held_back = True


def _place(first: int, end: int, odds: float, margin: float) -> Place:
    by_margin = _SHOWN_STRENGTH + 0.01 * min(margin, 10) if margin >= 0 else _SHOWN_STRENGTH * probability(margin)
    chance = probability(odds)
    return Place(first, end, max(_SURE_STRENGTH * chance, by_margin), Kind.SOUND_ALIKE, chance)


def weighed(
    probe: Probe, candidates: Candidates, snapshot: Snapshot, limit: float = inf
) -> Iterator[tuple[str, int, int, Evidence]]:
    """The likeliest places, each as its recording, its token positions and the evidence for it."""
    limit = min(limit, _NATS_A_PHONEME * len(probe.sound))
    alignments = align(probe, candidates.buffer, candidates.offsets, candidates.row_counts, limit, _WEIGHED)
    origins = [candidates.origin(alignment.passage) for alignment in alignments]
    sheets = snapshot.sheets(list({recording_id for recording_id, _ in origins}))
    for one, (recording_id, row) in zip(alignments, origins, strict=True):
        if sheet := sheets.get(recording_id):
            first, end, evidence = weigh(probe, sheet, row + one.first_row, row + one.end_row, one.cost, one.worst_word)
            yield recording_id, sheet.position_of(first), sheet.position_of(end), evidence
