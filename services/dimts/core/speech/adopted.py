"""The language model and the favoured terms that a collection's operator has chosen with `dimts lm`."""

from contextlib import suppress
from pathlib import Path

import msgspec

from dimts.core.domain.errors import NotFoundError, UnreadableError
from dimts.core.domain.ports import Blobs
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.language_model import LanguageModel, bundled_language_model

FORMAT = 1
_MODELS = "language/models/"
_CHOICE = "language/adopted.json"


class Adopted(msgspec.Struct, frozen=True):
    """Equal values give the same decoder, so keep a decoder until this changes."""

    model: str = ""  # the name of a stored model; empty for the bundled one
    favoured: tuple[str, ...] = ()
    format: int = FORMAT
    from_files: bool = False  # the model learned from text that the collection does not keep

    @property
    def key(self) -> str:
        return _MODELS + self.model

    def language_model(self, blobs: Blobs) -> LanguageModel:
        if not self.model:
            return bundled_language_model()
        with blobs.local(self.key) as path:
            return LanguageModel.load(path)

    def decoder(self, blobs: Blobs) -> Decoder:
        return Decoder(self.language_model(blobs), self.favoured)


def adopted(blobs: Blobs) -> Adopted:
    """One small read: cheap to ask before every job."""
    with suppress(NotFoundError):
        try:
            choice = msgspec.json.decode(blobs.read(_CHOICE), type=Adopted)
        except msgspec.DecodeError as error:
            raise UnreadableError(f"{_CHOICE} is damaged; `dimts lm --reset` clears it") from error
        if choice.format != FORMAT:
            raise UnreadableError(f"{_CHOICE} has format {choice.format}, from a newer dimts; upgrade to read it")
        return choice
    return Adopted()


def adopt(blobs: Blobs, choice: Adopted, model_file: Path | None = None) -> None:
    """`model_file` is a scratch file that holds the model named by the choice, if that is not stored yet."""
    spared = {choice.key}
    with suppress(UnreadableError):
        spared.add(adopted(blobs).key)  # a worker may be about to load it
    if model_file:
        blobs.move_in(choice.key, model_file)
    blobs.write(_CHOICE, msgspec.json.encode(choice))
    for key in set(blobs.keys(_MODELS)) - spared:
        blobs.delete(key)
