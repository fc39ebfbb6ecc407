"""Gives the words of a corrected transcript their times, from the transcript that it replaces."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import LCSseq

from dimts.core.amharic.letters import fold, tokens
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.transcript import Word

_NEAR_MS = 7000  # a cue's length: so far may a word's share of its cue lie from where it was said
_LEAST_IN_COMMON = 0.25
_MS_PER_LETTER = 150


def retimed(new: Sequence[Word], old: Sequence[Word], duration_ms: int, *, has_times: bool) -> list[Word]:
    """A word that did not change keeps its time.

    The others keep their own, if they have any, or else share the time of the words that they replace.
    """
    kept = [
        (mine, theirs)
        for mine, theirs in _unchanged(new, old)
        if not has_times or abs(new[mine].start_ms - old[theirs].start_ms) <= _NEAR_MS
    ]
    if not has_times and len(kept) < _LEAST_IN_COMMON * max(len(new), len(old)):
        raise InvalidError(
            "the text has too few words in common with the present transcript to take its times from it; "
            "check that it is the whole text of this recording, or give it as SRT or VTT"
        )
    words: list[Word] = []
    for (mine, theirs), (next_mine, next_theirs) in pairwise([(-1, -1), *kept, (len(new), len(old))]):
        changed, replaced = new[mine + 1 : next_mine], old[theirs + 1 : next_theirs]
        from_ms = words[-1].end_ms if words else 0
        to_ms = max(from_ms, old[next_theirs].start_ms if next_theirs < len(old) else duration_ms)
        if not has_times:
            changed = _spread(changed, *_room(changed, replaced, from_ms, to_ms, opens=not words))
        words += [_within(word, from_ms, to_ms) for word in changed]
        if next_mine < len(new):
            words.append(Word(new[next_mine].text, to_ms, max(to_ms, old[next_theirs].end_ms)))
    return words


def _unchanged(new: Sequence[Word], old: Sequence[Word]) -> Iterator[tuple[int, int]]:
    def keys(words: Sequence[Word]) -> list[str]:
        return ["".join(fold(token.text) for token in tokens(word.text)) for word in words]

    for block in LCSseq.editops(keys(new), keys(old)).as_matching_blocks():
        yield from ((block.a + step, block.b + step) for step in range(block.size))


def _room(
    changed: Sequence[Word], replaced: Sequence[Word], from_ms: int, to_ms: int, *, opens: bool
) -> tuple[int, int]:
    """Words that replace nothing stay beside their neighbour, since the gap may be minutes of music."""
    if replaced:
        return replaced[0].start_ms, replaced[-1].end_ms
    needed_ms = min(to_ms - from_ms, _MS_PER_LETTER * sum(len(word.text) for word in changed))
    return (to_ms - needed_ms, to_ms) if opens else (from_ms, from_ms + needed_ms)


def _spread(words: Sequence[Word], start_ms: int, end_ms: int) -> list[Word]:
    edges = [0, *accumulate(len(word.text) for word in words)]
    return [
        Word(word.text, *(start_ms + (end_ms - start_ms) * edge // edges[-1] for edge in ends))
        for word, ends in zip(words, pairwise(edges), strict=True)
    ]


def _within(word: Word, from_ms: int, to_ms: int) -> Word:
    return Word(word.text, *(min(max(ms, from_ms), to_ms) for ms in (word.start_ms, word.end_ms)))
