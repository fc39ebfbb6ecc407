"""Flags that several commands share. Like every flag, each is also a DIMTS_* variable."""

from typing import Annotated

from cyclopts import Parameter, validators

Json = Annotated[bool, Parameter(name="--json", help="Print JSON.")]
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
