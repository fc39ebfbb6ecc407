"""The home page, results, suggestions while typing, and mentions over time."""

from dataclasses import replace

import msgspec
from starlette.responses import Response

from dimts.core.domain.recording import State
from dimts.query.search.values import PageTokenError, QueryTooLongError, SearchReply
from dimts.query.web.drawing import chart
from dimts.query.web.exports import MAX_SPREADSHEET_RECORDINGS
from dimts.query.web.form import DateError, SearchForm, objection
from dimts.query.web.visit import Visit

_NEWEST = 6
_EXAMPLES = 4
_MATCHES_SHOWN = 3
_COMPLETIONS = 6
_LONGEST_COMPLETED = 200


def search(visit: Visit) -> Response:
    form = SearchForm.read(visit.parameters)
    return _results(visit, form) if form.q else _home(visit, form)


def suggest(visit: Visit) -> Response:
    typed = visit.parameters.get("q", "")
    reading, completions = "", []
    if typed.strip() and len(typed) <= _LONGEST_COMPLETED:
        reading = visit.site.searcher.reading(typed)
        completions = visit.site.searcher.complete(typed, _COMPLETIONS)
    reply = {"reading": reading, "completions": completions}
    return visit.answer(msgspec.json.encode(reply), "application/json")


def mentions(visit: Visit) -> Response:
    form = SearchForm.read(visit.parameters)
    if not form.q:
        return _home(visit, form)
    periods = visit.site.searcher.mentions(form.request(), ethiopian=visit.language.code == "am")
    return visit.page("mentions.html", form=form, chart=chart(periods))


def _home(visit: Visit, form: SearchForm) -> Response:
    site, table = visit.site, visit.site.store.recordings
    newest = table.scan({"state": State.SEARCHABLE}, order_by="searchable_at", descending=True, limit=_NEWEST)
    if not newest:
        states = table.count({"dead": False}, by="state")
        return visit.page("empty.html", waiting=int(states.get(State.FOUND, 0) + states.get(State.TRANSCRIBED, 0)))
    examples = site.keywords(newest[0])[:_EXAMPLES]
    return visit.page("home.html", form=form, newest=newest, sources=site.coverage.sources(), examples=examples)


def _results(visit: Visit, form: SearchForm, notice: str = "") -> Response:
    reply, status = SearchReply(), 200
    try:
        reply = visit.site.searcher.search(replace(form.request(), max_matches=_MATCHES_SHOWN))
    except PageTokenError:
        return _results(visit, replace(form, page=""), visit.language("stale_page"))
    except (QueryTooLongError, DateError) as error:
        notice, status = objection(error, visit.language), 400
    return visit.page(
        "results.html",
        status=status,
        form=form,
        reply=reply,
        notice=notice,
        sources=visit.site.coverage.sources(),
        spreadsheet_limit=MAX_SPREADSHEET_RECORDINGS,
    )
