"""A search as a podcast feed, and as a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from email.utils import formatdate

from starlette.responses import Response

from dimts.core.domain.text import clock
from dimts.query.search.values import MAX_PAGE_SIZE, Order, Result
from dimts.query.web.addresses import publisher_url, recording_path
from dimts.query.web.form import SearchForm
from dimts.query.web.language import day_of
from dimts.query.web.visit import Visit

MAX_SPREADSHEET_RECORDINGS = 500
_MATCHES_LISTED = 100  # of one recording; a column says how many it has in all
_FEED_ITEMS = 30
_COLUMNS = (
    *("column_title", "source", "column_date", "column_ethiopian_date", "column_matches", "column_time"),
    *("column_before", "column_match", "column_after", "column_kind", "column_confidence"),
    *("column_link", "publisher", "column_note"),
)


def feed(visit: Visit) -> Response:
    form = SearchForm.read(visit.parameters)
    request = replace(form.request(), order=Order.LAST_ADDED, page_size=_FEED_ITEMS, page_token="")
    reply = visit.site.searcher.search(request)
    # A subscriber asked to hear of these words, not of recordings that have some of them.
    results = () if reply.partial else reply.results
    text = visit.render("feed.xml", form=form, results=results, formatdate=formatdate)
    return visit.answer(text, "application/rss+xml; charset=utf-8")


def spreadsheet(visit: Visit) -> Response:
    form = SearchForm.read(visit.parameters)
    request = replace(form.request(), page_size=MAX_PAGE_SIZE, page_token="", max_matches=_MATCHES_LISTED)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(map(visit.language, _COLUMNS))
    for _ in range(MAX_SPREADSHEET_RECORDINGS // MAX_PAGE_SIZE):
        reply = visit.site.searcher.search(request)
        writer.writerows(map(as_text, row) for result in reply.results for row in _rows(visit, result, reply.partial))
        if not reply.next_page_token:
            break
        request = replace(request, page_token=reply.next_page_token)
    return visit.download(text.getvalue(), "text/csv", form.q, "csv")


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _rows(visit: Visit, result: Result, partial: bool) -> Iterator[list[str]]:
    recording, language = result.recording, visit.language
    dates = ["", ""]
    if recording.published_at is not None:
        dates = [(day := day_of(recording.published_at)).isoformat(), language.ethiopian(day)]
    about = [language.title(recording), recording.source_name, *dates, str(len(result.match_starts_ms))]
    caveats = [name for name, holds in (("partial", partial), ("far-apart", result.far_apart)) if holds]
    ending = [publisher_url(recording), language("footer")]
    for match in result.matches:
        found = [clock(match.start_ms, with_hours=True), match.before, match.text, match.after]
        judged = [" ".join([match.kind, *caveats]), f"{match.confidence:.0%}"]
        yield [*about, *found, *judged, visit.absolute(recording_path(recording, match.start_ms)), *ending]
    if not result.matches:
        yield [*about, "", "", "", "", "title", "", visit.absolute(recording_path(recording)), *ending]
