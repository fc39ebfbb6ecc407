"""Anyone may call, within a rate: a key's own, or else that of the caller's address."""

import asyncio

from dimts.core.domain.store import Store
from dimts.core.runtime.api.keys import valid_key
from dimts.core.runtime.api.methods import Caller
from dimts.core.runtime.api.refusals import unknown_key
from dimts.query.api.rates import Rates


class PublicGuard:
    def __init__(self, store: Store, rate_limit: int) -> None:
        """`rate_limit` is the requests a minute of each address that sends no key."""
        self._store = store
        self._rate_limit = rate_limit
        self._rates = Rates()

    async def admit(self, caller: Caller) -> None:
        if caller.key and (key := await asyncio.to_thread(valid_key, self._store, caller.key)):
            self._rates.charge(f"key {key.id}", key.rate_limit)
            return
        self._rates.charge(caller.address, self._rate_limit)
        if caller.key:
            raise unknown_key()
