"""`dimts service NAME`. Each service imports only what it needs, so that its image can leave the rest out."""

import logging
import os
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Group, Parameter, validators

from dimts.cli.options import Engine, LogFormat, LogLevel, Model, Port, chosen
from dimts.cli.place import NO_CLUSTER, ClusterFlags, keep_caches_in
from dimts.cli.serve import DEFAULT_GRPC_PORT, DEFAULT_OPERATOR_PORT, QueryFlags, warn_of_bare_keys
from dimts.core.domain.errors import DimtsError, InvalidError
from dimts.core.runtime.cores import available_cores

if TYPE_CHECKING:
    from dimts.core.backends.opened import Backends
    from dimts.core.runtime.service import Running

log = logging.getLogger(__name__)

service = App(name="service", help="Run one of a cluster's five services.")

DEFAULT_ASR_PORT = 50053
_CONNECTION_SECONDS = 60  # a caller looks our name up again when it reconnects, and so finds new replicas

_Seconds = Annotated[float, Parameter(validator=validators.Number(gte=0, lte=86400))]
_AsrKey = Annotated[str, Parameter(help="A secret that query must show to asr. Prefer the variable.")]


@Parameter(name="*", group=Group("Every service", sort_key=8))
@dataclass(frozen=True, kw_only=True)
class ServiceFlags:
    ops_host: str = "127.0.0.1"
    """The address for /livez, /readyz and /metrics."""
    ops_port: Port = 9090
    """Their port."""
    threads: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None
    """For heavy work. Default: one a core, within a container's CPU limit."""
    grace_seconds: _Seconds = 25
    """After SIGTERM, how long jobs in hand may go on before they are handed back."""
    drain_seconds: _Seconds = 0
    """After SIGTERM, how long to go on serving while unready, for a balancer to notice."""
    log_format: LogFormat = "json"
    log_level: LogLevel = "info"

    @property
    def thread_count(self) -> int:
        return self.threads or available_cores()


_DEFAULTS = ServiceFlags()
_QUERY_DEFAULTS = QueryFlags()


@service.command(sort_key=1)
def crawler(
    *,
    operator_host: str = "127.0.0.1",
    operator_port: Port = DEFAULT_OPERATOR_PORT,
    tls_certificate: Path | None = None,
    tls_key: Path | None = None,
    flags: ServiceFlags = _DEFAULTS,
    cluster: ClusterFlags = NO_CLUSTER,
) -> int:
    """Find and download audio, serve the operator's API, and count the collection for /metrics.

    Parameters
    ----------
    operator_host:
        The address on which the operator's API listens.
    operator_port:
        Its port.
    tls_certificate:
        A PEM certificate chain for it.
    tls_key:
        Its PEM private key.
    """
    from dimts.core.runtime.api.grpc_server import GrpcOptions, serving_grpc
    from dimts.core.runtime.api.tls import Tls
    from dimts.core.runtime.monitoring.census import Census

    tls = Tls.checked(tls_certificate, tls_key)

    async def start(backends: "Backends", running: "Running") -> None:
        from dimts.core.runtime.reminder import remind
        from dimts.crawler.api.service import operator_service
        from dimts.crawler.handler import Crawler

        warn_of_bare_keys(operator_host, tls)
        where = GrpcOptions(operator_host, operator_port, tls, stopping=running.stopping)
        await running.stack.enter_async_context(serving_grpc(operator_service(backends.store), where))
        running.in_background(Census(backends.store).keep_counting())
        running.in_background(remind(backends.store))
        running.work(backends.store, Crawler(backends.store))

    return _run("crawler", flags, cluster, start)


@service.command(sort_key=2)
def detector(*, flags: ServiceFlags = _DEFAULTS, cluster: ClusterFlags = NO_CLUSTER) -> int:
    """Keep the recordings that are Amharic speech, and make their playback copies."""

    async def start(backends: "Backends", running: "Running") -> None:
        from dimts.detector.handler import Detector

        running.work(backends.store, Detector(backends.store, flags.thread_count))

    return _run("detector", flags, cluster, start)


