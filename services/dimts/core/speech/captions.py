"""Publishers' transcripts (WebVTT, SRT and podcast JSON) as timed words, and timed words as captions."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import msgspec
import webencodings

from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.transcript import Word

MAX_BYTES = 32 * 2**20  # a day of speech with a time on every word is about 15 MB
MAX_MS = 500 * 3_600_000
CUE_LETTERS = 42
CUE_MS = 7000
PAUSE_MS = 1000  # a longer silence ends a cue
PARAGRAPH_PAUSE_MS = 2000
PARAGRAPH_WORDS = 120

_CLOCK = r"(?:\d{1,4}:)?\d{1,4}:\d{1,2}(?:[.,]\d{1,9}|:\d{3})?"
_ARROW = r"(?:[-–—]{1,3} ?(?:>|&gt;)|→)"
_TIMING = re.compile(rf"({_CLOCK})\s*{_ARROW}\s*({_CLOCK})(?![\d:.,])")
_LIKE_TIMING = re.compile(r"[-\d][-\d ]{0,12}:\d.{0,24}-->")
_BLOCK_OF_NO_SPEECH = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
_INNER_TIME = re.compile(rf"<({_CLOCK})>")
_LINE_BREAK = re.compile(r"<br\s?/?>|\\[Nnh]", re.IGNORECASE)
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>|\{\\[^{}]*\}")
_SOUND = re.compile(r"\[[^\[\]]{0,40}\]|[♪♫]")  # [ሙዚቃ]
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_WORD_END = re.compile(r"\s+|(?<=[፡-፨])(?=\w)|(?<=[ሀ-ፚ]:)(?=[ሀ-ፚ])|(?<=::)(?=\w)")
_SENTENCE_END = ("።", "፡፡", "::", "?", "!", "፧")


class Cue(NamedTuple):
    start_ms: int
    end_ms: int
    text: str


class _Segment(msgspec.Struct, rename="camel"):
    start_time: float
    body: str | None = None
    end_time: float | None = None


class _PodcastTranscript(msgspec.Struct):
    segments: list[_Segment]


def read_captions(data: bytes) -> list[Word]:
    """The words of a transcript in time order. Its bytes tell the format. A cue's words share its time by length."""
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"the transcript is larger than {MAX_BYTES // 2**20} MB")
    try:
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise UnreadableError("the transcript is not UTF-8 text; save it again as UTF-8") from error
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "")
    found = _json_cues(text) if text.lstrip().startswith("{") else _text_cues(text)
    words = [word for cue in sorted(dict.fromkeys(found), key=lambda cue: cue.start_ms) for word in _words(cue)]
    if not words:
        raise UnreadableError("the transcript has no timed words; it should be WebVTT, SRT or podcast JSON")
    return list(_in_turn(words))


def _json_cues(text: str) -> list[Cue]:
    try:
        segments = msgspec.json.decode(text, type=_PodcastTranscript, strict=False).segments
    except (msgspec.DecodeError, RecursionError) as error:
        raise UnreadableError(f"the transcript is not podcast JSON: {error}") from error
    found = []
    for number, segment in enumerate(segments, 1):
        following = segments[min(number, len(segments) - 1)]
        end = max(segment.start_time, following.start_time) if segment.end_time is None else segment.end_time
        found.append(_cue(1000 * segment.start_time, 1000 * end, segment.body or "", f"segment {number}"))
    return found


def _text_cues(text: str) -> list[Cue]:
    """Cues are found by their timing lines, as blank lines and cue numbers are often missing or doubled."""
    lines = [line.strip() for line in re.split(r"\r{0,2}\n|\r", text)]
    timings = [(at, match) for at, line in enumerate(lines) if (match := _timing(line, at))]
    rolling, shown = _INNER_TIME.search(text) is not None, ""
    found = []
    for (at, timing), end in zip(timings, [*(at for at, _ in timings[1:]), len(lines)], strict=False):
        said = _speech(lines[at + 1 : end], followed=end < len(lines))
        # Automatic captions roll: each cue opens with the line that the last one showed.
        if rolling and said and _plain(said[0]) == shown and not _INNER_TIME.search(said[0]):
            del said[0]
        shown = _plain(said[-1]) if said else shown
        found.append(_cue(_ms(timing[1]), _ms(timing[2]), " ".join(said), f"line {at + 1}"))
    return found


def _timing(line: str, at: int) -> re.Match[str] | None:
    if not (match := _TIMING.match(line)) and _LIKE_TIMING.match(line):
        raise UnreadableError(f"line {at + 1} of the transcript should look like 00:01:02.500 --> 00:01:04.000")
    return match


def _speech(lines: list[str], *, followed: bool) -> list[str]:
    """The lines of a cue, without comments and the number or name of the next cue."""
    blocks = [block.split("\n") for block in re.split("\n{2,}", "\n".join(lines).strip("\n")) if block]
    if followed and blocks:
        last, touches_next = blocks[-1], bool(lines[-1])
        follows_text = len(blocks) > 1 and len(last) == 1
        is_name = touches_next and (follows_text or (len(last) == 1 and not lines[0]))
        if is_name or (last[-1].isdecimal() and (touches_next or follows_text)):
            last.pop()
    comments = [bool(block and _BLOCK_OF_NO_SPEECH.match(block[0])) for block in blocks]
    return [line for block in blocks[: [*comments, True].index(True)] for line in block]


