"""Installs OpenSearch, SeaweedFS and Java from conda-forge, and Kafka from Maven Central, once for each user."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

PACKAGES = ("opensearch=3.5", "seaweedfs=4.18", "openjdk=25")
_POM = Path(__file__).with_name("kafka.pom.xml")
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def cache() -> Path:
    # OpenSearch refuses to run as root, and the user that it runs as instead cannot read root's home.
    usual = Path("/var/cache/dimts-servers") if os.geteuid() == 0 else user_cache_path("dimts-servers")
    return Path(os.environ.get("DIMTS_SERVERS_CACHE", usual))


def installed() -> Path:
    """The folder that holds programs/ and kafka/."""
    folder = cache()
    folder.mkdir(parents=True, exist_ok=True)
    programs, kafka = folder / "programs", folder / "kafka"
    create = ["micromamba", "create", "--quiet", "--yes", "--prefix", programs, "--channel", "conda-forge", *PACKAGES]
    with FileLock(folder / "lock"):
        _make(programs, " ".join(PACKAGES), create)
        _make(kafka, _POM.read_text(), ["mvn", "-q", "-B", "-f", _POM, _COPY_JARS, f"-DoutputDirectory={kafka}"])
        (programs / "libexec/opensearch/plugins").mkdir(exist_ok=True)
    return folder


def _make(folder: Path, recipe: str, command: list[str | Path]) -> None:
    done = folder / "made-from"
    if done.exists() and done.read_text() == recipe:
        return
    if not shutil.which(command[0]):
        sys.exit(f"The servers are installed with micromamba and Maven, and `{command[0]}` is not on the PATH.")
    print(f"Installing {folder}. This takes a minute or two, once.", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run(command, check=True, stdout=sys.stderr, umask=0o022)
    done.write_text(recipe)
