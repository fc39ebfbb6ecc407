"""Prints what the operator's commands have to say. Text from the web never reaches a terminal as it came."""

import sys
from datetime import datetime

import msgspec

from dimts.core.admin.status import Account, Group, Overview
from dimts.core.domain.record import Stage
from dimts.core.domain.text import printable


def say(text: str) -> None:
    print(printable(text))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def complain(text: str) -> None:
    note(f"dimts: {text}")


def print_json(value: object) -> None:
    print(msgspec.json.encode(value).decode())


def print_overview(overview: Overview, *, new: int | None = None) -> None:
    news = f", {new:,} of them new" if new is not None and new != overview.searchable else ""
    say(f"Kept {counted(overview.searchable, 'recording')} ({duration(3600 * overview.hours)}){news}.")
    if overview.documents_read > 1:
        say(f"Read {overview.documents_read:,} pages, feeds and folders.")
    if overview.duplicates:
        say(f"Found {counted(overview.duplicates, 'copy', 'copies')} of audio that is there already.")
    if overview.removed:
        say(f"Removed: {overview.removed:,}.")
    if backlog := overview.backlog:
        stages = backlog.recordings
        say(
            f"Waiting: {backlog.pages:,} to read, {backlog.files:,} to fetch, {stages[Stage.DETECT]:,} to judge, "
            f"{stages[Stage.TRANSCRIBE]:,} to transcribe, {stages[Stage.INDEX]:,} to index."
        )
    _print_group("Refused", overview.refused, "`dimts accept ADDRESS` keeps one all the same")
    _print_group("Skipped", overview.skipped)
    _print_group("Failed", overview.failed, "`dimts retry` tries again")
    _print_group("Postponed", overview.postponed, "the same `dimts add`, or `dimts run`, carries on with them")
    if overview.platform_links:
        links = counted(overview.platform_links, "link")
        say(f"Skipped {links} to video platforms. To take them, install dimts[video] and add --video-platforms.")


def print_account(account: Account) -> None:
    say(f"{account.location}: {account.state}{f': {account.reason}' if account.reason else ''}")
    if account.title:
        say(f"  recording {account.recording_id}, {account.title}")
    if account.checked_at:
        say(f"  last looked at {moment(account.checked_at)}")
    if account.next_visit_at:
        say(f"  next visit {moment(account.next_visit_at)}")


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return counted(round(seconds), "second")
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:,.1f} hours"


def moment(instant: float) -> str:
    return datetime.fromtimestamp(instant).strftime("%Y-%m-%d %H:%M")


def _print_group(heading: str, group: Group, advice: str = "") -> None:
    if not group.count:
        return
    say(f"{heading} {group.count:,}{f' ({advice})' if advice else ''}:")
    for account in group.examples:
        say(f"  {account.location}: {account.reason}")
    if rest := group.count - len(group.examples):
        say(f"  and {rest:,} more; `dimts status --all` lists them")
