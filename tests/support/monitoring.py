"""The dashboard and the alerts, and a real Prometheus that finds pods as the one in k8s/ does."""

import json
import time
from contextlib import contextmanager
from urllib.parse import urlencode

import yaml
from tools.cluster.process import Process, fetch, free_port

from support.charts import CHART, NAMESPACE, ROOT

DASHBOARD = json.loads((CHART / "monitoring/dashboard.json").read_text())
ALERTS_FILE = CHART / "monitoring/alerts.yaml"
ALERTS = [rule for group in yaml.safe_load(ALERTS_FILE.read_text())["groups"] for rule in group["rules"]]


class Prometheus:
    def __init__(self, address):
        self._address = address
        self._since = time.time()

    def get(self, path, **parameters):
        return json.loads(fetch(f"http://{self._address}/api/v1/{path}?{urlencode(parameters)}"))["data"]

    def now(self, query):
        return [float(one["value"][1]) for one in self.get("query", query=query)["result"]]

    def ever(self, query):
        """Every number that a graph of the whole run would draw."""
        series = self.get("query_range", query=query, start=self._since, end=time.time(), step=1)["result"]
        return [float(value) for one in series for _, value in one["values"] if value != "NaN"]


@contextmanager
def running_prometheus(api, folder):
    """With that one's configuration and account, but in a hurry."""
    config = yaml.safe_load((ROOT / "k8s/config/prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "2s", "evaluation_interval": "2s"}
    config["rule_files"] = [str(ALERTS_FILE)]
    token = api.kubectl("create", "token", "prometheus", "-n", NAMESPACE).strip()
    config["scrape_configs"][0]["kubernetes_sd_configs"][0]["kubeconfig_file"] = str(api.config_for("reader", token))
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=.", f"--web.listen-address={address}"]
    process = Process(command, folder / "prometheus.log", lambda: fetch(f"http://{address}/-/ready"), cwd=folder)
    try:
        process.start()
        yield Prometheus(address)
    finally:
        process.kill()
