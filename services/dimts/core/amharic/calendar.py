"""The Ethiopian calendar, and dates as people write them in it or in the Gregorian."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Self

from dimts.core.amharic.letters import fold
from dimts.core.amharic.numbers import numeral_value
from dimts.core.domain.errors import InvalidError

MONTHS = ("መስከረም", "ጥቅምት", "ኅዳር", "ታኅሣሥ", "ጥር", "የካቲት", "መጋቢት", "ሚያዝያ", "ግንቦት", "ሰኔ", "ሐምሌ", "ነሐሴ", "ጳጉሜ")
LATIN_MONTHS = (
    *("Meskerem", "Tikimt", "Hidar", "Tahsas", "Tir", "Yekatit", "Megabit"),
    *("Miyazya", "Ginbot", "Sene", "Hamle", "Nehase", "Pagume"),
)
YEARS = range(1800, 2200)  # of a written date
MAX_PERIOD_LETTERS = 80

_EPOCH = date(8, 8, 27).toordinal()  # 1 Meskerem of the year 1
_ALSO_ETHIOPIAN = (
    "meskrem",
    "tikemt tekemt tikimit tekemet tiqimt",
    "hedar",
    "ታሳስ ትሳስ tahisas tahesas tahsass",
    "ter",
    "yekatet",
    "",
    "miazia miyazia miazya",
    "genbot",
    "senie",
    "hamlie",
    "nehasse nehasie",
    "ጳጉሜን ጳጉሚ ቋግሜ pagumen",
)
_GREGORIAN = (
    "january jan ጃንዋሪ ጃንዩወሪ ጃንዩዌሪ",
    "february feb ፌብሩዋሪ ፌብሩወሪ ፌብሪዋሪ",
    "march mar ማርች",
    "april apr ኤፕሪል ኤፕረል አፕሪል",
    "may ሜይ",
    "june jun ጁን",
    "july jul ጁላይ",
    "august aug ኦገስት ኦውገስት",
    "september sep sept ሴፕቴምበር ሰፕቴምበር",
    "october oct ኦክቶበር ኦክተውበር",
    "november nov ኖቬምበር ኖቨምበር",
    "december dec ዲሴምበር ዴሴምበር",
)

_YEAR = r"(?P<year>\d{4}|[፩-፼]{1,6})(?![\d፩-፼])"
_DAY = r"(?P<day>\d{1,2}|[፩-፴]{1,2})(?![\d፩-፼])(?:st|nd|rd|th)?"
_NAME = r"(?<![ሀ-ፚa-z])(?P<name>[ሀ-ፚ]{2,7}|[a-z]{3,9})"
_GAP = r"[\s,፣፤፡/.-]{0,4}(?:(?:ቀን|ወር|of)[\s,፣፡/]{0,4})?"
_START = r"(?<![\d፩-፼])"
_ETHIOPIAN_ERA = r"[ዓአዐ][./]? ?ም(?![ሀ-ፚ])\.?|e\.? ?c\b\.?|እ[./]ኢ[./]አ\.?"
_GREGORIAN_ERA = r"g\.? ?c\b\.?|እ[./]? ?[ኤአ][./]? ?አ(?![ሀ-ፚ])\.?"
_ERA = f"{_ETHIOPIAN_ERA}|{_GREGORIAN_ERA}"
_DAYS = (
    _START + _YEAR + r"(?P<mark>[-/.])(?P<month>\d{1,2})(?P=mark)" + _DAY,
    _START + _DAY + r"(?P<mark>[-/.])(?P<either>\d{1,2})(?P=mark)" + _YEAR,
    _NAME + _GAP + _DAY + _GAP + _YEAR,
    _START + _DAY + _GAP + _NAME + _GAP + _YEAR,
)
_LONGER_PERIODS = (
    _YEAR + r"[-/.](?P<month>\d{1,2})",
    r"(?P<month>\d{1,2})[-/.]" + _YEAR,
    _NAME + _GAP + _YEAR,
    _YEAR,
)
_ANY_YEAR = re.compile(r"(?<!\d)(?:1[89]|2[01])\d\d(?!\d)|[፩-፼]?፻")
_NEARBY = 40  # letters on either side of a year that can belong to its date
_HELP = "write it as 2023-09-16, 2023-09 or 2023, and add EC for the Ethiopian calendar: 2016-01-05 EC"


@dataclass(frozen=True, slots=True, order=True)
class EthiopianDate:
    """Twelve months of 30 days, then five days, or six in the year before one that four divides."""

    year: int
    month: int
    day: int

    def __post_init__(self) -> None:
        if not (1 <= self.month <= 13 and 1 <= self.day <= days_in_month(self.year, self.month)):
            raise InvalidError(f"the Ethiopian year {self.year} has no day {self.day} of month {self.month}")

    @classmethod
    def from_gregorian(cls, day: date) -> Self:
        year = (4 * (day.toordinal() - _EPOCH) + 1463) // 1461
        months, days = divmod(day.toordinal() - _new_year(year), 30)
        return cls(year, months + 1, days + 1)

    def to_gregorian(self) -> date:
        return date.fromordinal(_new_year(self.year) + 30 * (self.month - 1) + self.day - 1)


def days_in_month(year: int, month: int) -> int:
    return 30 if month < 13 else 5 + (year % 4 == 3)


def _new_year(year: int) -> int:
    return _EPOCH + 365 * (year - 1) + year // 4


def format_ethiopian(day: date, *, latin: bool = False) -> str:
    """መስከረም 5 ቀን 2016 ዓ.ም., or 5 Meskerem 2016 EC."""
    local = EthiopianDate.from_gregorian(day)
    if latin:
        return f"{local.day} {LATIN_MONTHS[local.month - 1]} {local.year} EC"
    return f"{MONTHS[local.month - 1]} {local.day} ቀን {local.year} ዓ.ም."


def find_date(text: str, *, today: date | None = None) -> date | None:
    """The first date in a text that names its day beyond doubt. 01/02/2016 does not."""
    for year in _ANY_YEAR.finditer(text):
        nearby = text[max(0, year.start() - _NEARBY) : year.end() + _NEARBY].lower()
        year_at = min(year.start(), _NEARBY)
        for match in (match for pattern in _compiled(_DAYS) for match in pattern.finditer(nearby)):
            if match.start("year") <= year_at < match.end("year"):
                try:
                    return _period(match, ethiopian=False, today=today)[0]
                except InvalidError:
                    continue
    return None


def parse_period(text: str, *, ethiopian: bool = False, today: date | None = None) -> tuple[date, date]:
    """The first and last day of a typed day, month or year.

    Its month's name or its era (EC, ዓ.ም., GC, እ.ኤ.አ.) tells the calendar; with neither, `ethiopian` does.
    """
    typed = "".join(part for part in text[: MAX_PERIOD_LETTERS + 1] if unicodedata.category(part) != "Cf")
    typed = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", typed)).strip().lower()
    for pattern in _compiled(_DAYS + _LONGER_PERIODS):
        if len(text) <= MAX_PERIOD_LETTERS and (match := pattern.fullmatch(typed)):
            return _period(match, ethiopian=ethiopian, today=today)
    raise InvalidError(f"{text[:MAX_PERIOD_LETTERS]!r} is not a date; {_HELP}")


@cache
def _compiled(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?:(?P<before>{_ERA})\s*በ?)?{core}(?:[\s,(]*(?P<after>{_ERA})\)?)?") for core in patterns]


def _period(match: re.Match[str], *, ethiopian: bool, today: date | None) -> tuple[date, date]:
    parts = match.groupdict()
    year, month, day = (_number(parts.get(name)) for name in ("year", "month", "day"))
    eras = [era for era in (parts["before"], parts["after"]) if era]
    gregorian_era = any(re.match(_GREGORIAN_ERA, era) for era in eras)  # "እ.ኤ.አ. 2023 ዓ.ም." is Gregorian
    if eras or not parts["year"].isdecimal():
        ethiopian = not gregorian_era
    if year is None or year not in YEARS:
        raise InvalidError(f"the year of {match[0]!r} is not between {YEARS[0]} and {YEARS[-1]}")
    # Whoever gives a year that the Ethiopian calendar has not nearly reached, and no era, means the Gregorian one.
    yet_to_come = not eras and year > EthiopianDate.from_gregorian(today or date.today()).year + 1
    ethiopian = ethiopian and not yet_to_come
    if name := parts.get("name"):
        ethiopian, month = _month(name)
        # Broadcasters abroad call January ጥር, and so on, with the Gregorian day and year.
        if ethiopian and month < 13 and (gregorian_era or yet_to_come):
            ethiopian, month = False, (month + 7) % 12 + 1
    elif day is not None and (either := _number(parts.get("either"))) is not None:
        day, month = _day_and_month(match[0], day, either, day_first=ethiopian)
    try:
        return _ethiopian_period(year, month, day) if ethiopian else _gregorian_period(year, month, day)
    except ValueError as error:
        raise InvalidError(f"the Gregorian calendar has no {match[0]!r}; {_HELP}") from error


def _day_and_month(written: str, first: int, second: int, *, day_first: bool) -> tuple[int, int]:
    if day_first or first == second or first > 12 or not first * second:
        return first, second
    if second > 12:
        return second, first
    raise InvalidError(f"{written!r} may begin with its day or its month; {_HELP}")


def _ethiopian_period(year: int, month: int | None, day: int | None) -> tuple[date, date]:
    first = EthiopianDate(year, 1 if month is None else month, 1 if day is None else day)
    last = EthiopianDate(year, month or 13, day or days_in_month(year, month or 13))
    return first.to_gregorian(), last.to_gregorian()


def _gregorian_period(year: int, month: int | None, day: int | None) -> tuple[date, date]:
    if month is None:
        return date(year, 1, 1), date(year, 12, 31)
    if day is None:
        return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(days=1)
    return date(year, month, day), date(year, month, day)


def _number(written: str | None) -> int | None:
    if written is None:
        return None
    return int(written) if written.isdecimal() else numeral_value(written)


def _month(name: str) -> tuple[bool, int]:
    """Whether the month is Ethiopian, and its number. Its name may follow a preposition: በጥር."""
    if found := _months().get(fold(name)) or _months().get(fold(re.sub("^[የበከለ]", "", name))):
        return found
    raise InvalidError(f"{name!r} is not a month; {_HELP}")


@cache
def _months() -> dict[str, tuple[bool, int]]:
    ethiopian = map(" ".join, zip(MONTHS, LATIN_MONTHS, _ALSO_ETHIOPIAN, strict=True))
    return {
        fold(name): (is_ethiopian, number)
        for is_ethiopian, months in ((True, ethiopian), (False, _GREGORIAN))
        for number, names in enumerate(months, 1)
        for name in names.split()
    }
