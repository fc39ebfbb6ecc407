"""The crawler alone, without recognition. Prints one JSON object. Needs Linux, for its many loopback addresses.

  whole    crawls a generated web to its end, is killed midway and started again
  rate     only its first pages
  scrapy   the same, by Scrapy
  waiting  peak memory while sitemaps queue a million addresses
  rescan   a folder of unchanged files

The rates that are compared come from the same stretch of time after each crawler's first page.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import psutil
from generated_web import Shape, Web

import dimts
from dimts.core.admin import status
from dimts.core.admin.sources import add_source
from dimts.core.backends.embedded import open_store
from dimts.core.domain.recording import Recording
from dimts.core.domain.source import CrawlOptions
from dimts.crawler.limits import Limits
from dimts.crawler.service import crawling

Figures = dict[str, float]
WARM_UP_SECONDS = 5


def crawl_to_the_end(data: Path, seeds: list[str], gap_seconds: float, poll_seconds: float = 2) -> None:
    async def run() -> None:
        async with crawling(store, Limits(backlog=10**9, settle_seconds=0, silence_seconds=600)):
            idle = 0
            while idle < 2:
                await asyncio.sleep(poll_seconds)
                left = await asyncio.to_thread(status.backlog, store)
                idle = 0 if left.pages or left.files else idle + 1

    with open_store(data) as store:
        for seed in seeds:
            add_source(store, seed, CrawlOptions(delay_seconds=gap_seconds))
        asyncio.run(run())


def start_crawler(data: Path, web: Web) -> psutil.Process:
    arguments = (data, web.seeds, web.shape.gap_seconds)
    process = multiprocessing.get_context("spawn").Process(target=crawl_to_the_end, args=arguments)
    process.start()
    return psutil.Process(process.pid)


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def cpu_of(process: psutil.Process) -> float:
    return sum(sum(one.cpu_times()[:2]) for one in family(process))


def peak_mb_of(process: psutil.Process) -> float:
    try:
        lines = [line for one in family(process) for line in Path(f"/proc/{one.pid}/status").read_text().splitlines()]
    except OSError:  # it has just ended
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6


async def until(process: psutil.Process, is_reached: Callable[[], bool], seconds: float = 0.05) -> float:
    """Or until the process ends. Returns its and its children's peak memory in MB."""
    peak = 0.0
    while process.status() != psutil.STATUS_ZOMBIE:
        peak = max(peak, peak_mb_of(process))
        if is_reached():
            break
        await asyncio.sleep(seconds)
    return peak


async def rates(process: psutil.Process, web: Web, seconds: float) -> Figures:
    await until(process, lambda: web.pages > 0)
    await asyncio.sleep(WARM_UP_SECONDS)
    pages, cpu_seconds = web.pages, cpu_of(process)
    await asyncio.sleep(seconds)
    pages, cpu_seconds = web.pages - pages, cpu_of(process) - cpu_seconds
    return {"pages_per_second": pages / seconds, "pages_per_cpu_second": pages / cpu_seconds}


async def whole(options: argparse.Namespace, scratch: Path) -> Figures:
    async with Web(Shape(options.hosts, options.pages, options.gap)) as web:
        started_at, crawler = time.monotonic(), start_crawler(scratch, web)
        figures = await rates(crawler, web, options.seconds)
        peak_mb = await until(crawler, lambda: web.pages >= options.pages / 2, 0.5)
        figures["killed_at_page"] = web.pages
        crawler.kill()
        peak_mb = max(peak_mb, await until(start_crawler(scratch, web), lambda: False, 0.5))
    with open_store(scratch) as store:
        found = len({recording.source_url for recording in store.every(Recording, {})})
        stored = sum(store.recordings.count({}, by="state").values())
    return figures | {
        "seconds": time.monotonic() - started_at,
        "pages": web.pages,
        "page_kb": web.page_bytes / web.pages / 1000,
        "recordings": web.shape.recordings,
        "recordings_found": found,
        "stored_twice": stored - found,
        "downloaded_twice": web.downloads.total() - len(web.downloads),
        "broken_gaps": web.broken_gaps,
        "forbidden_requests": web.forbidden,
        "peak_mb": peak_mb,
    }


async def rate(options: argparse.Namespace, scratch: Path) -> Figures:
    async with Web(Shape(options.hosts, options.pages, options.gap)) as web:
        return await rates(start_crawler(scratch, web), web, options.seconds)


async def scrapy(options: argparse.Namespace, scratch: Path) -> Figures:
    paths = os.pathsep.join([*sys.path, str(Path(dimts.__file__).parents[1])])
    async with Web(Shape(options.hosts, options.pages, options.gap)) as web:
        arguments = [Path(__file__).with_name("scrapy_peer.py"), scratch / "items", str(options.gap), paths, *web.seeds]
        peer = psutil.Popen([options.scrapy_python, *arguments], stdout=subprocess.DEVNULL)
        try:
            return await rates(peer, web, options.seconds)
        finally:
            peer.kill()


async def waiting(options: argparse.Namespace, scratch: Path) -> Figures:
    async with Web(Shape(options.hosts, options.pages, options.gap, options.waiting)) as web:
        with open_store(scratch) as store:
            crawler = start_crawler(scratch, web)
            peak_mb = await until(crawler, lambda: status.backlog(store).pages >= options.waiting, 2)
            crawler.kill()
            return {"addresses": status.backlog(store).pages, "peak_mb": peak_mb}


async def rescan(options: argparse.Namespace, scratch: Path) -> Figures:
    """The files hold text: a rescan never opens one, and the first scan is quicker so."""
    for number in range(options.files):
        path = scratch / "archive" / str(number // 500) / f"{number}.dat"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"text")
    for poll_seconds in (1, 0.1):
        started_at, cpu_seconds = time.monotonic(), time.process_time()
        await asyncio.to_thread(crawl_to_the_end, scratch / "data", [str(scratch / "archive")], 0, poll_seconds)
    return {
        "files": options.files,
        "seconds": time.monotonic() - started_at,
        "cpu_seconds": time.process_time() - cpu_seconds,
    }


def main() -> None:
    parts: dict[str, Callable[[argparse.Namespace, Path], Awaitable[Figures]]]
    parts = {part.__name__: part for part in (whole, rate, scrapy, waiting, rescan)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--hosts", type=int, default=200)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--gap", type=float, default=0.05, help="seconds between requests to one host")
    parser.add_argument("--seconds", type=float, default=30, help="over which the rates are taken")
    parser.add_argument("--waiting", type=int, default=1_000_000)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--scrapy-python", default=sys.executable, help="of an environment that has Scrapy")
    options, figures = parser.parse_args(), {}
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                measured = asyncio.run(parts[name](options, Path(scratch)))
            finally:
                for crawler in multiprocessing.active_children():
                    crawler.kill()
                    crawler.join()
        figures[name] = {key: round(value, 1) for key, value in measured.items()}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
