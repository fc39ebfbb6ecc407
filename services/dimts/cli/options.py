"""Flags that several commands share. Like every flag, each is also a DIMTS_* variable."""

from typing import Annotated, Literal

from cyclopts import Parameter, validators

from dimts.core.domain.errors import InvalidError

Count = Annotated[int, Parameter(validator=validators.Number(gte=1))]
Json = Annotated[bool, Parameter(name="--json", help="Print JSON.")]
LogFormat = Annotated[Literal["json", "text"], Parameter(help="The form of the log, on standard error.")]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], Parameter(help="The least that is logged.")]
Port = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))]
Threads = Annotated[
    int | None, Parameter(help="Threads for recognition. Default: one a core.", validator=validators.Number(gte=1))
]
Model = Annotated[
    str | None,
    Parameter(
        help="'bundled', 'accurate', a folder from `dimts train`, or a Transformers CTC model's hub name or folder. "
        "A collection remembers the last one given."
    ),
]
Engine = Annotated[
    Literal["ctc", "kaldi"] | None,
    Parameter(help="What runs the model. Default: ctc. With kaldi, --model is a Kaldi chain model's folder."),
]


def chosen(engine: str | None, model: str | None) -> str | None:
    """--engine and --model as the one name that `open_engine` takes and a collection remembers."""
    if not engine:
        return model
    from dimts.core.speech.models import BUNDLED, KALDI

    if engine == "ctc":
        return model or BUNDLED
    if not model:
        raise InvalidError("--engine kaldi needs --model FOLDER; `dimts train kaldi` makes one")
    return KALDI + model
