"""A real Kubernetes control plane on loopback. There is no kubelet, so no pod ever runs."""

import contextlib
import json
import os
import secrets
import ssl
import subprocess
import time
import urllib.error
import urllib.request

from tests.containers.engine import run
from tests.support.cluster import ROOT, eventually

PODS = "/api/v1/namespaces/default/pods"
# No node can pull this image.
WRONG_IMAGE = "wrong"
CONTROLLERS = "statefulset,garbagecollector,disruption,endpointslice,persistentvolume-binder"


class Kubernetes:
    def __init__(self, folder, address, token):
        self.env = os.environ | {"KUBECONFIG": str(folder / "config")}
        self.address = address
        self.token = token
        tls = ssl.create_default_context(cafile=folder / "apiserver.crt")
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
        )

    def kubectl(self, *args, **options):
        return run("kubectl", *args, env=self.env, **options)

    def helm(self, *args, **options):
        return run("helm", *args, env=self.env, cwd=ROOT, **options)

    def get(self, *args):
        return json.loads(self.kubectl("get", *args, "--output=json").stdout)

    def request(self, method, path, body=None):
        """The server's answer, which is a Status if it refuses. Much faster than kubectl."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(self.address + path, data, headers, method=method)
        try:
            response = self.opener.open(request)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return json.load(response)

    def add_node(self, name, cpus):
        room = {"cpu": str(cpus), "memory": "1Ti", "pods": "100"}
        node = {"metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}}}
        self.request("POST", "/api/v1/nodes", node | {"status": {"capacity": room}})
        self.request("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": None}})

    def add_volume(self, name, mode="ReadWriteOnce"):
        spec = {"capacity": {"storage": "10Gi"}, "accessModes": [mode], "hostPath": {"path": "/x"}}
        self.request(
            "POST", "/api/v1/persistentvolumes", {"metadata": {"name": name}, "spec": spec}
        )

    def report_pods(self):
        """Stands in for the kubelets, and returns the pods by name."""
        pods = {pod["metadata"]["name"]: pod for pod in self.request("GET", PODS)["items"]}
        for name, pod in pods.items():
            if "deletionTimestamp" in pod["metadata"]:
                same = {"uid": pod["metadata"]["uid"]}
                ended = {"gracePeriodSeconds": 0, "preconditions": same}
                self.request("DELETE", f"{PODS}/{name}", ended)
            elif "nodeName" in pod["spec"] and image_of(pod) != WRONG_IMAGE and not is_ready(pod):
                # Long enough ago for any minReadySeconds.
                since = {"lastTransitionTime": "2000-01-01T00:00:00Z"}
                status = {
                    "phase": "Running",
                    "podIP": f"10.0.0.{sorted(pods).index(name) + 1}",
                    "conditions": [{"type": "Ready", "status": "True"} | since],
                }
                same = {"resourceVersion": pod["metadata"]["resourceVersion"]}
                self.request("PATCH", f"{PODS}/{name}/status", {"metadata": same, "status": status})
        return pods

    def await_pod(self, name, condition):
        def found():
            time.sleep(0.2)
            pod = self.report_pods().get(name)
            return pod and condition(pod) and pod

        return eventually(found, lambda: self.kubectl("get", "pods,events").stdout)

    def await_rollout(self, statefulset):
        """Its pods, once all are ready and up to date."""
        path = f"/apis/apps/v1/namespaces/default/statefulsets/{statefulset}"

        def is_current(pod):
            found = self.request("GET", path)
            status, revision = (
                found["status"],
                pod["metadata"]["labels"]["controller-revision-hash"],
            )
            seen = status.get("observedGeneration") == found["metadata"]["generation"]
            return seen and revision == status["updateRevision"] and is_ready(pod)

        count = self.request("GET", path)["spec"]["replicas"]
        return [self.await_pod(f"{statefulset}-{index}", is_current) for index in range(count)]


def image_of(pod):
    return pod["spec"]["containers"][0]["image"]


def is_ready(pod):
    return pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]


@contextlib.contextmanager
def server(folder, program, **flags):
    command = [program, *(f"--{name.replace('_', '-')}={value}" for name, value in flags.items())]
    with (
        (folder / f"{program}.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as process,
    ):
        try:
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def control_plane(folder, reserve_address):
    """Its namespace `default` enforces the `restricted` Pod Security level."""
    store, members, api = (reserve_address() for _ in range(3))
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    run("openssl", "genrsa", "-out", folder / "accounts.pem", "2048")
    cluster = {"server": f"https://{api}", "certificate-authority": f"{folder}/apiserver.crt"}
    config = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "config").write_text(json.dumps(config))
    with (
        server(
            folder,
            "etcd",
            listen_client_urls=f"http://{store}",
            advertise_client_urls=f"http://{store}",
            listen_peer_urls=f"http://{members}",
            initial_advertise_peer_urls=f"http://{members}",
            initial_cluster=f"default=http://{members}",
        ),
        server(
            folder,
            "kube-apiserver",
            etcd_servers=f"http://{store}",
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=api.split(":")[1],
            cert_dir=folder,
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            service_account_issuer="test",
            service_account_key_file="accounts.pem",
            service_account_signing_key_file="accounts.pem",
            service_cluster_ip_range="10.96.0.0/24",
        ),
    ):
        label = ["label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted"]
        eventually(lambda: (folder / "apiserver.key").exists())
        api = Kubernetes(folder, cluster["server"], token)
        eventually(lambda: api.kubectl("get", "--raw=/readyz", code=None).returncode == 0)
        eventually(lambda: api.kubectl(*label, code=None).returncode == 0)
        api.kubectl("create", "serviceaccount", "default")
        # Unequal, so that balancing the load does not spread pods by itself.
        for name, cpus in ("large", 1000), ("small-1", 30), ("small-2", 30):
            api.add_node(name, cpus)
        for index in range(30):
            api.add_volume(f"disk-{index}")
        alone = {"kubeconfig": "config", "leader_elect": "false", "secure_port": 0}
        with (
            server(folder, "kube-controller-manager", controllers=CONTROLLERS, **alone),
            server(folder, "kube-scheduler", **alone),
        ):
            yield api
