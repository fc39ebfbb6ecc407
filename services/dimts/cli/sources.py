"""`dimts sources`."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Literal

from dimts.cli.add import DEFAULT_FLAGS, AddFlags
from dimts.cli.options import Json
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.remote import HERE, Remote, operating
from dimts.core.domain.errors import InvalidError

if TYPE_CHECKING:
    from dimts.core.admin.sources import SourceSummary


def sources(
    action: Literal["list", "add", "pause", "resume", "remove"] = "list",
    /,
    *source: str,
    flags: AddFlags = DEFAULT_FLAGS,
    json: Json = False,
    place: Place = DEFAULT_PLACE,
    remote: Remote = HERE,
) -> int:
    """List, add, pause, resume or remove sources. A running `dimts run` obeys within seconds.

    Adding only queues a source. Removing one keeps its recordings: `dimts remove` takes those out too.

    Parameters
    ----------
    source:
        Addresses or paths, as they were added, or ids.
    """
    from dimts.cli.accounts import note, print_json, say
    from dimts.core.admin.sources import forget_source, list_sources, pause_source
    from dimts.core.domain.urls import public

    if (action == "list") == bool(source):
        raise InvalidError(f"write it like: dimts sources {action}{' SOURCE' * (action != 'list')}")
    if action == "add" and remote.server:
        from dimts.cli.sending import send_sources

        return send_sources(remote, list(source), flags.options())
    with operating(place, remote, adding=action == "add") as admin:
        if action == "add" and admin.backends:
            from dimts.cli.adding import Job

            job = Job(admin.backends)
            for location in job.checked(list(source), flags.options()):
                if job.add(location, flags.options()):
                    who = "the cluster" if admin.backends.is_cluster else "`dimts run`"
                    note(f"Added {public(location)}; {who} works on it.")
            return job.exit_status
        for name in source:
            if action == "remove":
                note(f"Removed {public(admin(forget_source, name).location)}; its recordings stay searchable.")
            else:
                note(f"{action.capitalize()}d {public(admin(pause_source, name, action == 'pause').location)}.")
        summaries = admin(list_sources) if action == "list" else []
    for summary in summaries:
        if json:
            print_json(summary)
        else:
            say(public(summary.source.location))
            say(f"  {_facts(summary)}")
    if action == "list" and not summaries:
        note("There are no sources. `dimts add SOURCE` adds one.")
    return 0


def _facts(summary: "SourceSummary") -> str:
    from dimts.cli.accounts import counted, moment

    facts = [summary.source.name, counted(summary.recordings, "recording"), f"{summary.hours:,.1f} hours"]
    if summary.first_published_at is not None and summary.last_published_at is not None:
        facts.append(f"published {_day(summary.first_published_at)} to {_day(summary.last_published_at)}")
    if summary.last_find_at:
        facts.append(f"last find {moment(summary.last_find_at)}")
    if summary.waiting:
        facts.append(f"{summary.waiting:,} waiting")
    return ", ".join([*facts, *["paused"] * summary.source.paused, *["offline"] * summary.source.offline])


def _day(instant: float) -> str:
    """Windows has no timestamps before 1970, and archives do."""
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=instant)).date().isoformat()
