"""Writes the Python form of the protos into services/dimts/v1, or with --check says whether it is current."""

import json
import os
import re
import sys
import sysconfig
import tempfile
from importlib.resources import files
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc

PROTOS = Path(__file__).parent
TARGET = PROTOS.parent / "services" / "dimts" / "v1"


def generate() -> dict[str, str]:
    """Each file's name and text."""
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]  # for the mypy plug-in
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        status = protoc.main(
            [
                "protoc",
                f"-I{PROTOS}",
                f"-I{files('grpc_tools') / '_proto'}",
                f"--python_out={out}",
                f"--grpc_python_out={out}",
                f"--mypy_out=quiet:{out}",
                f"--descriptor_set_out={out / 'set'}",
                "--include_source_info",
                *sorted(path.relative_to(PROTOS).as_posix() for path in PROTOS.rglob("*.proto")),
            ]
        )
        if status:
            sys.exit(status)
        texts = {path.name: path.read_text("utf-8") for path in (out / "dimts" / "v1").iterdir()}
        comments = _comments(FileDescriptorSet.FromString((out / "set").read_bytes()))
    useful = {name: text for name, text in texts.items() if not name.endswith("_grpc.py") or "Stub" in text}
    return useful | {"comments.json": json.dumps(comments, indent=1, sort_keys=True) + "\n"}


def _comments(described: FileDescriptorSet) -> dict[str, str]:
    """By full name. Generated code drops them, and the OpenAPI description needs them."""
    comments = {}
    for file in described.file:
        for location in file.source_code_info.location:
            if location.leading_comments:
                node, names = file, [file.package]
                for number, place in zip(location.path[::2], location.path[1::2], strict=True):
                    node = getattr(node, node.DESCRIPTOR.fields_by_number[number].name)[place]
                    names.append(node.name)
                comments[".".join(names)] = re.sub(r"\s+", " ", location.leading_comments).strip()
    return comments


def main() -> str | None:
    wanted = generate()
    present = {path.name: path.read_text("utf-8") for path in TARGET.glob("*.*") if path.name != "__init__.py"}
    stale = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    if "--check" in sys.argv:
        return f"not current: {', '.join(stale)}; run `make protos`" if stale else None
    for name in stale:
        if name in wanted:
            (TARGET / name).write_text(wanted[name], "utf-8", newline="\n")
        else:
            (TARGET / name).unlink()
    return None


if __name__ == "__main__":
    sys.exit(main())
