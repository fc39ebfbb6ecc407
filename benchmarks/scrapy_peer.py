"""Scrapy on the generated web, set up as its guide to broad crawls advises, with dimts's own extraction.

crawl.py runs it with the Python of an environment that has Scrapy: scrapy_peer.py OUTPUT GAP PATHS SEED...
"""

import os
import sys
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess

output, gap, paths, *seeds = sys.argv[1:]
sys.path += paths.split(os.pathsep)

from dimts.core.domain.address import Role  # noqa: E402
from dimts.crawler.reading.document import read_document  # noqa: E402


class Broadcasters(scrapy.Spider):
    name = "broadcasters"
    start_urls = seeds

    def parse(self, response):
        if response.body.startswith(b"ID3"):
            yield {"audio": response.url}
            return
        document = read_document(response.body, response.url, max_bytes=52_000_000)
        yield {"url": response.url, "text": document.blocks}
        site = "http://" + urlsplit(response.url).netloc
        for link in document.links:
            if link.role is Role.AUDIO or link.url.startswith(site):
                yield scrapy.Request(link.url)


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": 500,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "DOWNLOAD_DELAY": float(gap),
        "RANDOMIZE_DOWNLOAD_DELAY": False,
        "DEPTH_LIMIT": 10,
        "ROBOTSTXT_OBEY": True,
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
        "REACTOR_THREADPOOL_MAXSIZE": 20,
        "COOKIES_ENABLED": False,
        "HTTPPROXY_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "CRITICAL",
        "FEEDS": {output: {"format": "jsonlines"}},
    }
)
process.crawl(Broadcasters)
process.start()
