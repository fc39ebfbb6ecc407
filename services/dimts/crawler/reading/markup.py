"""XML as feeds really are: with HTML's entities, bare ampersands and prefixes that nothing declares."""

import re
from collections.abc import Iterator
from html.entities import html5

from lxml import etree

from dimts.core.domain.errors import UnreadableError

Element = etree._Element

_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<((?:\w+:)?(?:rss|feed|rdf|urlset|sitemapindex|opml|html))[\s>/]", re.S | re.I)
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(#\d+;|#x[0-9a-fA-F]+;)|(\w+;))?|[\x00-\x08\x0b\x0c\x0e-\x1f]", re.S
)
_PROLOGUE = 65_536


def root_of(text: str) -> tuple[str, int]:
    """The name and place of the root element, if it is one that we know."""
    for found in _ROOT.finditer(text, 0, _PROLOGUE):
        if found[1]:
            return found[1].rpartition(":")[2].lower(), found.start()
    return "", 0


def parse_xml(text: str) -> Element:
    """All before the root is dropped, so no entity is ever defined, expanded or fetched."""
    repaired = _AMPERSAND.sub(_escaped, text[root_of(text)[1] :])
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(repaired.encode(), parser)
    except etree.XMLSyntaxError:
        root = None
    if root is None:
        raise UnreadableError("its XML is damaged beyond repair")
    return root


def name_of(element: Element) -> str:
    """Without namespace or prefix, in lower case."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def children(element: Element, name: str) -> Iterator[Element]:
    return (child for child in element if name_of(child) == name)


def text_of(element: Element) -> str:
    return "".join(map(str, element.itertext())).strip()


def _escaped(found: re.Match[str]) -> str:
    if found[1] or found[0].startswith("<"):
        return found[0]
    if letters := html5.get(found[2] or ""):
        return "".join(f"&#{ord(letter)};" for letter in letters)
    return f"&amp;{found[2] or ''}" if found[0].startswith("&") else " "
