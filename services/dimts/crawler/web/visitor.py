"""Visits one address: fetches it, sees what it is, and says what came of it."""

import asyncio
import errno
import logging
import time
from tempfile import SpooledTemporaryFile
from typing import IO

from msgspec.structs import replace

from dimts.core.admin.lookup import followed
from dimts.core.admin.sources import change_source
from dimts.core.admin.status import is_postponed
from dimts.core.audio.sniff import why_not_media
from dimts.core.domain import keys, urls
from dimts.core.domain.address import NEVER, Address, Lane, Outcome, Role
from dimts.core.domain.errors import OutageError, PermanentError, TransientError
from dimts.core.domain.host import Host
from dimts.core.domain.source import Source
from dimts.core.speech import captions
from dimts.crawler.intake import take_download
from dimts.crawler.reading.document import GZIP, may_be_document
from dimts.crawler.reading.language import amharic_share
from dimts.crawler.reading.links import Document, Link, link_to, role_of
from dimts.crawler.reading.lists import LIVE
from dimts.crawler.reading.page import NOINDEX
from dimts.crawler.web import schedule
from dimts.crawler.web.access import Access, DisallowedError, PostponedError
from dimts.crawler.web.client import Reply
from dimts.crawler.web.download import Download, is_live
from dimts.crawler.web.faults import SkippedError, StrainError
from dimts.crawler.web.ledger import Visit
from dimts.crawler.web.platforms import fetch_platform
from dimts.crawler.web.reader import Body
from dimts.crawler.web.selection import NO_PLATFORMS, Found, Selector
from dimts.crawler.web.shared import Web

log = logging.getLogger(__name__)

_LARGE_BYTES = 200_000  # a larger document waits on disk, and is read in a thread
_MANY_LINKS = 500
_MAX_BREAKS = 20
_MAX_WAITS = 10
_INHERITED = ("source_id", "lead", "named", "accepted_id", "guessed", "suspect", "urgent", "depth", "page_number")