def _cue(start_ms: float, end_ms: float, text: str, place: str) -> Cue:
    if not (0 <= start_ms <= MAX_MS and 0 <= end_ms <= MAX_MS):
        raise UnreadableError(f"{place} of the transcript has a time below zero or past {MAX_MS // 3_600_000} hours")
    return Cue(round(start_ms), round(max(start_ms, end_ms)), text)


def _ms(clock: str) -> int:
    whole, _, fraction = re.sub(r",|:(?=\d{3}$)", ".", clock).partition(".")
    seconds = sum(int(part) * 60**place for place, part in enumerate(reversed(whole.split(":"))))
    return 1000 * seconds + int(fraction[:3].ljust(3, "0"))


def _plain(marked: str) -> str:
    text = html.unescape(_MARKUP.sub("", _LINE_BREAK.sub(" ", _INNER_TIME.sub("", marked))))
    return " ".join(_SOUND.sub(" ", _CONTROL.sub(" ", text)).split())


def _words(cue: Cue) -> Iterator[Word]:
    parts = _INNER_TIME.split(cue.text)
    inner = (min(_ms(clock), cue.end_ms) for clock in parts[1::2])
    times = accumulate([cue.start_ms, *inner, cue.end_ms], max)
    for marked, (start_ms, end_ms) in zip(parts[::2], pairwise(times), strict=True):
        said = _split(_plain(marked))
        edges = [0, *accumulate(len(word) + 1 for word in said)]
        for word, (first, last) in zip(said, pairwise(edges), strict=True):
            yield Word(word, *(start_ms + (end_ms - start_ms) * edge // edges[-1] for edge in (first, last)))


def _split(text: str) -> list[str]:
    """Punctuation that stands apart joins the word before it. A dash that opens a line is dropped."""
    words: list[list[str]] = []
    for piece in _WORD_END.split(text):
        if any(letter.isalnum() for letter in piece):
            words.append([piece])
        elif words and piece.strip("-–—>"):
            words[-1].append(piece)
    return ["".join(pieces) for pieces in words]


def _in_turn(words: list[Word]) -> Iterator[Word]:
    """Where cues overlap, their words keep their order and give way in time."""
    starts = list(accumulate((word.start_ms for word in reversed(words)), min))[::-1]
    for word, start_ms, next_ms in zip(words, starts, [*starts[1:], MAX_MS], strict=True):
        yield Word(word.text, start_ms, min(word.end_ms, next_ms))


def cues(words: Iterable[Word]) -> list[Cue]:
    """Words grouped into lines that are short enough to read, ending at sentences and pauses."""
    found: list[Cue] = []
    for word in words:
        text = " ".join(word.text.split())
        if found and _continues(found[-1], word):
            found[-1] = Cue(found[-1].start_ms, word.end_ms, f"{found[-1].text} {text}")
        elif text:
            found.append(Cue(word.start_ms, word.end_ms, text))
    return found


def _continues(cue: Cue, word: Word) -> bool:
    return (
        len(cue.text) + len(word.text) < CUE_LETTERS
        and word.end_ms - cue.start_ms <= CUE_MS
        and word.start_ms - cue.end_ms <= PAUSE_MS
        and not cue.text.endswith(_SENTENCE_END)
    )


def write_vtt(words: Iterable[Word]) -> str:
    blocks = (f"{_times(cue, '.')}\n{html.escape(cue.text, quote=False)}\n" for cue in cues(words))
    return "\n".join(["WEBVTT\n", *blocks])


def write_srt(words: Iterable[Word]) -> str:
    # SRT has no escapes, so what a player would take for markup is replaced.
    inert = str.maketrans("<>{}", "‹›()")
    return "\n".join(f"{n}\n{_times(cue, ',')}\n{cue.text.translate(inert)}\n" for n, cue in enumerate(cues(words), 1))


def write_text(words: Iterable[Word]) -> str:
    """Paragraphs that end at long pauses or, once they are long, with a sentence or a shorter pause."""
    paragraphs: list[list[str]] = []
    last = None
    for word in words:
        pause_ms = word.start_ms - last.end_ms if last else PARAGRAPH_PAUSE_MS
        at_rest = last is None or last.text.endswith(_SENTENCE_END) or pause_ms >= PAUSE_MS / 2
        if pause_ms >= PARAGRAPH_PAUSE_MS or (at_rest and len(paragraphs[-1]) >= PARAGRAPH_WORDS):
            paragraphs.append([])
        paragraphs[-1].append(word.text)
        last = word
    return "\n".join(" ".join(paragraph) + "\n" for paragraph in paragraphs)


def _times(cue: Cue, point: str) -> str:
    ends = (cue.start_ms, max(cue.end_ms, cue.start_ms + 1))  # players skip a cue of no length
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{point}{ms % 1000:03}" for ms in ends
    )
