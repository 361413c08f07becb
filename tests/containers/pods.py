"""Runs a pod that the control plane has made, with podman in place of a kubelet."""

import base64
import json
import shutil

from tests.support.cluster import ROOT, eventually

PROBES = ("startupProbe", "readinessProbe", "livenessProbe")


class Pod:
    """It has the DNS name of each Service that selects it, and the credit example's tables."""

    def __init__(self, api, engine, name, folder):
        self.api = api
        self.engine = engine
        self.name = name
        self.folder = folder / name
        engine.podman("network", "create", "pods", code=None)

    def source(self, volume):
        if volume["name"] == "tables":
            return ROOT / "examples" / "credit"
        if claim := volume.get("persistentVolumeClaim"):
            return claim["claimName"]
        if "configMap" in volume:
            files = self.api.get("configmap", volume["configMap"]["name"])["data"]
        else:
            secret = self.api.get("secret", volume["secret"]["secretName"])["data"]
            files = {name: base64.b64decode(text).decode() for name, text in secret.items()}
        folder = self.folder / volume["name"]
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
            if "secret" in volume:
                (folder / name).chmod(volume["secret"]["defaultMode"])
                shutil.chown(folder / name, group=self.spec["securityContext"]["fsGroup"])
        return folder

    def start(self):
        """Starts the pod as it is now specified, and returns what its init container logs."""
        self.engine.podman("rm", "--force", "--ignore", self.name)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.api.await_rollout(self.name.rpartition("-")[0])
        pod = self.api.get("pod", self.name)
        self.spec = pod["spec"]
        sources = {volume["name"]: self.source(volume) for volume in self.spec["volumes"]}
        names = [
            f"--network-alias={service['metadata']['name']}.default.svc"
            for service in self.api.get("services")["items"]
            if service["spec"].get("selector", {"": ""}).items()
            <= pod["metadata"]["labels"].items()
        ]

        def run(container, *options):
            mounts = [
                f"-v={sources[m['name']]}:{m['mountPath']}:{'ro' if m.get('readOnly') else 'rw'}"
                for m in container["volumeMounts"]
            ]
            user = "--user={runAsUser}:{runAsGroup}".format(**self.spec["securityContext"])
            confined = [user, "--read-only", "--read-only-tmpfs=false", "--cap-drop=ALL"]
            options = [*options, *confined, *mounts, f"--hostname={self.name}", "--network=pods"]
            return self.engine.podman("run", *options, container["image"], *container["command"])

        [prepare], [self.daemon] = self.spec["initContainers"], self.spec["containers"]
        prepared = run(prepare, "--rm")
        run(self.daemon, "--detach", f"--name={self.name}", *names)
        for probe in PROBES:
            eventually(lambda probe=probe: self.passes(probe), self.log)
        return prepared.stderr

    def stop(self):
        self.engine.podman("stop", "--time=30", self.name)
        assert self.engine.inspect(self.name, ".State.ExitCode") == "0"

    def address(self, port):
        [number] = [each["containerPort"] for each in self.daemon["ports"] if each["name"] == port]
        host = self.engine.inspect(self.name, ".NetworkSettings.Networks.pods.IPAddress")
        return f"{host}:{number}"

    def passes(self, probe):
        if command := self.daemon[probe].get("exec"):
            result = self.engine.podman("exec", self.name, *command["command"], code=None)
        else:
            get = self.daemon[probe]["httpGet"]
            url = f"{get['scheme'].lower()}://{self.address(get['port'])}{get['path']}"
            # A kubelet does not verify the certificate either.
            options = ["--fail", "--insecure", "--noproxy", "*", "--max-time", "10"]
            result = self.engine.on_host("curl", *options, url, code=None)
        return result.returncode == 0

    def shell(self, script, **options):
        return self.engine.podman("exec", "-i", self.name, "bash", "-ec", script, **options).stdout

    def json(self, command):
        return json.loads(self.shell(f"cleave -C party --json {command}"))

    def log(self):
        return self.engine.podman("logs", self.name).stderr
