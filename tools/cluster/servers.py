"""Kafka, OpenSearch and SeaweedFS, one node each. Kafka and S3 also listen with TLS and a password."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization
from tools.cluster.install import installed
from tools.cluster.process import Process, fetch, free_port

HOST = "127.0.0.1"
BUCKET = "dimts"
USER, PASSWORD = "dimts", "development-only"
_LIGHT_JAVA = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
_PORTS = (
    *("kafka", "kafka_tls", "kafka_controller", "opensearch", "opensearch_transport", "s3", "s3_tls", "s3_grpc"),
    *(part + kind for part in ("master", "volume", "filer") for kind in ("", "_grpc")),
)


class Servers:
    """Their data, logs and ports.json lie in `folder`. `fast` gives OpenSearch a real server's JVM, to measure it."""

    def __init__(self, folder: Path, *, fast: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self._home = installed()
        self._java = self._home / "programs/lib/jvm/bin/java"
        kept = self.folder / "ports.json"
        self.ports = json.loads(kept.read_text()) if kept.exists() else {name: free_port() for name in _PORTS}
        kept.write_text(json.dumps(self.ports))
        self._certify()
        self.kafka, self.opensearch, self.s3 = self._kafka(), self._opensearch(fast), self._s3()
        self.all = (self.opensearch, self.kafka, self.s3)

    @property
    def variables(self) -> dict[str, str]:
        return {
            "DIMTS_KAFKA": self._address("kafka"),
            "DIMTS_OPENSEARCH": f"http://{self._address('opensearch')}",
            "DIMTS_S3": f"s3://{BUCKET}",
            "DIMTS_S3_ENDPOINT": f"http://{self._address('s3')}",
            "DIMTS_S3_ACCESS_KEY": USER,
            "DIMTS_S3_SECRET_KEY": PASSWORD,
        }

    @property
    def tls_variables(self) -> dict[str, str]:
        """To lay over `variables`. OpenSearch has TLS only with a plugin, which this build lacks."""
        return {
            "DIMTS_KAFKA": self._address("kafka_tls"),
            "DIMTS_KAFKA_CA": str(self.folder / "ca.pem"),
            "DIMTS_KAFKA_USER": USER,
            "DIMTS_KAFKA_PASSWORD": PASSWORD,
            "DIMTS_S3_ENDPOINT": f"https://{self._address('s3_tls')}",
            "DIMTS_S3_CA": str(self.folder / "ca.pem"),
        }

    def start(self) -> None:
        self.opensearch.launch()
        self.s3.launch()
        if not (self.folder / "kafka/meta.properties").exists():
            self._format_kafka()
        self.kafka.launch()
        for server in self.all:
            server.wait_until_ready()

    def _address(self, name: str) -> str:
        return f"{HOST}:{self.ports[name]}"

    def _certify(self) -> None:
        if (self.folder / "ca.pem").exists():
            return
        authority = trustme.CA()
        issued = authority.issue_cert(HOST)
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        (self.folder / "server.pem").write_bytes(key.private_bytes(*pkcs8) + issued.cert_chain_pems[0].bytes())
        authority.cert_pem.write_to_path(self.folder / "ca.pem")

    def _kafka(self) -> Process:
        names = {"OPEN": "kafka", "SECURE": "kafka_tls", "CONTROLLER": "kafka_controller"}
        listeners = ",".join(f"{name}://{self._address(port)}" for name, port in names.items())
        modules = "org.apache.kafka.common.security"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.folder / "kafka",
            "controller.quorum.voters": f"1@{self._address('kafka_controller')}",
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "OPEN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "OPEN",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "server.pem",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512,PLAIN",
            "listener.name.secure.scram-sha-512.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
            "listener.name.secure.plain.sasl.jaas.config": (
                f'{modules}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            ),
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "log.index.size.max.bytes": 1 << 16,
        }
        file = self.folder / "kafka.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        return Process([*self._kafka_java(), "kafka.Kafka", file], self.folder / "kafka.log", self._probe_kafka)

    def _kafka_java(self) -> list[str | Path]:
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        return [self._java, "-Xmx512m", *_LIGHT_JAVA, quiet, "-cp", self._home / "kafka/*"]

    def _format_kafka(self) -> None:
        user = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        options = ["--cluster-id", "ZGltdHMtZGV2ZWxvcG1udA", "--config", self.folder / "kafka.properties"]
        command = [*self._kafka_java(), "kafka.tools.StorageTool", "format", *options, "--add-scram", user]
        with self.kafka.log.open("ab") as log:
            subprocess.run(command, check=True, stdout=log, stderr=log)

    def _probe_kafka(self) -> None:
        """The port opens early, but answers only once the broker serves."""
        with socket.create_connection((HOST, self.ports["kafka"]), timeout=5) as connection:
            connection.sendall(bytes.fromhex("0000000a 0012 0000 00000001 ffff"))  # ApiVersions
            if not connection.recv(4):
                raise ConnectionResetError

    def _opensearch(self, fast: bool) -> Process:
        home, own = self._home / "programs/libexec/opensearch", self.folder / "opensearch"
        for part in ("config", "tmp"):
            (own / part).mkdir(parents=True, exist_ok=True)
        shutil.copy(home / "config/log4j2.properties", own / "config")
        settings = {
            "discovery.type": "single-node",
            "network.host": HOST,
            "http.port": self.ports["opensearch"],
            "transport.port": self.ports["opensearch_transport"],
            "path.data": str(own / "data"),
            "path.logs": str(own / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,  # a tenth of a large disk free is plenty
        }
        (own / "config/opensearch.yml").write_text(json.dumps(settings))
        user = {}
        if os.geteuid() == 0:
            user = {"user": 65534, "group": 65534, "extra_groups": []}
            for path in (own, own / "config", own / "tmp"):
                os.chown(path, 65534, 65534)
        # Its own script starts five JVMs to arrive at about this command.
        command = [
            self._java,
            *(["-Xms4g", "-Xmx4g", "--add-modules=jdk.incubator.vector"] if fast else ["-Xmx1g", *_LIGHT_JAVA]),
            f"-javaagent:{home}/agent/opensearch-agent.jar",
            "--enable-native-access=ALL-UNNAMED",
            "-Dlog4j2.disable.jmx=true",
            "-Dio.netty.noUnsafe=true",
            f"-Djava.io.tmpdir={own}/tmp",
            f"-Dopensearch.path.home={home}",
            f"-Dopensearch.path.conf={own}/config",
            "-Dopensearch.distribution.type=tar",
            "-Dopensearch.bundled_jdk=false",
            *("-cp", home / "lib/*", "org.opensearch.bootstrap.OpenSearch"),
        ]
        health = f"http://{self._address('opensearch')}/_cluster/health?wait_for_status=yellow&timeout=5s"
        return Process(command, self.folder / "opensearch.log", lambda: fetch(health), cwd=own, **user)

    def _s3(self) -> Process:
        own = self.folder / "s3"
        own.mkdir(exist_ok=True)
        keys = [{"accessKey": USER, "secretKey": PASSWORD}]
        identity = {"name": USER, "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (own / "users.json").write_text(json.dumps({"identities": [identity]}))
        flags = {
            "dir": own,
            "ip": HOST,
            "ip.bind": HOST,
            **{f"{part}.port": self.ports[part] for part in ("master", "volume", "filer", "s3")},
            **{f"{part}.port.grpc": self.ports[f"{part}_grpc"] for part in ("master", "volume", "filer", "s3")},
            "master.telemetry": "false",
            "master.raftHashicorp": "true",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 500,
            "volume.minFreeSpace": "100MiB",
            "volume.preStopSeconds": 0,
            "s3": "true",
            "s3.config": own / "users.json",
            "s3.port.https": self.ports["s3_tls"],
            "s3.port.iceberg": 0,
            "s3.cert.file": self.folder / "server.pem",
            "s3.key.file": self.folder / "server.pem",
        }
        command = [self._home / "programs/bin/weed", "-logtostderr", "server", *(f"-{k}={v}" for k, v in flags.items())]
        return Process(command, self.folder / "s3.log", self._probe_s3, cwd=own)

    def _probe_s3(self) -> None:
        """A bucket is a folder in the filer, so this also makes it."""
        fetch(f"http://{self._address('s3')}/healthz")
        marker = f"http://{self._address('filer')}/buckets/{BUCKET}/ready"
        fetch(marker, b"ready", "PUT")
        fetch(marker, method="DELETE")


@contextmanager
def running(folder: Path | None = None, *, fast: bool = False) -> Iterator[Servers]:
    """With no folder, their data is thrown away afterwards."""
    with tempfile.TemporaryDirectory(prefix="dimts-servers-") as temporary:
        os.chmod(temporary, 0o755)
        servers = Servers(folder or Path(temporary), fast=fast)
        try:
            servers.start()
            yield servers
        finally:
            for server in servers.all:
                server.stop() if folder else server.kill()
