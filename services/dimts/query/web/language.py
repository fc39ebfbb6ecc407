"""The pages' wording, dates and lengths, in Amharic or English."""

import tomllib
from datetime import date
from pathlib import Path

from dimts.core.amharic.calendar import MONTHS, EthiopianDate, format_ethiopian
from dimts.core.domain.recording import Recording
from dimts.core.search import days


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.strings: dict[str, str] = tomllib.loads(
            (Path(__file__).with_name("strings") / f"{code}.toml").read_text(encoding="utf-8")
        )

    def __call__(self, key: str, **values: object) -> str:
        if values.get("count") == 1 and f"{key}_one" in self.strings:
            key += "_one"
        shown = {name: f"{value:,}" if isinstance(value, int) else value for name, value in values.items()}
        return self.strings[key].format(**shown)

    def title(self, recording: Recording) -> str:
        return recording.title or self("untitled")

    def ethiopian(self, day: date) -> str:
        return format_ethiopian(day, latin=self.code == "en")

    def gregorian(self, day: date) -> str:
        return f"{day.day} {self._gregorian_month(day)} {day.year}"

    def period(self, first: date, last: date) -> str:
        """A day, or a month or a year of whichever calendar it is one in."""
        local, span = EthiopianDate.from_gregorian(first), (last - first).days + 1
        if span == 1:
            return self.gregorian(first) if self.code == "en" else f"{MONTHS[local.month - 1]} {local.day}"
        if first.day == 1:
            return str(first.year) if span > 31 else f"{self._gregorian_month(first)} {first.year}"
        return str(local.year) if span > 31 else f"{MONTHS[local.month - 1]} {local.year}"

    def length(self, ms: int) -> str:
        if (seconds := round(ms / 1000)) < 60:
            return self("seconds", count=seconds)
        hours, minutes = divmod(round(seconds / 60), 60)
        return " ".join(self(unit, count=count) for unit, count in (("hours", hours), ("minutes", minutes)) if count)

    def _gregorian_month(self, day: date) -> str:
        return self("gregorian_months").split()[day.month - 1]


LANGUAGES = {code: Language(code) for code in ("am", "en")}


def day_of(instant: float) -> date:
    return date.fromordinal(days.day_of(instant))
