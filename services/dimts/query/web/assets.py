"""Styles, scripts and fonts, under an address that changes when they do, so that a phone fetches each once."""

import hashlib
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

# Stated here because `mimetypes` reads the Windows registry, which often calls a script plain text.
_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}
_FILES = {
    path.name: (path.read_bytes(), _TYPES[path.suffix])
    for path in sorted(Path(__file__).with_name("static").iterdir())
    if path.suffix in _TYPES
}
_VERSION = hashlib.sha256(b"".join(body for body, _ in _FILES.values())).hexdigest()[:10]


def asset_path(name: str) -> str:
    return f"/static/{_VERSION}/{name}"


async def serve(request: Request) -> Response:
    if not (found := _FILES.get(request.path_params["name"])):
        raise HTTPException(404)
    body, media_type = found
    # During an upgrade a page from one replica asks another for its files; that answer must not be kept.
    caching = "public, max-age=31536000, immutable" if request.path_params["version"] == _VERSION else "no-store"
    return Response(body, headers={"Cache-Control": caching}, media_type=media_type)
