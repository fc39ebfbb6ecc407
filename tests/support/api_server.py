"""A real kube-apiserver and its etcd, on loopback. There is no node, and no controller."""

import json
import secrets
import ssl
import urllib.request
from contextlib import ExitStack, contextmanager

import trustme
import yaml
from tools.cluster.process import Process, fetch, free_port

from support.charts import run

HOST = "127.0.0.1"


class ApiServer:
    def __init__(self, folder, address):
        self._folder, self._address = folder, address
        self.config = None

    def config_for(self, user, token):
        """The path of a kubeconfig."""
        cluster = {"server": self._address, "certificate-authority": str(self._folder / "ca.pem")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
            "current-context": "test",
        }
        path = self._folder / f"{user}.kubeconfig"
        path.touch(0o600)
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *arguments, given=None):
        return run("kubectl", f"--kubeconfig={self.config}", f"--cache-dir={self._folder}", *arguments, given=given)

    def create(self, namespace, objects, *flags):
        """An unknown field, and any warning, is an error."""
        strict = ("--validate=strict", "--warnings-as-errors", *flags)
        self.kubectl("create", "-n", namespace, *strict, "-f", "-", given=yaml.safe_dump_all(objects))

    def get(self, namespace, kinds):
        return json.loads(self.kubectl("get", kinds, "-n", namespace, "-o", "json"))["items"]

    def set_status(self, namespace, name, status):
        patch = json.dumps({"status": status})
        self.kubectl("patch", name, "-n", namespace, "--subresource=status", "--type=merge", "-p", patch)


@contextmanager
def running_api_server(folder):
    authority, token = trustme.CA(), secrets.token_hex()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert(HOST)
    issued.private_key_pem.write_to_path(folder / "key.pem")
    issued.cert_chain_pems[0].write_to_path(folder / "certificate.pem")
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")

    store, peer, port = f"http://{HOST}:{free_port()}", f"http://{HOST}:{free_port()}", free_port()
    etcd_flags = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
    }
    api_flags = {
        "etcd-servers": store,
        "bind-address": HOST,
        "advertise-address": HOST,
        "endpoint-reconciler-type": "none",  # which a loopback address needs
        "secure-port": port,
        "tls-cert-file": folder / "certificate.pem",
        "tls-private-key-file": folder / "key.pem",
        "token-auth-file": folder / "tokens.csv",
        "authorization-mode": "RBAC",
        "service-account-issuer": f"https://{HOST}:{port}",
        "service-account-key-file": folder / "key.pem",
        "service-account-signing-key-file": folder / "key.pem",
        "service-cluster-ip-range": "10.96.0.0/16",
    }
    trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=folder / "ca.pem"))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting)
    programs = {
        "etcd": (etcd_flags, lambda: fetch(f"{store}/health")),
        "kube-apiserver": (api_flags, lambda: opener.open(f"https://{HOST}:{port}/readyz", timeout=30).close()),
    }
    with ExitStack() as stack:
        for name, (flags, probe) in programs.items():
            process = Process([name, *(f"--{k}={v}" for k, v in flags.items())], folder / f"{name}.log", probe)
            stack.callback(process.kill)
            process.start()
        server = ApiServer(folder, f"https://{HOST}:{port}")
        server.config = server.config_for("admin", token)
        yield server
