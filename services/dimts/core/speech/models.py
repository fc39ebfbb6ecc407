"""Turns what `--model` names into a recogniser."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from dimts.core.domain.errors import InvalidError
from dimts.core.speech.acoustic import FROZEN, TRAINED, OnnxModel, bundled_model
from dimts.core.speech.engine import Engine, PhonemeEngine
from dimts.core.speech.kaldi.engine import KaldiEngine
from dimts.core.speech.kaldi.folder import NETWORK
from dimts.core.speech.language_model import LanguageModel, bundled_language_model
from dimts.core.speech.recogniser import Recogniser

BUNDLED = "bundled"
ALIASES = {"accurate": "snapwre/hohe-asr-amharic"}
KALDI = "kaldi:"  # before a folder, so that whatever remembers a model remembers its engine too


def located(model: str) -> str:
    """The same model, named so that it is found from any working folder."""
    if model.startswith(KALDI):
        return KALDI + str(Path(model.removeprefix(KALDI)).expanduser().resolve())
    folder = Path(model).expanduser()
    return str(folder.resolve()) if model not in (BUNDLED, *ALIASES) and folder.is_dir() else model


def open_engine(
    model: str, threads: int, language_model: LanguageModel | None = None, favoured: Sequence[str] = ()
) -> Engine:
    """The language model and favoured terms serve dimts's own models; a Transformers model spells for itself."""
    model = located(model)
    folder = Path(model.removeprefix(KALDI))
    if model.startswith(KALDI):
        return KaldiEngine(folder, language_model or bundled_language_model(), favoured)
    if model == BUNDLED or (folder / FROZEN).exists() or (folder / TRAINED).exists():
        acoustic = bundled_model() if model == BUNDLED else OnnxModel(folder)
        return PhonemeEngine(acoustic, language_model or bundled_language_model(), favoured)
    if (folder / NETWORK).exists():
        raise InvalidError(f"{model} is a Kaldi model; add --engine kaldi")
    if not folder.is_dir() and (folder.is_absolute() or model.startswith((".", "~"))):
        raise InvalidError(f"there is no model folder at {model}")
    try:
        from dimts.core.speech.hub import HubEngine
    except ModuleNotFoundError as error:
        raise InvalidError(
            f"{model} is not a folder from `dimts train`; to run it as a Transformers model, "
            f"install dimts with its hub extra ({error.name} is missing)"
        ) from error
    location = ALIASES.get(model, model)
    return HubEngine(location, folder.name if folder.is_absolute() else location, threads)


@cache
def bundled_recogniser() -> Recogniser:
    """For short clips, such as spoken queries."""
    return Recogniser(open_engine(BUNDLED, 1), 1)
