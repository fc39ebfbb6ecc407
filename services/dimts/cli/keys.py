"""`dimts keys`."""

import sys
from datetime import UTC, datetime
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from dimts.cli.options import Json
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.core.domain.errors import InvalidError


def keys(
    action: Literal["list", "create", "revoke"] = "list",
    name: str = "",
    /,
    *,
    operator: bool = False,
    per_minute: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 6000,
    json: Json = False,
    place: Place = DEFAULT_PLACE,
    server: Annotated[str, Parameter(show=False)] = "",
) -> None:
    """List, create and revoke API keys. A running server obeys at once.

    Parameters
    ----------
    name:
        For create, whose key it is. For revoke, the key's id.
    operator:
        Create a key for the operator's API, in place of a partner's.
    per_minute:
        The new key's own rate limit. 0 is no limit.
    """
    import msgspec

    from dimts.core.runtime.api.keys import Role, create_key, list_keys, revoke_key

    if server:
        raise InvalidError(
            "keys are managed only on the server itself: run this there, without --server or DIMTS_SERVER"
        )
    if action != "list" and not name:
        raise InvalidError(f"say which key: dimts keys {action} {'NAME' if action == 'create' else 'ID'}")
    secret = ""
    with place.open(existing=bool(place.data) and action != "create") as backends:
        store = backends.store
        if action == "create":
            key, secret = create_key(store, name, Role.OPERATOR if operator else Role.PARTNER, per_minute)
            shown = [key]
        else:
            shown = [revoke_key(store, name)] if action == "revoke" else list_keys(store)
    for key in shown:
        row = {
            "id": key.id,
            "role": key.role,
            "per_minute": key.rate_limit,
            "created": _day(key.created_at),
            "revoked": _day(key.revoked_at),
            "name": key.name,
        }
        if json:
            print(msgspec.json.encode(row | ({"key": secret} if secret else {})).decode())
        elif secret:
            print(f"Created the {key.role} key {key.id} for {key.name}. It is shown only this once:", file=sys.stderr)
            print(secret)
        else:
            state = f"revoked {row['revoked']}" if key.revoked_at else f"created {row['created']}"
            rate = f"{key.rate_limit} a minute" if key.rate_limit else "no limit"
            print(f"{key.id}  {key.role:<8}  {rate:>14}  {state}  {key.name}")
    if not shown:
        print("There are no keys. `dimts keys create NAME` makes one.", file=sys.stderr)


def _day(instant: float | None) -> str:
    return datetime.fromtimestamp(instant, UTC).date().isoformat() if instant else ""
