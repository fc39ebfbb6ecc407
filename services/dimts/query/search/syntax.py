"""Reads what a person typed. No text is an error: what is not an operator in its place is a word, or is passed over.

query  = (clause | "-" phrase)*       every clause must be found, and no phrase after "-"
clause = chain ("OR" chain)*
chain  = phrase ("NEAR/n" phrase)*
phrase = word | word "*" | '"' word+ '"'
"""

import re
import unicodedata
from dataclasses import dataclass, field

from dimts.core.amharic.letters import Token, is_prefix, join_prefixes, tokens
from dimts.query.search.values import MAX_QUERY_LETTERS, MAX_QUERY_WORDS, QueryTooLongError

DEFAULT_NEAR_WORDS = 10

_QUOTES = '"“”„«»‹›'
_PIECE = re.compile(rf"(?P<minus>(?<!\S)[-−–])?(?:[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)[{_QUOTES}]?|[^\s{_QUOTES}]+)")
_OPERATOR = re.compile(r"OR|\||AND|NOT|NEAR(?:/(?P<distance>[0-9]{1,6}))?")


@dataclass(frozen=True, slots=True)
class Phrase:
    """One word, or several that must follow each other. Their places count in `Query.text`."""

    words: tuple[Token, ...]
    quoted: bool = False
    open_ended: bool = False  # the last word is only the start of one


@dataclass(slots=True)
class Chain:
    phrases: list[Phrase]
    distances: list[int] = field(default_factory=list)  # the most words between one phrase and the next


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    clauses: list[list[Chain]]
    excluded: list[Phrase]

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for clause in self.clauses for chain in clause for phrase in chain.phrases]

    def rewritten(self, words: dict[Token, str]) -> str:
        text = self.text
        for token in sorted(words, key=lambda token: -token.start):
            text = text[: token.start] + words[token] + text[token.end :]
        return text


def parse(typed: str) -> Query:
    query = Query(re.sub("[()]", " ", cleaned(typed)), [], [])
    operator: re.Match[str] | None = None
    pieces = _pieces(query.text)
    for number, (piece, phrases) in enumerate(pieces):
        is_between = number + 1 < len(pieces) and (query.clauses or piece[0] == "NOT")
        if is_between and (found := _OPERATOR.fullmatch(piece[0])):
            operator = found
        elif piece["minus"] or (operator and operator[0] == "NOT"):
            query.excluded.extend(phrases)
            operator = None
        else:
            for phrase in phrases:
                _add(query, phrase, operator)
                operator = None
    count = sum(len(phrase.words) for phrase in (*query.phrases, *query.excluded))
    if count > MAX_QUERY_WORDS:
        raise QueryTooLongError(f"the query has {count} words; the most is {MAX_QUERY_WORDS}")
    return query


def cleaned(typed: str) -> str:
    if len(typed) > MAX_QUERY_LETTERS:
        raise QueryTooLongError(f"the query has {len(typed):,} characters; the most is {MAX_QUERY_LETTERS:,}")
    return " ".join(unicodedata.normalize("NFKC", typed.encode(errors="replace").decode()).split())


def _add(query: Query, phrase: Phrase, operator: re.Match[str] | None) -> None:
    if not operator or operator[0] == "AND":
        query.clauses.append([Chain([phrase])])
    elif operator[0].startswith("NEAR"):
        query.clauses[-1][-1].phrases.append(phrase)
        query.clauses[-1][-1].distances.append(int(operator["distance"] or DEFAULT_NEAR_WORDS))
    else:
        query.clauses[-1].append(Chain([phrase]))


def _pieces(text: str) -> list[tuple[re.Match[str], list[Phrase]]]:
    """A word can reach over a space (የ ትምህርት, 5 %); it belongs to the piece in which it starts."""
    words = [word for stretch in re.finditer(f"[^{_QUOTES}]+", text) for word in _words(stretch)]
    pieces = []
    for piece in _PIECE.finditer(text):
        inside = [word for word in words if piece.start() <= word.start < piece.end()]
        groups = [inside] if piece["quoted"] is not None or piece["minus"] else [[word] for word in inside]
        phrases = [
            Phrase(tuple(group), piece["quoted"] is not None, text.startswith("*", group[-1].end))
            for group in groups
            if group
        ]
        if phrases or piece[0] == "|":
            pieces.append((piece, phrases))
    return pieces


def _words(stretch: re.Match[str]) -> list[Token]:
    """A prefix is joined to the next word only if nothing but a space lies between them."""
    words: list[Token] = []
    for token in tokens(stretch[0]):
        token = token._replace(start=token.start + stretch.start(), end=token.end + stretch.start())
        if words and is_prefix(words[-1].text) and stretch.string[words[-1].end : token.start] == " ":
            words[-1:] = join_prefixes([words[-1], token])
        else:
            words.append(token)
    return words
