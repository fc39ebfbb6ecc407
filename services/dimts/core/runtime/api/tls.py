"""The certificate that every port presents."""

import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from dimts.core.domain.errors import InvalidError


@dataclass(frozen=True, slots=True)
class Tls:
    certificate: Path
    key: Path

    @classmethod
    def checked(cls, certificate: Path | None, key: Path | None) -> Self | None:
        if certificate is None and key is None:
            return None
        if certificate is None or key is None:
            raise InvalidError("--tls-certificate and --tls-key go together")
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        except OSError as error:
            raise InvalidError(
                f"cannot use {certificate} and {key} as a PEM certificate and its unencrypted key: {error.strerror}"
            ) from error
        return cls(certificate, key)
