"""The files of a Kaldi model: one from `dimts train kaldi`, or an ordinary online chain model."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from dimts.core.domain.errors import InvalidError

FORMAT = 1
CARD, GRAPH, NETWORK = "dimts.json", "dictation.fst", "final.mdl"
HEARING = (
    *("mfcc_hires.conf", "ivector_extractor.conf", "splice.conf", "online_cmvn.conf"),
    *("final.mat", "global_cmvn.stats", "final.dubm", "final.ie"),
)
_WORDS, _LEXICON, _ORDINARY_GRAPH = "words.txt", "align_lexicon.int", "HCLG.fst"
_FOR_GRAMMARS = (CARD, "tree", "phones.txt", "L.fst", "disambig.int")
OUR_FILES = (NETWORK, GRAPH, _WORDS, _LEXICON, *HEARING, *_FOR_GRAMMARS)


class Card(msgspec.Struct):
    format: int = FORMAT


@dataclass(frozen=True, slots=True)
class ModelFolder:
    """Equal values are the same model."""

    path: Path
    graph: Path
    words: Path
    lexicon: Path
    is_ours: bool  # its tokens are pieces of words, and its graph has a place for names
    name: str

    @classmethod
    def at(cls, path: Path) -> Self:
        if not path.is_dir():
            raise InvalidError(f"there is no model folder at {path}")
        is_ours = (path / CARD).exists() or (path / GRAPH).exists()
        graph = GRAPH if is_ours else _ORDINARY_GRAPH
        needed = OUR_FILES if is_ours else (NETWORK, graph, _WORDS, _LEXICON, *HEARING)
        found = {name: file for name in needed if (file := _find(path, name))}
        if not is_ours and (mfcc := _find(path, "mfcc.conf")):  # its name in Kaldi's online folders
            found.setdefault("mfcc_hires.conf", mfcc)
        if missing := [name for name in needed if name not in found]:
            raise InvalidError(f"the Kaldi model folder {path} lacks {', '.join(missing)}")
        words, lexicon = (_find(found[graph].parent, name) or found[name] for name in (_WORDS, _LEXICON))
        try:
            if is_ours and msgspec.json.decode(found[CARD].read_bytes(), type=Card).format != FORMAT:
                raise InvalidError(f"the model in {path} has a format that this version of dimts cannot run")
            name = f"kaldi-{_checksum(found[NETWORK], found[graph]):08x}"
        except msgspec.DecodeError as error:
            raise InvalidError(f"{found[CARD]} is damaged: {error}") from error
        except OSError as error:
            raise InvalidError(f"cannot read {error.filename}: {error.strerror}") from error
        return cls(path, found[graph], words, lexicon, is_ours, name)


def _find(folder: Path, name: str) -> Path | None:
    """The one with the shortest path, which is the one that kaldi-active-grammar takes."""
    return min(filter(Path.is_file, folder.rglob(name)), key=lambda file: len(str(file)), default=None)


def _checksum(*files: Path) -> int:
    checksum = 0
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum
