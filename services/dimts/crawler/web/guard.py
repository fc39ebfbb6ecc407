"""Keeps requests off private networks. The addresses that pass are the very ones that are connected to."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from aiohttp.abc import AbstractResolver, ResolveResult

from dimts.core.domain import urls
from dimts.core.domain.source import Source
from dimts.crawler.web.faults import SkippedError

_CARRY_IPV4 = (IPv6Network("64:ff9b::/96"), IPv6Network("::ffff:0:0/96"))


class Guard(AbstractResolver):
    def __init__(self, resolver: AbstractResolver) -> None:
        self._resolver = resolver
        self._named: set[tuple[str, int]] = set()
        self._networks: set[IPv4Network | IPv6Network] = set()

    def trust(self, sources: Iterable[Source]) -> None:
        """Open the hosts and ports that the operator named, and the networks that they allowed."""
        sites = [source for source in sources if not (source.is_local or source.imported)]
        self._named = {urls.endpoint(site.location) for site in sites}
        self._networks = {ip_network(one, strict=False) for site in sites for one in site.options.allowed_networks}

    def check_literal(self, name: str, port: int) -> None:
        """An address that is written in figures never reaches a resolver."""
        if (name, port) not in self._named and (address := literal(name)) and not self._allows(name, port, address):
            raise _refusal(name, port)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        answers = await self._resolver.resolve(host, port, family)
        if allowed := [answer for answer in answers if self._allows(host, port, ip_address(answer["host"]))]:
            return allowed
        raise _refusal(host, port)

    async def close(self) -> None:
        await self._resolver.close()

    def _allows(self, name: str, port: int, address: IPv4Address | IPv6Address) -> bool:
        return is_public(address) or (name, port) in self._named or any(address in one for one in self._networks)


def literal(name: str) -> IPv4Address | IPv6Address | None:
    return ip_address(name) if ":" in name or name.rpartition(".")[2].isdigit() else None


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRY_IPV4):
            return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if address.is_site_local or (address.sixtofour and not is_public(address.sixtofour)):
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


def _refusal(name: str, port: int) -> SkippedError:
    return SkippedError(f"{name} (port {port}) is on a private network; name it as a source, or use --allow-network")
