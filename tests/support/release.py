"""The chart's release as `support.pods` runs it, over real servers that ask for TLS and passwords where they can."""

import json
import random
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from tools.cluster.process import fetch
from tools.image import SERVICES

from support.charts import pod_of, render
from support.cluster import PARTITIONS
from support.pods import Pod


class Release:
    def __init__(self, variables, images, folder):
        """`variables` say where the servers are, with their TLS ports."""
        self._images, self._folder = images, folder
        self._secrets = {
            "kafka": {"username": variables["DIMTS_KAFKA_USER"], "password": variables["DIMTS_KAFKA_PASSWORD"]},
            "s3": {"accessKey": variables["DIMTS_S3_ACCESS_KEY"], "secretKey": variables["DIMTS_S3_SECRET_KEY"]},
            "ca": {"ca.crt": Path(variables["DIMTS_KAFKA_CA"]).read_text()},
        }
        bucket = {"url": variables["DIMTS_S3"], "endpoint": variables["DIMTS_S3_ENDPOINT"]}
        values = {
            "clusterName": variables["DIMTS_CLUSTER_NAME"],
            "kafka": {
                "servers": variables["DIMTS_KAFKA"],
                "secret": "kafka",
                "caSecret": "ca",
                "partitions": PARTITIONS,
            },
            "opensearch": {"url": variables["DIMTS_OPENSEARCH"]},
            "s3": {**bucket, "secret": "s3", "caSecret": "ca"},
            "languageModel": {"enabled": True},
            "keda": {"enabled": True},
            **{worker: {"autoscaling": {"maxReplicas": PARTITIONS}} for worker in ("detector", "asr")},
        }
        self.objects = render(**values)
        network = f"127.{random.SystemRandom().randrange(1, 255)}.{random.SystemRandom().randrange(255)}"
        addresses = {service: f"{network}.{place}" for place, service in enumerate(SERVICES, 1)}
        self._hosts = {
            one["metadata"]["name"]: addresses[one["spec"]["selector"]["app.kubernetes.io/component"]]
            for one in self.objects.values()
            if one["kind"] == "Service"
        }
        self.services = {
            service: self._pod(render(**values, listenOn=address)[f"Deployment/dimts-{service}"])
            for service, address in addresses.items()
        }

    def job(self, name):
        return self._pod(self.objects[name])

    def dimts(self, *arguments):
        """In the tools pod."""
        return self._pod(self.objects["Deployment/dimts-tools"], ["dimts", *arguments]).complete()

    def ask(self, path, body=None, **parameters):
        return json.loads(fetch(f"http://{self.services['query'].address('http')}{path}?{urlencode(parameters)}", body))

    @contextmanager
    def running(self):
        self.job("Job/dimts-setup").complete()
        with ExitStack() as stack:
            for pod in self.services.values():
                stack.callback(pod.kill)
                pod.launch()
            for pod in self.services.values():
                pod.wait_until_ready()
            yield self

    def _pod(self, workload, command=()):
        folder = self._folder / workload["metadata"]["name"]
        return Pod(pod_of(workload), self._images, folder, secrets=self._secrets, hosts=self._hosts, command=command)
