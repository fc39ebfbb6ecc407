"""Decides whose request it is."""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from dimts.core.domain.errors import InvalidError


class Proxies:
    """The proxies whose X-Forwarded headers are believed."""

    def __init__(self, networks: Sequence[str] = ()) -> None:
        try:
            self._networks = [ip_network(network.strip(), strict=False) for network in networks]
        except ValueError as error:
            raise InvalidError(f"a trusted proxy is an address or a network such as 10.0.0.0/8: {error}") from error

    def __bool__(self) -> bool:
        return bool(self._networks)

    def trusts(self, peer: str) -> bool:
        address = _parsed(peer) if self._networks else None
        return address is not None and any(address in network for network in self._networks)

    def client(self, peer: str, forwarded_for: Sequence[str]) -> str:
        """Each proxy appends the address that it saw, so only the end of the list can be believed."""
        hops = [hop.strip() for header in forwarded_for for hop in header.split(",")]
        while hops and self.trusts(peer) and _parsed(hops[-1]):
            peer = hops.pop()
        address = _parsed(peer)
        if isinstance(address, IPv6Address):  # one subscriber has a whole /64
            return str(ip_network((int(address), 64), strict=False)) if int(address) >> 64 else str(address)
        return str(address or peer)


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    """With or without a port."""
    for host in (text, text.rpartition(":")[0]):
        with suppress(ValueError):
            address = ip_address(host.strip("[]"))
            return getattr(address, "ipv4_mapped", None) or address
    return None
