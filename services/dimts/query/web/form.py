"""A search as it stands in an address, and the request that it makes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from datetime import date
from typing import Self

from dimts.core.amharic.calendar import parse_period
from dimts.core.domain.errors import InvalidError
from dimts.core.search.days import start_of
from dimts.query.search.values import MAX_QUERY_LETTERS, MAX_QUERY_WORDS, Order, QueryTooLongError, SearchRequest
from dimts.query.web.addresses import address
from dimts.query.web.language import Language

_MINUTE_MS = 60_000
_ORDERS = {"": Order.RELEVANCE, "newest": Order.NEWEST, "oldest": Order.OLDEST}
_LENGTHS = {
    "": (None, None),
    "short": (None, 5 * _MINUTE_MS),
    "medium": (5 * _MINUTE_MS, 30 * _MINUTE_MS),
    "long": (30 * _MINUTE_MS, None),
}
_CALENDARS = ("ethiopian", "gregorian")


class DateError(InvalidError):
    def __init__(self, text: str) -> None:
        super().__init__(f"{text} is not a date")
        self.text = text


@dataclass(frozen=True, slots=True)
class SearchForm:
    """Each field is a parameter, as it was typed. An empty one is the default, and is left out of addresses."""

    q: str = ""
    source: str = ""
    order: str = ""
    length: str = ""
    since: str = ""
    until: str = ""
    calendar: str = ""  # of dates that do not name their own
    exact: str = ""
    more: str = ""
    sounds: str = ""  # of a spoken search
    page: str = ""

    @classmethod
    def read(cls, parameters: Mapping[str, str]) -> Self:
        form = cls(**{field.name: parameters.get(field.name, "").strip() for field in fields(cls)})
        return replace(
            form,
            order=form.order if form.order in _ORDERS else "",
            length=form.length if form.length in _LENGTHS else "",
            calendar=form.calendar if form.calendar in _CALENDARS and (form.since or form.until) else "",
            exact="1" if form.exact == "1" else "",
            more="1" if form.more == "1" else "",
        )

    @property
    def filters(self) -> int:
        """How many are set."""
        return sum(map(bool, (self.source, self.order, self.length, self.since or self.until, self.exact)))

    @property
    def within(self) -> dict[str, str]:
        """The parameters that find the same matches on a recording's page."""
        return {"q": self.q, "exact": self.exact, "more": self.more, "sounds": self.sounds}

    def address(self, path: str = "/", /, **changes: str) -> str:
        return address(path, **{**asdict(self), "page": "", **changes})

    def request(self) -> SearchRequest:
        shortest, longest = _LENGTHS[self.length]
        return SearchRequest(
            query=self.q,
            sounds=self.sounds,
            page_token=self.page,
            order=_ORDERS[self.order],
            exact=bool(self.exact),
            more_matches=bool(self.more),
            source_ids=(self.source,) if self.source else (),
            published_from=start_of(self._period(self.since)[0].toordinal()) if self.since else None,
            published_before=start_of(self._period(self.until)[1].toordinal() + 1) if self.until else None,
            min_duration_ms=shortest,
            max_duration_ms=longest,
        )

    def _period(self, text: str) -> tuple[date, date]:
        try:
            return parse_period(text, ethiopian=self.calendar == "ethiopian")
        except InvalidError as error:
            raise DateError(text) from error


def objection(error: Exception, language: Language) -> str:
    """What is wrong with a search, in the visitor's language. Other errors' messages are not for the public."""
    if isinstance(error, DateError):
        return language("bad_date", text=error.text[:40])
    if isinstance(error, QueryTooLongError):
        return language("too_long", words=MAX_QUERY_WORDS, letters=MAX_QUERY_LETTERS)
    return ""