class Visitor:
    def __init__(self, web: Web, access: Access, selector: Selector) -> None:
        self._web = web
        self._store = web.store
        self._limits = web.limits
        self._access = access
        self._selector = selector

    async def visit(self, address: Address, source: Source) -> Visit:
        """Raises only what concerns the whole host, or us: `PostponedError` and `OutageError`."""
        address = replace(address, checked_at=time.time())
        try:
            visit = await self._visit(address, source)
        except (PostponedError, OutageError):
            raise
        except DisallowedError as error:
            visit = Visit(_skipped(address, error, until=time.time() + 7 * schedule.DAY))
        except SkippedError as error:
            visit = Visit(_skipped(address, error))
        except PermanentError as error:
            visit = Visit(schedule.after_failing(address, str(error), may_mend=False))
        except TransientError as error:
            visit = Visit(self._to_try_again(address, error))
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            log.exception("visiting %s failed", urls.public(address.url))
            visit = Visit(address.resting(Outcome.FAILED, f"unexpected {type(error).__name__}: {error}"))
        return visit

    async def _visit(self, address: Address, source: Source) -> Visit:
        if reason := self._selector.refusal(address, source):
            return Visit(address.resting(Outcome.IGNORED, reason))
        if address.role is Role.AUDIO and await asyncio.to_thread(self._must_wait, address):
            return Visit(replace(address, due=time.time() + self._limits.first_retry_seconds))
        with Download(self._store.scratch, self._limits, self._web.gate) as download:
            if address.role is Role.PLATFORM or (address.named and role_of(address.url) is Role.PLATFORM):
                return await self._from_platform(address, source, download)
            if address.parts:
                for part in address.parts:
                    await self._receive(part, download)
                return await self._taken(address, source, download)
            with SpooledTemporaryFile(_LARGE_BYTES, dir=str(self._store.scratch)) as body:
                return await self._fetch(address, source, download, body)

    async def _fetch(self, address: Address, source: Source, download: Download, body: IO[bytes]) -> Visit:
        is_audio = False
        try:
            async with self._access.get(address.url, _conditions(address)) as reply:
                if target := reply.redirect():
                    return self._redirected(address, target)
                if reply.status == 304 and (address.etag or address.last_modified):
                    return _unchanged(address)
                reply.raise_for_status()
                address = replace(address, etag=reply.header("ETag"), last_modified=reply.header("Last-Modified"))
                if is_audio := await self._is_audio(address, reply):
                    await download.receive(reply)
                else:
                    await reply.copy_to(body, self._limits.document_bytes)
        except TransientError as error:
            if isinstance(error, OutageError) or not download.resume_headers():
                raise
            await self._receive(address.url, download)
        if is_audio:
            return await self._taken(address, source, download)
        if address.role is Role.CAPTIONS:
            return await asyncio.to_thread(self._keep_captions, address, _contents(body))
        return await self._take_document(address, source, reply, body)

    async def _take_document(self, address: Address, source: Source, reply: Reply, file: IO[bytes]) -> Visit:
        def body() -> Body:
            return Body(_contents(file), reply.url, reply.charset, reply.wishes)

        if file.tell() <= _LARGE_BYTES and not (small := body()).data.startswith(GZIP):
            return await self._read(address, source, await self._web.reader.read(small))
        async with self._web.ledger.room_for_large:
            visit = await self._read(address, source, await self._web.reader.read_large(body()))
            if len(visit.found) > _MANY_LINKS:
                await self._web.ledger.save([visit])
        return visit

    async def _is_audio(self, address: Address, reply: Reply) -> bool:
        """Otherwise it is a document. Anything else is dropped here, after its first bytes."""
        if is_live(reply):
            raise SkippedError(LIVE)
        head = await reply.head()
        if address.role is Role.CAPTIONS:
            return False
        if not (reason := why_not_media(head)):
            if "noindex" in reply.wishes:
                raise SkippedError(NOINDEX)
            return True
        role = (address.named and address.role is Role.PAGE and role_of(address.url)) or address.role
        if may_be_document(head, reply.header("Content-Type"), address.url, role):
            return False
        is_missed = address.role is Role.AUDIO or address.named or address.hub
        raise PermanentError(reason) if is_missed else _UselessError(reason)

    async def _receive(self, url: str, download: Download) -> None:
        """A segment, or the rest of a body. Only breaks that bring nothing count as attempts."""
        failures = 0
        for _ in range(_MAX_BREAKS):
            size = download.size
            try:
                async with self._access.get(url, {"Accept-Encoding": "identity", **download.resume_headers()}) as reply:
                    if not (target := reply.redirect()):
                        reply.raise_for_status()
                        return await download.receive(reply)
                if urls.host_of(target) != urls.host_of(url):
                    raise PermanentError("a part of it redirects to another host")
                url = target
            except TransientError as error:
                failures += download.size <= size
                if isinstance(error, OutageError) or failures >= self._limits.attempts:
                    raise
        raise TransientError(f"the transfer broke off {_MAX_BREAKS} times")

    async def _taken(self, address: Address, source: Source, download: Download) -> Visit:
        taken = await asyncio.to_thread(take_download, self._store, address, source, download.path)
        return Visit(taken if taken.outcome == Outcome.SKIPPED else _with_audio(taken))

    async def _from_platform(self, address: Address, source: Source, download: Download) -> Visit:
        if not source.options.video_platforms:
            return Visit(address.resting(Outcome.NEEDS_PLATFORMS, NO_PLATFORMS))
        async with self._access.pace:
            found = await fetch_platform(address.url, download.path, self._limits, self._access.pace.least_seconds)
        if isinstance(found, Document):
            return Visit(address, True, self._selector.select(address, source, found))
        return await self._taken(replace(address, lead=address.lead.joined(found)), source, download)

    async def _read(self, address: Address, source: Source, document: Document) -> Visit:
        if document.refusal and not document.links:
            is_for_good = document.role is Role.AUDIO
            until = NEVER if is_for_good else time.time() + 7 * schedule.DAY
            return Visit(address.forgotten().resting(Outcome.SKIPPED, document.refusal, until=until))
        if document.links and document.links[0].parts:
            return self._to_segments(address, document.links[0])
        if address.named:
            source = await asyncio.to_thread(self._learn_from_seed, address, source, document)
            if document.role is Role.PAGE:
                document.links += await self._sitemaps(address.url)
        if document.role is not Role.PAGE:
            address = replace(address, role=document.role)
        found = self._selector.select(address, source, document)
        audio_ids = tuple(one.address.id for one in found if one.address.role is Role.AUDIO)
        is_page = document.role is Role.PAGE
        cited = [link.id for link in document.links if link.role is Role.PAGE and link.id != address.id]
        text = "\n".join([urls.public(address.url), *document.blocks, ""]).encode() if document.blocks else b""
        after = replace(address, audio_ids=audio_ids[:100] if is_page else ())
        if document.role is Role.AUDIO and not address.named:
            return Visit(after.resting(Outcome.READ), False, found)
        return Visit(after, True, found, cited if is_page and address.outcome != Outcome.READ else [], text)

    def _learn_from_seed(self, seed: Address, source: Source, document: Document) -> Source:
        """Its name, and where its links may lead: under the address that was typed and the one where that ended."""
        scope_of = {Role.PAGE: urls.scope_of, Role.SITEMAP: urls.site_of}.get(document.role)
        scopes = tuple(dict.fromkeys(map(scope_of, (source.location, seed.url)))) if scope_of else ()
        name = document.title or source.name
        if (scopes, name) == (source.scopes, source.name):
            return source
        return change_source(self._store, source.id, lambda now: replace(now, scopes=scopes, name=name))

    async def _sitemaps(self, url: str) -> list[Link]:
        listed = (await self._access.rules(url)).sitemaps
        links = (link_to(reference, url, Role.SITEMAP) for reference in listed or ["/sitemap.xml"])
        return [replace(link, guessed=not listed) for link in links if link]

    def _redirected(self, address: Address, url: str) -> Visit:
        """The target is an address of its own, so that its host's rules, gap and lease apply to it."""
        if url in (*address.via, address.url):
            raise PermanentError("it redirects in a loop")
        if len(address.via) >= self._limits.redirects:
            raise PermanentError(f"it redirects more than {self._limits.redirects} times")
        if urls.address_id(url) in (address.id, urls.address_id(address.url)):  # to https, or with a signature
            return Visit(replace(address, url=url, via=(*address.via, address.url), lane=Lane.PAGES, due=0))
        is_platform = role_of(url) is Role.PLATFORM and address.role is not Role.PAGE
        return self._handed_on(address, url, urls.address_id(url), Role.PLATFORM if is_platform else address.role)

    def _to_segments(self, playlist: Address, link: Link) -> Visit:
        if len(set(map(urls.host_of, link.parts))) > 1:
            raise SkippedError("the stream's segments lie on several hosts")
        return self._handed_on(
            playlist, link.url, urls.address_id(f"{link.url}?hls={playlist.id}"), link.role, link.parts
        )

    def _handed_on(self, address: Address, url: str, target_id: str, role: Role, parts: tuple[str, ...] = ()) -> Visit:
        target = Address(
            id=target_id,
            url=url,
            host=urls.host_of(url),
            role=role,
            parts=parts,
            origin_id=address.origin_id or address.id,
            via=(*address.via, address.url),
            **{name: getattr(address, name) for name in _INHERITED},
        )
        until = time.time() + schedule.DAY if address.named else NEVER
        return Visit(
            replace(address.resting(Outcome.REDIRECTED, until=until), target_id=target_id), False, [Found(target)]
        )

    def _keep_captions(self, address: Address, body: bytes) -> Visit:
        """Subtitles in another language are a translation, and would get the audio refused."""
        if amharic_share(" ".join(word.text for word in captions.read_captions(body))) < 0.5:
            return Visit(address.resting(Outcome.IGNORED, "the transcript is not in Amharic"))
        self._store.blobs.write(keys.captions(address.origin_id or address.id), body)
        return Visit(address.resting(Outcome.READ))

    def _must_wait(self, audio: Address) -> bool:
        """For its transcript, which decides how it is treated, or for room on the disk."""
        url = audio.lead.captions_url
        chain = followed(self._store, self._store.find(Address, urls.address_id(url))) if url else []
        host = self._store.find(Host, chain[-1].host) if chain and chain[-1].outcome == Outcome.NEW else None
        is_coming = bool(host and not is_postponed(host) and chain[-1].source_id == audio.source_id)
        return audio.lane != Lane.RESTING and (is_coming or self._web.gate.disk_is_low())

    def _to_try_again(self, address: Address, error: TransientError) -> Address:
        attempts = address.attempts + 1
        was_asked_to_wait = isinstance(error, StrainError) and error.retry_after_seconds
        if attempts >= (_MAX_WAITS if was_asked_to_wait else self._limits.attempts):
            return schedule.after_failing(address, str(error), may_mend=True)
        due = time.time() + self._limits.first_retry_seconds * 2 ** min(address.attempts, 3)
        return replace(address.waiting(due), attempts=attempts, reason=str(error))


