"""`dimts service` as a process. Run as a program, this is `dimts` with a data folder in place of the three servers.

There a server is down while the folder holds a file of its name, and a search waits while it holds one named "hold".
"""

import json
import os
import subprocess
import sys
import time
import urllib.error
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families
from tools.cluster.process import fetch

from support.waiting import eventually

ON_A_FOLDER = [sys.executable, "-m", "support.services"]
_ROOT = Path(__file__).parents[2]


def samples(text):
    """Each sample's value, by its name and then its labels' values in the order of the labels' names."""
    found = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(one.name, *(value for _, value in sorted(one.labels.items()))): one.value for one in found}


@dataclass
class Service:
    process: subprocess.Popen
    log: Path

    def lines(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    def logged(self, start):
        def line():
            is_alive = self.process.poll() is None
            found = next((line for line in self.lines() if line["message"].startswith(start)), None)
            assert found or is_alive, self.log.read_text()
            return found

        return eventually(line, 600)

    def ops(self, path):
        """The status and the text."""
        try:
            return 200, fetch(f"http://127.0.0.1:{self.logged('')['ops_port']}{path}").decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def metrics(self):
        return samples(self.ops("/metrics")[1])

    def wait_until_ready(self):
        self.logged(f"{self.logged('')['service']} is ready")


@contextmanager
def service(program, name, log, *flags, **variables):
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(_ROOT / "tests"), str(_ROOT)])} | variables
    command = [*program, "service", name, "--ops-port", "0", "--threads", "1", *map(str, flags)]
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, env=variables) as process:
        try:
            yield Service(process, log)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            process.kill()


def _main(folder):
    from dimts.cli.main import main
    from dimts.cli.place import ClusterFlags
    from dimts.core.backends.embedded import in_folder, open_store
    from dimts.core.domain.errors import OutageError
    from dimts.core.runtime.api import grpc_server, http_server
    from dimts.query.search.searcher import Searcher

    @dataclass
    class Server:
        name: str

        def check(self):
            if (folder / self.name).exists():
                raise OutageError("it is down")

    @contextmanager
    def opened(_):
        with open_store(folder) as store:
            servers = {name: Server(name) for name in ("kafka", "opensearch", "s3")}
            yield replace(in_folder(store, folder), servers=servers)

    def held(*arguments, search=Searcher.search):
        if (hold := folder / "hold").exists():
            (folder / f"held-{time.monotonic_ns()}").touch()
            eventually(lambda: not hold.exists())
        return search(*arguments)

    ClusterFlags.open, Searcher.search = opened, held
    grpc_server.GRACE_SECONDS = http_server.GRACE_SECONDS = 240  # for a very busy machine
    return main()


if __name__ == "__main__":
    sys.exit(_main(Path(os.environ["FOLDER"])))
