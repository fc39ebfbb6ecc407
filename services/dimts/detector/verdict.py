"""Whether to keep a recording. A wrong refusal hides it for good, so in doubt it is kept and marked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from dimts.core.amharic.identify import Language, line_languages
from dimts.core.domain.recording import DEFAULT_MIN_AMHARIC_SHARE
from dimts.core.domain.transcript import Word
from dimts.detector.sampling import Estimate

_MOSTLY = 0.5
_LINE_WORDS = 10
_LONGEST_PAUSE_MS = 1000  # between the words of captions, that still counts as speech


@dataclass(frozen=True, slots=True)
class Policy:
    min_share: float = DEFAULT_MIN_AMHARIC_SHARE  # 0 keeps a recording for any Amharic stretch
    expected: bool = False  # the page, the feed or the source's record says that this is Amharic
    overruled: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    amharic_share: float
    speech_ms: int
    refusal: str = ""
    doubtful: bool = False


def judge_sound(found: Estimate, policy: Policy) -> Verdict:
    share = round(found.share, 3)
    if policy.overruled:
        return Verdict(share, found.speech_ms)
    if refusal := _refusal(found, policy.min_share):
        return Verdict(share, found.speech_ms, refusal)
    unclear = found.clear_share < _MOSTLY * found.share or not found.any_amharic
    return Verdict(share, found.speech_ms, doubtful=unclear or found.share < policy.min_share)


def _refusal(found: Estimate, min_share: float) -> str:
    if not found.speech_ms:
        return "it holds no speech"
    # With no least share, samples cannot show that there is no Amharic stretch; the recogniser hears it all.
    if found.share + found.error >= min_share and (found.any_amharic or not found.complete):
        return ""
    if not found.any_amharic:
        return "its speech is not Amharic"
    return f"only {int(100 * found.share)}% of its speech is Amharic, and {min_share:.0%} is needed"


def judge_captions(words: Sequence[Word], policy: Policy) -> Verdict | None:
    """None if they cannot speak for the recording: subtitles in English say nothing about what is spoken."""
    lines = [words[first : first + _LINE_WORDS] for first in range(0, len(words), _LINE_WORDS)]
    counts: Counter[Language] = Counter()
    for line, language in zip(lines, line_languages([" ".join(w.text for w in line) for line in lines]), strict=True):
        counts[language] += len(line)
    share = counts[Language.AMHARIC] / max(1, len(words))
    if share >= max(policy.min_share, _MOSTLY):
        return Verdict(round(share, 3), _spoken_ms(words))
    # Text tells Amharic from its relatives far better than sound does.
    for relative in (Language.TIGRINYA, Language.GEEZ):
        if counts[relative] > _MOSTLY * len(words) and (not share or share < policy.min_share) and not policy.overruled:
            return Verdict(round(share, 3), _spoken_ms(words), f"its captions are {relative}, not Amharic")
    return None


def _spoken_ms(words: Sequence[Word]) -> int:
    pauses = (after.start_ms - before.end_ms for before, after in pairwise(words))
    return sum(word.end_ms - word.start_ms for word in words) + sum(ms for ms in pauses if 0 < ms < _LONGEST_PAUSE_MS)
