"""A real kube-apiserver and etcd on loopback. With no controller or kubelet, no pod ever runs."""

import contextlib
import json
import os
import secrets
import subprocess

from tests.containers.engine import run
from tests.support.cluster import ROOT, eventually


class Kubernetes:
    def __init__(self, config):
        self.env = os.environ | {"KUBECONFIG": str(config)}

    def kubectl(self, *args, **options):
        return run("kubectl", *args, env=self.env, **options)

    def helm(self, *args, **options):
        return run("helm", *args, env=self.env, cwd=ROOT, **options)

    def get(self, *args):
        return json.loads(self.kubectl("get", *args, "--output=json").stdout)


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
def api_server(folder, reserve_address):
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
        api = Kubernetes(folder / "config")
        label = ["label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted"]
        eventually(lambda: (folder / "apiserver.crt").exists())
        eventually(lambda: api.kubectl("get", "--raw=/readyz", code=None).returncode == 0)
        eventually(lambda: api.kubectl(*label, code=None).returncode == 0)
        api.kubectl("create", "serviceaccount", "default")
        yield api
