"""Each service's CPU time and peak memory, with the chart's thread counts, while a programme passes through a cluster.

Memory is the highest sum of the resident sizes of a service and its children. CPU time leaves out starting.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import psutil
import yaml

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from tools.cluster.process import fetch  # noqa: E402
from tools.cluster.servers import Servers, running  # noqa: E402
from tools.cluster.services import DIMTS, USUAL_PORTS, Service  # noqa: E402
from transcribe import programme  # noqa: E402

from dimts.core.audio.decode import read_samples  # noqa: E402
from dimts.core.speech.manifest import read_manifest  # noqa: E402
from support.cluster import cleared_afterwards, fresh_variables  # noqa: E402
from support.media import wav  # noqa: E402


class Meter:
    def __init__(self, services: dict[str, Service]) -> None:
        self._services = services
        self.peak_mb = dict.fromkeys(services, 0)
        self._seconds: dict[str, dict[int, float]] = {name: {} for name in services}
        self._turn = threading.Lock()
        threading.Thread(target=self._keep_reading, daemon=True).start()

    def cpu_seconds(self) -> dict[str, float]:
        with self._turn:
            for name, service in self._services.items():
                with suppress(psutil.NoSuchProcess):
                    main = psutil.Process(service.pid)
                    family = [main, *main.children(recursive=True)]
                    self._seconds[name] |= {one.pid: sum(one.cpu_times()[:2]) for one in family}
                    resident = sum(one.memory_info().rss for one in family) // 10**6
                    self.peak_mb[name] = max(self.peak_mb[name], resident)
            return {name: sum(each.values()) for name, each in self._seconds.items()}

    def _keep_reading(self) -> None:
        while True:
            self.cpu_seconds()
            time.sleep(0.5)


def start(stack: ExitStack, variables: dict[str, str], folder: Path) -> dict[str, Service]:
    values = yaml.safe_load((ROOT / "helm/values.yaml").read_text())
    subprocess.run([*DIMTS, "setup"], env=os.environ | variables, check=True)
    services: dict[str, Service] = {}
    for name in USUAL_PORTS:
        flags = [f"--threads={values[name]['resources']['limits']['cpu']}"]
        if name == "query":
            flags += [f"--asr=127.0.0.1:{services['asr'].ports['asr-port']}", "--rate-limit=0"]
        services[name] = Service(name, variables, folder, *flags)
        stack.callback(services[name].kill)
        services[name].launch()
    for service in services.values():
        service.wait_until_ready()
    return services


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=os.environ.get("DIMTS_CORPORA"))
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "dimts-programmes")
    parser.add_argument("--servers", type=Path, help="the folder of a running `python -m tools.cluster`")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--searches", type=int, default=200)
    given = parser.parse_args()
    speech = given.corpora / "speech/alffa-dev"
    file, clips = programme(speech, given.minutes, given.cache), read_manifest(speech)[: given.searches]

    with ExitStack() as stack:
        variables = fresh_variables(
            stack.enter_context(nullcontext(Servers(given.servers)) if given.servers else running())
        )
        stack.enter_context(cleared_afterwards(variables))
        site = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=file.parent))
        threading.Thread(target=site.serve_forever, daemon=True).start()
        services = start(stack, variables, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        meter, api = Meter(services), f"http://127.0.0.1:{services['query'].ports['port']}/v1"

        ready = meter.cpu_seconds()
        add = [*DIMTS, "add", f"http://127.0.0.1:{site.server_port}/{file.name}"]
        subprocess.run(add, env=os.environ | variables, check=True, stdout=sys.stderr)
        if not json.loads(fetch(f"{api}/recordings"))["recordings"]:
            sys.exit("the programme did not become searchable")
        added = meter.cpu_seconds()
        for clip in clips:
            fetch(f"{api}/search?q={quote(' '.join(clip.transcript.split()[:2]))}")
        searched = meter.cpu_seconds()
        fetch(f"{api}/search/voice", wav(read_samples(clips[0].path)))
        meter.cpu_seconds()

    result = {
        "peak_mb": meter.peak_mb,
        "cpu_seconds_to_start": {name: round(seconds, 1) for name, seconds in ready.items()},
        "cpu_seconds_an_hour": {name: round((added[name] - ready[name]) * 60 / given.minutes, 1) for name in ready},
        "query_cpu_ms_a_search": round(1000 * (searched["query"] - added["query"]) / len(clips), 1),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
