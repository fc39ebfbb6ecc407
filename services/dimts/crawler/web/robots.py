"""What a robots.txt allows (RFC 9309)."""

import math

from protego import Protego

AGENT = "dimts"
MAX_BYTES = 512_000
KEEP_SECONDS = 24 * 3600


class Robots:
    def __init__(self, text: str, agent: str = AGENT) -> None:
        self._rules = Protego.parse(text)
        self._agent = agent
        self._is_empty = not text.strip()
        self.sitemaps = list(self._rules.sitemaps)
        delay = self._rules.crawl_delay(agent) or 0
        self.delay_seconds = min(delay, KEEP_SECONDS / 4) if math.isfinite(delay) else 0

    def allows(self, url: str) -> bool:
        return self._is_empty or self._rules.can_fetch(url, self._agent)


def robots_text(body: bytes) -> str:
    """Without a byte order mark, or what is left of a damaged one."""
    return body[:MAX_BYTES].lstrip(b"\xef\xbb\xbf").decode(errors="replace")
