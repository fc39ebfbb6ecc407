"""Whether to keep a recording. A wrong refusal hides it for good, so in doubt it is kept and marked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dimts.core.amharic.identify import Language, line_languages
from dimts.core.domain.recording import DEFAULT_MIN_AMHARIC_SHARE
from dimts.core.domain.transcript import Word
from dimts.detector.sampling import Estimate

_CLEAR_ENOUGH = 0.5  # of what counts as Amharic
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
    if not found.speech_ms:
        refusal = "it holds no speech"
    elif not policy.min_share:
        # Samples cannot show that there is no Amharic stretch; the recogniser, which hears it all, can.
        refusal = "" if found.any_amharic or not found.complete else "none of its speech is Amharic"
    else:
        refusal = (
            _too_little(found.share, policy.min_share, "speech") if found.share + found.error < policy.min_share else ""
        )
    unclear = found.clear_share < _CLEAR_ENOUGH * found.share or found.share < policy.min_share
    return _verdict(found.share, found.speech_ms, refusal, policy, doubtful=unclear)


def judge_captions(words: Sequence[Word], policy: Policy) -> Verdict:
    lines = [words[first : first + _LINE_WORDS] for first in range(0, len(words), _LINE_WORDS)]
    counts: Counter[Language] = Counter()
    for line, language in zip(lines, line_languages([" ".join(w.text for w in line) for line in lines]), strict=True):
        counts[language] += len(line)
    share = counts[Language.AMHARIC] / max(1, len(words))
    refusal = "" if words else "its captions hold no words"
    if words and (not share or share < policy.min_share):
        refusal = _too_little(share, policy.min_share, "captions")
        if (usual := counts.most_common(1)[0][0]) in (Language.TIGRINYA, Language.GEEZ):
            refusal += f"; they are mostly {usual}"
    next_starts = [word.start_ms for word in words[1:]] + [0]
    speech_ms = sum(
        (start if 0 <= start - word.end_ms < _LONGEST_PAUSE_MS else word.end_ms) - word.start_ms
        for word, start in zip(words, next_starts, strict=False)
    )
    return _verdict(share, speech_ms, refusal, policy, doubtful=False)


def _verdict(share: float, speech_ms: int, refusal: str, policy: Policy, *, doubtful: bool) -> Verdict:
    if policy.overruled:
        return Verdict(round(share, 3), speech_ms)
    return Verdict(round(share, 3), speech_ms, refusal, doubtful and not refusal)


def _too_little(share: float, min_share: float, what: str) -> str:
    if share < 0.005:
        return f"its {what} {'are' if what == 'captions' else 'is'} not Amharic"
    return f"only {int(100 * share)}% of its {what} is Amharic, and {min_share:.0%} is needed"
