"""`dimts status`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from dimts.cli.options import Json
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.remote import HERE, Remote, operating


def status(
    name: str = "",
    /,
    *,
    everything: Annotated[bool, Parameter(name="--all")] = False,
    json: Json = False,
    place: Place = DEFAULT_PLACE,
    remote: Remote = HERE,
) -> None:
    """Say what is where and why: in the whole collection, or for one source, address, file or recording.

    Parameters
    ----------
    name:
        An address, a path or a recording's id.
    everything:
        List all that was refused, skipped or failed, not just the first 20 of each.
    """
    from dimts.cli.accounts import print_account, print_json, print_overview
    from dimts.core.admin.report import report

    with operating(place, remote) as admin:
        found = admin(report, name, sys.maxsize if everything else 20)
    if json:
        print_json(found)
        return
    for account in found.accounts:
        print_account(account)
    if found.overview:
        print_overview(found.overview)
