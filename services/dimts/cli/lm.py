"""`dimts lm`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from dimts.cli.options import Json
from dimts.cli.place import DEFAULT_PLACE, Place

_Count = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1_000_000_000))]


@Parameter(name="*")
@dataclass(frozen=True, slots=True, kw_only=True)
class LmFlags:
    favour: Path | None = None
    """A file of names and terms, one a line, that the recogniser should expect. Replaces the last such list."""
    held_out: Path | None = None
    """Text to judge the model on, such as corrected transcripts. Default: a part of the text, set aside."""
    skip_pages: bool = False
    """Leave out the pages that the crawler kept."""
    output: Path | None = None
    """Write the model to this file, and adopt nothing."""
    base: Path | None = None
    """The model to mix with. Default: the bundled one."""
    share: Annotated[float | None, Parameter(validator=validators.Number(gt=0, lt=1))] = None
    """The new text's share of the mixture. Default: what the held-out text likes best."""
    alone: bool = False
    """Mix with no other model. Needs --output."""
    name: Annotated[str, Parameter(env_var="DIMTS_LM_NAME")] = "collection"
    """How transcripts name the model."""
    order: Annotated[int, Parameter(validator=validators.Number(gte=2, lte=24))] = 14
    """The longest n-gram, in phonemes and word boundaries."""
    most_ngrams: _Count = 6_000_000
    """Prune the n-grams that tell least, down to this many. Each takes 7 bytes in memory."""
    least_count: _Count = 2
    """Cut off phoneme n-grams longer than 9 that are seen fewer times than this."""
    minimal_block: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0
    """Keep only runs of at least this many words, all within the vocabulary."""
    vocabulary: _Count = 200_000
    """How many of the commonest words --minimal-block and --arpa know."""
    arpa: Path | None = None
    """Also write a word trigram model of the text to this file, in the ARPA format."""
    arpa_cutoffs: tuple[int, int] = (1, 2)
    """The least counts of a bigram and of a trigram in that file."""
    reset: bool = False
    """Go back to the bundled model, with no favoured terms."""


def lm(
    files: list[Path] | None = None,
    /,
    *,
    flags: LmFlags | None = None,
    place: Place = DEFAULT_PLACE,
    json: Json = False,
) -> None:
    """Learn the words of your subject from crawled pages and text files, and use the result if it is better.

    Parameters
    ----------
    files:
        Text files or folders: a paragraph a line, or .jsonl with `text`; either may be gzipped.
    """
    from dimts.cli.learning_words import learn_words

    learn_words(files or [], flags or LmFlags(), place, as_json=json)
