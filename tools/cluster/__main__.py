import argparse
import signal
from contextlib import suppress
from pathlib import Path

from tools.cluster.install import cache
from tools.cluster.servers import running


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs Kafka, OpenSearch and S3 on loopback until Ctrl-C.")
    parser.add_argument("--folder", type=Path, default=cache() / "data", help="for data and logs (%(default)s)")
    parser.add_argument("--fast", action="store_true", help="give OpenSearch 4 GB and the full compiler, to measure it")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(arguments.folder, fast=arguments.fast) as servers:
        lines = "".join(f"export {name}={value}\n" for name, value in servers.variables.items())
        (servers.folder / "variables").write_text(lines)
        print(lines, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
