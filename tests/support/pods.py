"""Runs the chart's pods without a node, in bubblewrap.

A pod sees this machine's system files and Python, what the Dockerfile puts in its target, and its volumes. Its root
is read-only, its user and variables are the chart's and the image's, and its command is process 1. Pods share this
machine's network, where each listens on a loopback address of its own.
"""

import math
import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import yaml
from tools import image
from tools.cluster.process import Process, fetch

from support.charts import ROOT, target_of

_SYSTEM_PATH = f"{sys.base_prefix}/bin:/usr/bin:/bin"
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/ssl/certs", sys.base_prefix)


@dataclass
class Image:
    variables: dict = field(default_factory=lambda: {"PATH": _SYSTEM_PATH})
    entry: list = field(default_factory=list)
    user: str = "0:0"
    folder: str = "/"
    copies: list = field(default_factory=list)  # (stage, from, to)


def stages():
    """The Dockerfile's, each as its base and its instructions."""
    found = re.findall(r"^FROM (\S+) AS (\S+)\n((?:(?!FROM).*\n)*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    return {name: (base, re.findall(r"^([A-Z]+) (.*)", body, re.MULTILINE)) for base, name, body in found}


def described(target):
    base, instructions = stages()[target]
    result = described(base) if base in stages() else Image()
    for instruction, rest in instructions:
        if instruction == "ENV":
            result.variables |= (one.split("=") for one in rest.replace("$PATH", result.variables["PATH"]).split())
        elif instruction == "COPY":
            result.copies.append(tuple(rest.removeprefix("--from=").split()))
        elif instruction == "ENTRYPOINT":
            result.entry = yaml.safe_load(rest)
        elif instruction == "USER":
            result.user = rest
        elif instruction == "WORKDIR":
            result.folder = rest
    return result


class Images:
    """Each target's files, made by the commands that the Dockerfile runs."""

    def __init__(self, folder):
        self._folder = folder

    def files(self, target):
        root = self._folder / "targets" / target
        if not root.exists():
            for stage, source, destination in described(target).copies:
                made = self._stage(stage) / source[1:]
                shutil.copytree(made, root / destination[1:], symlinks=True, copy_function=os.link, dirs_exist_ok=True)
        return root

    def _stage(self, name):
        root = self._folder / "stages" / name
        if not root.exists():
            (command,) = (rest for instruction, rest in stages()[name][1] if instruction == "RUN")
            *_, script, what, folder = shlex.split(command)
            assert ROOT / script == Path(image.__file__)
            image.install(what, root / folder[1:])
        return root


class Pod(Process):
    def __init__(self, pod, images, folder, *, secrets, hosts, command=()):
        """`secrets` and `hosts` are by name. A `command` takes the place of the pod's, as with `kubectl exec`."""
        self.spec = pod["spec"]
        (self.container,) = self.spec["containers"]
        folder.mkdir(parents=True, exist_ok=True)
        target = target_of(self.container)
        held = described(target)
        self.variables = held.variables | {one["name"]: self._value(one, secrets) for one in self.container["env"]}

        (folder / "hosts").write_text("".join(f"{address} {name}\n" for name, address in hosts.items()))
        (folder / "nsswitch.conf").write_text("hosts: files\n")
        read_only = {path: path for path in _SYSTEM if os.path.exists(path)}
        read_only |= {f"/etc/{name}": folder / name for name in ("hosts", "nsswitch.conf")}
        read_only |= {to: images.files(target) / to[1:] for _, _, to in held.copies}
        sandbox = ["bwrap", "--unshare-pid", "--as-pid-1", "--dev", "/dev", "--proc", "/proc"]
        sandbox += ["--perms", "1777", "--tmpfs", "/dev/shm", "--chdir", held.folder, "--clearenv"]
        for inside, outside in read_only.items():
            sandbox += ["--perms", "0755", "--dir", os.path.dirname(inside), "--ro-bind", outside, inside]
        for mount in self.container["volumeMounts"]:
            bind, inside = "--ro-bind" if mount.get("readOnly") else "--bind", mount["mountPath"]
            sandbox += ["--perms", "0755", "--dir", os.path.dirname(inside)]
            sandbox += [bind, self._volume(mount["name"], folder, secrets), inside]
        if self.container["securityContext"]["readOnlyRootFilesystem"]:
            sandbox += ["--remount-ro", "/"]
        for name, value in self.variables.items():
            sandbox += ["--setenv", name, value]
        if os.geteuid() == 0:  # anyone else stays who they are
            user, group = (self.spec["securityContext"][key] for key in ("runAsUser", "runAsGroup"))
            sandbox += ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"]
        command = command or [*self.container.get("command", held.entry), *self.container.get("args", ())]
        super().__init__([*sandbox, *command], folder / f"{self.container['name']}.log", self._probe_all)

    def address(self, port):
        number = next(one["containerPort"] for one in self.container["ports"] if one["name"] == port)
        return f"{self.variables['DIMTS_OPS_HOST']}:{number}"

    def probe(self, kind):
        asked = self.container[kind]["httpGet"]
        fetch(f"http://{self.address(asked['port'])}{asked['path']}")

    def send(self, number):
        """To process 1, as a node does. bubblewrap passes on no signal, and ends with that process's status."""
        with suppress(psutil.NoSuchProcess):
            for first in psutil.Process(self.pid).children() if self.alive else ():
                first.send_signal(number)

    def wait(self, seconds=900):
        return self._running.wait(seconds)

    def complete(self):
        """Runs a job, and returns its output."""
        self.log.unlink(missing_ok=True)
        self.launch()
        try:
            assert self.wait() == 0, self.output()
        finally:
            self.kill()
        return self.output()

    def _probe_all(self):
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            self.probe(kind)

    def _value(self, variable, secrets):
        if "value" in variable:
            return variable["value"]
        if reference := variable["valueFrom"].get("secretKeyRef"):
            return secrets[reference["name"]][reference["key"]]
        kind, resource = variable["valueFrom"]["resourceFieldRef"]["resource"].split(".")
        cores = str(self.container["resources"][kind][resource])
        return str(math.ceil(float(cores.replace("m", "e-3"))))

    def _volume(self, name, folder, secrets):
        volume = next(one for one in self.spec["volumes"] if one["name"] == name)
        made = folder / name
        made.mkdir(exist_ok=True)
        made.chmod(0o777)
        if "emptyDir" not in volume:
            for item in volume["secret"]["items"]:
                (made / item["path"]).write_text(secrets[volume["secret"]["secretName"]][item["key"]])
        return made
