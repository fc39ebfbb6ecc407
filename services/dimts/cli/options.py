"""Flags that several commands share. Like every flag, each is also a DIMTS_* variable."""

from typing import Annotated, Literal

from cyclopts import Parameter, validators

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