class _UselessError(SkippedError):
    pass


def _contents(body: IO[bytes]) -> bytes:
    body.seek(0)
    return body.read()


def _unchanged(address: Address) -> Visit:
    return Visit(_with_audio(address)) if address.recording_id else Visit(address, was_read=True)


def _skipped(address: Address, error: SkippedError, until: float = NEVER) -> Address:
    if isinstance(error, _UselessError) or (address.guessed and address.role is not Role.AUDIO):
        return address.resting(Outcome.IGNORED, str(error))
    return address.resting(Outcome.SKIPPED, str(error), until=until)


def _with_audio(address: Address) -> Address:
    """Audio that the operator named may be replaced, as `latest.mp3` is, and is looked at again if that is free."""
    is_watched = address.named and bool(address.etag or address.last_modified)
    outcome = (address.outcome, address.reason) if address.outcome == Outcome.DUPLICATE else (Outcome.RECORDED, "")
    return address.resting(*outcome, until=time.time() + schedule.HOUR if is_watched else NEVER)


def _conditions(address: Address) -> dict[str, str]:
    headers = {"If-None-Match": address.etag, "If-Modified-Since": address.last_modified}
    if address.role is Role.AUDIO:
        headers["Accept-Encoding"] = "identity"
    return {name: value for name, value in headers.items() if value}
