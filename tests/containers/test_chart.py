"""The Helm chart, as a real API server stores it."""

import base64
import json

import pytest

from tests.containers.engine import run
from tests.containers.kubernetes import api_server
from tests.containers.manual import commands
from tests.support.cluster import ROOT, eventually

REQUIRED = "image=cleave,name=bank,identitySecret=identity"


@pytest.fixture(scope="module")
def api(shared_cluster):
    """With the release `bureau`, as the manual installs it."""
    folder = shared_cluster.folder
    with api_server(folder, shared_cluster.reserve_address) as made:
        (folder / "deploy").symlink_to(ROOT / "deploy")
        run("bash", "-ec", commands("Kubernetes"), cwd=folder, env=made.env | {"image": "cleave"})
        yield made


def template(api, release):
    return api.get("statefulset", release)["spec"]["template"]


def admit(api, spec, code):
    """Offers the server the pod that a StatefulSet's controller would make."""
    data = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
    spec = spec | {"volumes": [*spec["volumes"], data]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, "spec": spec}
    create = ["create", "--dry-run=server", "--filename=-"]
    return api.kubectl(*create, input=json.dumps(pod), code=code)


@pytest.mark.parametrize(
    "values",
    [
        "log=text",
        "listen=false,metrics.enabled=false",
        "storage.className=fast,nodeSelector.disk=ssd,tolerations[0].operator=Exists,"
        "imagePullSecrets[0].name=registry,service.type=LoadBalancer,service.annotations.a=b,"
        "service.loadBalancerSourceRanges[0]=192.0.2.0/24",
    ],
)
def test_the_server_knows_every_field(api, values):
    values = ["--set", f"{REQUIRED},{values}"]
    api.helm("lint", "--strict", "deploy/chart", *values)
    manifest = api.helm("template", "other", "deploy/chart", *values).stdout
    create = ["create", "--dry-run=server", "--validate=strict", "--filename=-"]
    assert "statefulset.apps/other created" in api.kubectl(*create, input=manifest).stdout


@pytest.mark.parametrize(
    ("value", "named"),
    [("identitySecret=", "identitySecret"), ("advertise=host", "advertise"), ("lisen=1", "lisen")],
)
def test_a_bad_value_is_named(api, value, named):
    result = api.helm("template", "deploy/chart", "--set", f"{REQUIRED},{value}", code=1)
    assert named in result.stderr


def test_the_pod_is_admitted_as_restricted(api):
    spec = template(api, "bureau")["spec"]
    assert "created" in admit(api, spec, code=0).stdout
    assert "violates PodSecurity" in admit(api, spec | {"securityContext": {}}, code=1).stderr


def test_the_service_leads_to_the_peers_port_alone(api):
    pod, service = template(api, "bureau"), api.get("service", "bureau")["spec"]
    assert service["selector"].items() <= pod["metadata"]["labels"].items()
    ports = {port["name"]: port["containerPort"] for port in pod["spec"]["containers"][0]["ports"]}
    assert [ports[port["targetPort"]] for port in service["ports"]] == [7443]


def test_a_leader_has_no_service_until_an_upgrade_replaces_its_pod(api):
    api.helm("install", "bank", "deploy/chart", "--set", f"{REQUIRED},listen=false")
    assert "NotFound" in api.kubectl("get", "service", "bank", code=1).stderr
    before = template(api, "bank")["metadata"]["annotations"]
    api.helm("upgrade", "bank", "deploy/chart", "--set", REQUIRED)
    assert template(api, "bank")["metadata"]["annotations"] != before
    assert "bank.default.svc:7443" in api.get("configmap", "bank")["data"]["party.yaml"]


def test_the_pods_commands_serve_with_the_secrets_identity(api, engine, image, tmp_path):
    spec = template(api, "bureau")["spec"]
    secret = api.get("secret", "bureau-identity")["data"]
    files = {
        "settings": api.get("configmap", "bureau")["data"],
        "identity": {name: base64.b64decode(text).decode() for name, text in secret.items()},
        "tables": {},
    }
    sources = {"data": "pod-data"}
    for volume, contents in files.items():
        sources[volume] = tmp_path / volume
        sources[volume].mkdir()
        for name, text in contents.items():
            (sources[volume] / name).write_text(text)

    def start(container, *options):
        mounts = [f"-v={sources[m['name']]}:{m['mountPath']}" for m in container["volumeMounts"]]
        user = "--user={runAsUser}:{runAsGroup}".format(**spec["securityContext"])
        confined = [user, "--read-only", "--read-only-tmpfs=false", "--cap-drop=ALL"]
        engine.podman("run", *options, *confined, *mounts, image, *container["command"])

    def inside(*command, **options):
        return engine.podman("exec", "pod", *command, **options)

    [prepare], [daemon] = spec["initContainers"], spec["containers"]
    # The second time is a restart, on a volume that holds the party.
    start(prepare, "--rm")
    start(prepare, "--rm")
    start(daemon, "--detach", "--name=pod")
    for probe in "startupProbe", "readinessProbe", "livenessProbe":
        command = daemon[probe]["exec"]["command"]
        eventually(lambda command=command: inside(*command, code=None).returncode == 0)

    card = inside("cat", "party/card.yaml").stdout
    assert "bureau.example:7443" in card
    assert files["identity"]["tls.crt"].splitlines()[1] in card
    assert inside("stat", "--format=%a", "party/key.pem").stdout == "600\n"
    scrape = r"exec 3<>/dev/tcp/127.0.0.1/9464; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3"
    assert "200 OK" in inside("bash", "-c", scrape).stdout
    log = engine.podman("logs", "pod").stderr.splitlines()
    assert any("is ready" in str(json.loads(line)) for line in log)
