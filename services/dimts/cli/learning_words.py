"""The work of `dimts lm`."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

import msgspec
from rich.console import Console

from dimts.cli.lm import LmFlags
from dimts.cli.place import Place
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.store import Store
from dimts.core.speech.adopted import Adopted, adopt, adopted
from dimts.core.speech.language_model import LanguageModel, Shape, bundled_language_model
from dimts.training.language.arpa import write_arpa
from dimts.training.language.documents import Document, file_documents, stored_pages, text_files
from dimts.training.language.recipe import LEAST_HELD_OUT, Built, NoTextError, Recipe, Report, build
from dimts.training.language.terms import read_terms


class _Outcome(msgspec.Struct):
    outcome: str
    adopted: bool = False
    favoured: int = 0
    report: Report | None = None


def learn_words(paths: list[Path], flags: LmFlags, place: Place, *, as_json: bool) -> None:
    files = text_files(paths)
    _check(files, flags)
    terms = read_terms(flags.favour) if flags.favour else None
    with ExitStack() as stack:
        status = stack.enter_context(Console(stderr=True).status("Starting"))
        store = None if flags.output and flags.skip_pages else stack.enter_context(place.not_remote().open()).store
        if store and flags.reset:
            adopt(store.blobs, Adopted())
            outcome = _Outcome("The collection is back to the bundled language model, with no favoured terms.")
        elif store and not flags.output:
            outcome = _improve(store, files, terms, flags, status.update)
        else:
            built = _build(store, files, flags, None, status.update)
            outcome = _Outcome(f"Wrote {flags.output}.", report=built.report)
    if as_json:
        print(msgspec.json.encode(outcome).decode())
    else:
        print(*(_lines(outcome.report) if outcome.report else ()), outcome.outcome, sep="\n")


def _check(files: list[Path], flags: LmFlags) -> None:
    if flags.reset and (files or flags != LmFlags(reset=True)):
        raise InvalidError("--reset takes no files and no flags but --data and --json")
    if flags.alone and (flags.base or flags.share or not flags.output):
        raise InvalidError("--alone needs --output, and cannot go with --base or --share")
    if flags.favour and flags.output:
        raise InvalidError("favoured terms belong to a collection, so --favour cannot go with --output")
    if not re.fullmatch(r"[\w-]{1,40}", flags.name):
        raise InvalidError("--name takes up to 40 letters, digits, hyphens and underscores")
    if not 1 <= flags.arpa_cutoffs[0] <= flags.arpa_cutoffs[1] <= 1_000_000:
        raise InvalidError("--arpa-cutoffs takes two counts from 1, the second no smaller than the first")
    for target in filter(None, (flags.output, flags.arpa)):
        if target.is_dir() or not target.parent.is_dir():
            raise InvalidError(f"cannot write {target}: it must be a file in a folder that exists")
        if target.exists() and any(
            path.exists() and target.samefile(path) for path in [*files, flags.held_out] if path
        ):
            raise InvalidError(f"{target} is both read and written; choose another name")


def _improve(
    store: Store, files: list[Path], terms: tuple[str, ...] | None, flags: LmFlags, tell: Callable[[str], None]
) -> _Outcome:
    """Terms are adopted as they are; a model only if it is better."""
    choice, said = adopted(store.blobs), ""
    if terms is not None:
        adopt(store.blobs, choice := msgspec.structs.replace(choice, favoured=terms))
        said = f"Favouring {len(terms):,} terms. "
    if choice.from_files and not files:
        said += (
            f"Kept {choice.model}: a model of the pages alone would forget what it learned from files. "
            "Name the files again, or run `dimts lm --reset` first."
        )
        return _Outcome(said, favoured=len(choice.favoured))
    in_use = choice.language_model(store.blobs) if choice.model and flags.held_out else None
    try:
        built = _build(store, files, flags, in_use, tell)
    except NoTextError as error:
        if terms is None or files:
            raise InvalidError(f"{error}; add a site with `dimts add`, or name text files") from error
        return _Outcome(said.strip(), favoured=len(terms))
    if built.report.better:
        built.model.save(store.scratch / "model")
        choice = msgspec.structs.replace(adopted(store.blobs), model=built.model.name, from_files=bool(files))
        adopt(store.blobs, choice, store.scratch / "model")
        said += f"Adopted {choice.model}. New recordings use it; `dimts reprocess` applies it to the stored ones."
    elif built.report.perplexity:
        said += "Not adopted: the new model is no clear gain on held-out text."
    else:
        said += (
            f"Not adopted: there is too little text to hold out {LEAST_HELD_OUT} words. Add more, or use --held-out."
        )
    return _Outcome(said, built.report.better, len(choice.favoured), built.report)


def _build(
    store: Store | None, files: list[Path], flags: LmFlags, in_use: LanguageModel | None, tell: Callable[[str], None]
) -> Built:
    base = LanguageModel.load(flags.base) if flags.base else None if flags.alone else bundled_language_model()
    pages = stored_pages(store.blobs) if store and not flags.skip_pages else ()
    held_out = _documents(text_files([flags.held_out])) if flags.held_out else None
    shape = Shape(flags.order, flags.most_ngrams, flags.least_count)
    recipe = Recipe(flags.name, shape, flags.vocabulary, flags.minimal_block, flags.share)
    built = build(chain(_documents(files), pages), recipe, base, held_out, in_use, tell)
    tell("Writing")
    if flags.output:
        with _replacing(flags.output) as unfinished:
            built.model.save(unfinished)
    if flags.arpa:
        with _replacing(flags.arpa) as unfinished:
            write_arpa(built.corpus, unfinished, flags.vocabulary, flags.arpa_cutoffs)
    return built


def _documents(files: list[Path]) -> Iterator[Document]:
    return chain.from_iterable(map(file_documents, files))


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    unfinished = target.with_name(target.name + ".unfinished")
    try:
        yield unfinished
        unfinished.replace(target)
    except OSError as error:
        raise InvalidError(f"cannot write {target}: {error.strerror}") from error
    finally:
        unfinished.unlink(missing_ok=True)


def _lines(report: Report) -> Iterator[str]:
    dropped = msgspec.structs.asdict(report.dropped_words)
    yield f"Kept {report.words:,} words in {report.sentences:,} sentences; {report.distinct_words:,} are distinct."
    if any(dropped.values()):
        yield "Dropped words: " + ", ".join(f"{why.replace('_', ' ')} {n:,}" for why, n in dropped.items() if n) + "."
    yield "\nVocabulary  Covers text  Covers held-out text"
    for row in report.coverage:
        yield f"{row.vocabulary:>10,}  {row.text:>11.1%}  " + ("" if row.held_out is None else f"{row.held_out:>20.1%}")
    if report.perplexity:
        yield f"\nPerplexity a word, on half of {report.held_out_words:,} held-out words (lower is better)"
        labels = {"base": "The base model", "in_use": "The model in use", "new": "This text alone"}
        if "base" in report.perplexity:
            labels["result"] = f"The mixture, with {report.share:.0%} of this text"
        yield from (
            f"{report.perplexity[key]:>12,.0f}  {text}" for key, text in labels.items() if key in report.perplexity
        )
    yield ""