@service.command(sort_key=3)
def asr(
    *,
    asr_host: str = "127.0.0.1",
    asr_port: Port = DEFAULT_ASR_PORT,
    asr_key: _AsrKey = "",
    engine: Engine = None,
    model: Model = None,
    flags: ServiceFlags = _DEFAULTS,
    cluster: ClusterFlags = NO_CLUSTER,
) -> int:
    """Transcribe recordings, and hear spoken queries for the query service.

    Parameters
    ----------
    asr_host:
        The address on which to take spoken queries. Let only the query service reach it.
    asr_port:
        Its port.
    """
    key, model = _checked_key(asr_key), chosen(engine, model)

    async def start(backends: "Backends", running: "Running") -> None:
        from dimts.asr.clips import clip_service
        from dimts.asr.handler import Transcriber, chosen_model
        from dimts.core.runtime.api.grpc_server import GrpcOptions, serving_grpc
        from dimts.core.runtime.voice import ChildListener
        from dimts.core.speech.models import BUNDLED, located

        listener = ChildListener()  # a process of its own, so that no clip waits for a recording
        transcriber = Transcriber(backends.store, flags.thread_count)
        transcriber.concurrency = 1  # or recordings would wait here behind a long one, while other replicas idle
        running.stack.push_async_callback(listener.close)
        running.stack.push_async_callback(transcriber.close)
        await listener.warm_up()
        if model or chosen_model(backends.store) != BUNDLED:  # one that cannot load here must fail no recording
            await transcriber.use_model(model and located(model))
        where = GrpcOptions(asr_host, asr_port, stopping=running.stopping, connection_seconds=_CONNECTION_SECONDS)
        await running.stack.enter_async_context(serving_grpc(clip_service(listener, key), where))
        running.work(backends.store, transcriber)

    return _run("asr", flags, cluster, start)


@service.command(sort_key=4)
def indexer(*, flags: ServiceFlags = _DEFAULTS, cluster: ClusterFlags = NO_CLUSTER) -> int:
    """Keep the index in step with the catalog."""

    async def start(backends: "Backends", running: "Running") -> None:
        from dimts.core.runtime.service import now_and_then
        from dimts.indexer.handler import Indexer, renew_if_outdated

        store, index = backends.store, backends.open_index()
        running.work(store, Indexer(store, index))
        running.in_background(now_and_then(lambda: renew_if_outdated(store, index)))

    return _run("indexer", flags, cluster, start)


@service.command(sort_key=5)
def query(
    *,
    asr: str,
    asr_key: _AsrKey = "",
    serve: Annotated[QueryFlags, Parameter(name="*")] = _QUERY_DEFAULTS,
    flags: ServiceFlags = _DEFAULTS,
    cluster: ClusterFlags = NO_CLUSTER,
) -> int:
    """Serve the search page and the partners' API.

    Parameters
    ----------
    asr:
        The asr service as HOST:PORT. Every address of that name is used.
    """
    from dimts.core.runtime.api.grpc_server import GrpcOptions, serving_grpc

    key = _checked_key(asr_key)

    async def start(backends: "Backends", running: "Running") -> None:
        from dimts.query.api.recogniser import RemoteListener
        from dimts.query.search.searcher import Searcher
        from dimts.query.server import serving_query

        stack, options = running.stack, serve.options(running.stopping)
        listener, index = RemoteListener(asr, key), backends.open_index()
        stack.push_async_callback(listener.close)
        stack.callback(index.close)
        running.watch("asr", listener.check)  # but typed queries do not wait for it
        searcher = Searcher(backends.store, index)
        served = await stack.enter_async_context(serving_query(backends.store, searcher, listener, options))
        await served.warming
        port = DEFAULT_GRPC_PORT if serve.grpc_port is None else serve.grpc_port
        where = GrpcOptions(serve.host, port, options.tls, options.proxies, served.base_url, running.stopping)
        await stack.enter_async_context(serving_grpc(served.service, where))
        stack.callback(served.end_streams)

    return _run("query", flags, cluster, start)


def _run(
    name: str,
    flags: ServiceFlags,
    cluster: ClusterFlags,
    start: Callable[["Backends", "Running"], Awaitable[None]],
) -> int:
    """Returns the exit status. Being stopped is how a service ends well."""
    from dimts.core.runtime.monitoring import logs
    from dimts.core.runtime.service import LifeOptions, live
    from dimts.core.runtime.stopping import run_until_stopped

    options = LifeOptions(
        ops_host=flags.ops_host,
        ops_port=flags.ops_port,
        grace_seconds=flags.grace_seconds,
        drain_seconds=flags.drain_seconds,
    )
    keep_caches_in(cluster.scratch)
    os.environ["DIMTS_THREADS"] = str(flags.thread_count)  # for whatever sizes itself
    with cluster.open() as backends, suppress(KeyboardInterrupt):
        logs.configure(name, flags.log_format, flags.log_level)
        try:
            run_until_stopped(live(name, options, backends, lambda running: start(backends, running)))
        except Exception as error:
            log.error("%s failed: %s", name, error, exc_info=not isinstance(error, DimtsError))
            return 1
    log.info("%s has stopped", name)
    return 0


def _checked_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]*", key := key.strip()):
        raise InvalidError("DIMTS_ASR_KEY takes only ASCII letters, digits and signs")
    return key
