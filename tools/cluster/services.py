"""The five services, each as a process with ports of its own."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from tools.cluster.process import Process, fetch, free_port

DIMTS = (sys.executable, "-m", "dimts")
USUAL_PORTS = {
    "crawler": {"operator-port": 50052},
    "detector": {},
    "asr": {"asr-port": 50053},
    "indexer": {},
    "query": {"port": 8080, "grpc-port": 50051},
}


class Service(Process):
    def __init__(
        self,
        name: str,
        variables: Mapping[str, str],
        folder: Path,
        *flags: str,
        ports: Mapping[str, int] | None = None,
        program: Sequence[str] = DIMTS,
        replica: int = 1,
    ) -> None:
        """It takes free ports unless `ports` says otherwise. Its log and its scratch folder lie in `folder`."""
        self.name = name
        self.ports = {flag: free_port() for flag in ("ops-port", *USUAL_PORTS[name])} | dict(ports or {})
        self.ops = f"http://127.0.0.1:{self.ports['ops-port']}"
        listening = [f"--{flag}={port}" for flag, port in self.ports.items()]
        command = [*program, "service", name, *listening, f"--scratch={folder / 'scratch'}", *flags]
        log = folder / f"{name}-{replica}.log"
        super().__init__(command, log, lambda: fetch(f"{self.ops}/readyz"), variables=variables)
