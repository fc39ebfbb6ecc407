"""Titles, descriptions and dates, as publishers write them."""

import html
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time
from email.utils import parsedate_to_datetime

from dimts.core.amharic.calendar import find_date
from dimts.core.domain.text import printable

MAX_TITLE = 300
MAX_DESCRIPTION = 2000

_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_SAYS_NOTHING = re.compile(
    r"\W*(?:download|listen|play|audio|mp3|here|ያውርዱ|አውርድ|ያዳምጡ|አዳምጥ|ይስሙ|ይጫኑ|http\S*|\d+)?\W*", re.I
)


def tidy(text: object, limit: int = MAX_TITLE) -> str:
    if not isinstance(text, str):
        return ""
    return unicodedata.normalize("NFC", " ".join(printable(text[: 20 * limit]).split())[:limit])


def anchor_words(text: str) -> str:
    """A link's text, unless it is only an invitation or a place in a list, which any search for a number would find."""
    return "" if _SAYS_NOTHING.fullmatch(text := tidy(text)) else text


def without_markup(text: str, limit: int = MAX_DESCRIPTION) -> str:
    return tidy(html.unescape(_TAG.sub(" ", text[: 20 * limit])), limit)


def instant(text: object) -> float | None:
    """From ISO 8601, RFC 822 or words in either calendar. Without a zone it is taken as UTC."""
    if not (written := tidy(text)):
        return None
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(written)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            return seconds if seconds and 1900 <= moment.year < 2200 else None  # the rest stand for "no date"
    return date_in(written)


def date_in(text: str) -> float | None:
    day = find_date(text)
    return midday(day) if day else None


def midday(day: date) -> float:
    """Falls on the same day in nearly every zone."""
    return datetime.combine(day, time(12), UTC).timestamp()
