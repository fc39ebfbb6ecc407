import argparse
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from tools.cluster.install import cache
from tools.cluster.process import Process
from tools.cluster.servers import running
from tools.cluster.services import DIMTS, USUAL_PORTS, Service

_FIRST_OPS_PORT = 9090


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.cluster",
        description="Runs Kafka, OpenSearch, S3 and the five services on loopback, until Ctrl-C.",
    )
    parser.add_argument("--folder", type=Path, default=cache() / "data", help="for data and logs (%(default)s)")
    parser.add_argument("--servers-only", action="store_true", help="start no service")
    parser.add_argument("--free-ports", action="store_true", help="for the services too, in place of their usual ones")
    parser.add_argument("--fast", action="store_true", help="give OpenSearch 4 GB and the full compiler, to measure it")
    arguments = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _stop)
    for name in [name for name in os.environ if name.startswith(("DIMTS_KAFKA", "DIMTS_OPENSEARCH", "DIMTS_S3"))]:
        del os.environ[name]  # another cluster's
    try:
        with suppress(KeyboardInterrupt), FileLock(arguments.folder / "lock", blocking=False), ExitStack() as stack:
            _run(arguments, stack)
    except Timeout:
        sys.exit(f"A cluster is already running in {arguments.folder}.")
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


def _run(arguments: argparse.Namespace, stack: ExitStack) -> None:
    print("Starting Kafka, OpenSearch and S3.", flush=True)
    servers = stack.enter_context(running(arguments.folder, fast=arguments.fast))
    folder, variables = servers.folder, servers.variables
    (folder / "variables").write_text("".join(f"export {name}={value}\n" for name, value in variables.items()))
    services = [] if arguments.servers_only else _services(variables, folder, arguments.free_ports, stack)
    for service in services:
        print(f"{service.name:9} {service.ops}/metrics")
    if services:
        print(f"Search at http://127.0.0.1:{services[-1].ports['port']}/")
    print(f"Logs are in {folder}. Ctrl-C stops everything. To use the cluster from another terminal:")
    print(f"  . {folder / 'variables'}", flush=True)
    _watch([*servers.all, *services])


def _services(variables: Mapping[str, str], folder: Path, free_ports: bool, stack: ExitStack) -> list[Service]:
    subprocess.run([*DIMTS, "setup"], env=os.environ | variables, check=True)
    services: list[Service] = []
    for ops_port, (name, usual) in enumerate(USUAL_PORTS.items(), _FIRST_OPS_PORT):
        flags = [f"--asr=127.0.0.1:{services[2].ports['asr-port']}"] if name == "query" else []
        ports = {} if free_ports else {"ops-port": ops_port, **usual}
        services.append(service := Service(name, variables, folder, "--grace-seconds=5", *flags, ports=ports))
        service.launch()
        stack.callback(service.stop)
    for service in services:
        service.wait_until_ready()
    return services


def _watch(parts: Sequence[Process]) -> None:
    while all(part.alive for part in parts):
        time.sleep(1)
    ended = next(part for part in parts if not part.alive)
    raise RuntimeError(f"{ended.log.stem} has ended; see {ended.log}")


def _stop(number: int, _: object) -> None:
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, lambda *_: None)  # a second one would leave servers running
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
