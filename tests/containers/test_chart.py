"""The Helm chart, under a real control plane."""

import base64
import json
import shutil

import pytest

from tests.containers.engine import run
from tests.containers.kubernetes import PODS, WRONG_IMAGE, control_plane, image_of
from tests.containers.pods import Pod
from tests.containers.scoring import MODEL, Application
from tests.support.cluster import ROOT, eventually
from tests.support.manual import commands

REQUIRED = "image=cleave,name=bank,identitySecret=bank-identity"
REPLICAS = "replicas.count=2,replicas.keySecret=bank-replication"
RELEASED_COMMIT = "5391fba"


def put_identity(api, name, folder):
    """Puts a new key and certificate in the Secret NAME-identity."""
    key, certificate = folder / "new-key.pem", folder / "new-certificate.pem"
    curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    run(
        "openssl",
        "req",
        "-x509",
        *curve,
        "-subj",
        "/CN=cleave",
        "-keyout",
        key,
        "-out",
        certificate,
    )
    api.kubectl("delete", "secret", f"{name}-identity", "--ignore-not-found")
    api.kubectl("create", "secret", "tls", f"{name}-identity", "--key", key, "--cert", certificate)
    return certificate.read_text()


@pytest.fixture(scope="module")
def api(shared_cluster):
    """With the releases `bureau` and `bank`, as the manual installs them."""
    folder = shared_cluster.folder
    with control_plane(folder, shared_cluster.reserve_address) as made:
        made.add_volume("tables", "ReadOnlyMany")
        spec = {"accessModes": ["ReadOnlyMany"], "resources": {"requests": {"storage": "1Gi"}}}
        claim = {"metadata": {"name": "tables"}, "spec": spec}
        made.request("POST", "/api/v1/namespaces/default/persistentvolumeclaims", claim)
        put_identity(made, "bank", folder)
        (folder / "deploy").symlink_to(ROOT / "deploy")
        script = commands("Kubernetes") + commands("Scoring and replicas")
        run("bash", "-ec", script, cwd=folder, env=made.env | {"image": "cleave"})
        yield made


@pytest.fixture(scope="module")
def released_chart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    run("git", "archive", "-o", folder / "chart.tar", f"{RELEASED_COMMIT}:deploy/chart", cwd=ROOT)
    shutil.unpack_archive(folder / "chart.tar", folder / "chart", filter="data")
    return folder / "chart"


@pytest.fixture
def pod(api, engine, image, tmp_path):
    """Makes the pod of a name, and removes its container afterwards."""
    names = []
    yield lambda name: names.append(name) or Pod(api, engine, name, tmp_path)
    engine.podman("rm", "--force", "--ignore", "--time=0", *names)


def upgrade(api, release, *values, **options):
    values = [f"--set={value}" for value in values]
    return api.helm("upgrade", release, "deploy/chart", "--reuse-values", *values, **options)


def uid(thing):
    return thing["metadata"]["uid"]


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
        "scoring.grpc=true,settings.jobs=8,resetSettings=true,envFrom[0].secretRef.name=passwords",
        f"{REPLICAS},replicas.spread=required,replicas.image=next,replicas.resources.limits.cpu=1,"
        "replicas.serviceAnnotations[0].a=b,scoring.http=true,scoring.service.type=LoadBalancer,"
        "scoring.service.annotations.a=b,scoring.service.loadBalancerSourceRanges[0]=192.0.2.0/24",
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
    [
        ("identitySecret=", "identitySecret"),
        ("advertise=host", "advertise"),
        ("lisen=1", "lisen"),
        ("settings.http=0.0.0.0:80", "Use the value `scoring.http`"),
        ("replicas.count=1", "replicas.keySecret"),
        (f"{REPLICAS},settings.replication.listen=0.0.0.0:1", "settings.replication.listen"),
        (f"{REPLICAS},replicas.settings.name=other", "replicas.settings.name"),
        (f"{REPLICAS},advertise=a:1,replicas.advertise[0]=b:1", "each of the 2 replicas"),
    ],
)
def test_a_bad_value_is_named(api, value, named):
    result = api.helm("template", "deploy/chart", "--set", f"{REQUIRED},{value}", code=1)
    assert named in result.stderr


@pytest.mark.parametrize("statefulset", ["bureau", "bank", "bank-replica"])
def test_the_pod_is_admitted_as_restricted(api, statefulset):
    spec = template(api, statefulset)["spec"]
    assert "created" in admit(api, spec, code=0).stdout
    assert "violates PodSecurity" in admit(api, spec | {"securityContext": {}}, code=1).stderr


def test_the_service_leads_to_the_peers_port_alone(api):
    pod, service = template(api, "bureau"), api.get("service", "bureau")["spec"]
    assert service["selector"].items() <= pod["metadata"]["labels"].items()
    ports = {port["name"]: port["containerPort"] for port in pod["spec"]["containers"][0]["ports"]}
    assert [ports[port["targetPort"]] for port in service["ports"]] == [7443]


def test_a_leader_has_no_service_until_an_upgrade_replaces_its_pod(api):
    api.helm("install", "leader", "deploy/chart", "--set", f"{REQUIRED},listen=false")
    assert "NotFound" in api.kubectl("get", "service", "leader", code=1).stderr
    before = template(api, "leader")["metadata"]["annotations"]
    api.helm("upgrade", "leader", "deploy/chart", "--set", REQUIRED)
    assert template(api, "leader")["metadata"]["annotations"] != before
    assert "leader.default.svc:7443" in api.get("configmap", "leader")["data"]["party.yaml"]


def endpoints(api, service):
    """The pods and the ports that the controller has found for a Service."""
    slices = api.get("endpointslices", f"--selector=kubernetes.io/service-name={service}")["items"]
    return {
        (endpoint["targetRef"]["name"], port["port"])
        for each in slices
        for endpoint in each["endpoints"] or []
        for port in each["ports"] or []
    }


def test_applications_reach_every_daemon_and_replicas_only_the_primary(api):
    pods = [
        pod["metadata"]["name"]
        for name in ("bank", "bank-replica")
        for pod in api.await_rollout(name)
    ]
    wanted = {(pod, port) for pod in pods for port in (7444, 7445)}
    eventually(lambda: endpoints(api, "bank-scoring") == wanted)
    eventually(lambda: endpoints(api, "bank-replication") == {("bank-0", 7446)})


def test_each_of_a_partners_daemons_has_an_address_and_replication_has_none_outside(api):
    values = "advertise=a.example:1,replicas.advertise={b.example:2,c.example:3}"
    values += (
        ",service.type=LoadBalancer,service.annotations.ip=a,replicas.serviceAnnotations[0].ip=b"
    )
    api.helm("install", "partner", "deploy/chart", "--set", f"{REQUIRED},{REPLICAS},{values}")
    api.await_rollout("partner")
    api.await_rollout("partner-replica")
    services = api.get("services", "--selector=app.kubernetes.io/instance=partner")["items"]
    assert {
        each["metadata"]["name"]: (each["spec"]["type"], each["metadata"]["annotations"].get("ip"))
        for each in services
    } == {
        "partner": ("LoadBalancer", "a"),
        "partner-replica-0": ("LoadBalancer", "b"),
        "partner-replica-1": ("LoadBalancer", "a"),
        "partner-replication": ("ClusterIP", None),
    }
    eventually(lambda: endpoints(api, "partner") == {("partner-0", 7443)})
    eventually(lambda: endpoints(api, "partner-replica-1") == {("partner-replica-1", 7443)})
    settings = api.get("configmap", "partner")["data"]["party.yaml"]
    assert "advertise:\n- a.example:1\n- b.example:2\n- c.example:3\n" in settings


def test_a_partys_daemons_are_on_different_nodes(api):
    pods = api.await_rollout("bank") + api.await_rollout("bank-replica")
    assert len({pod["spec"]["nodeName"] for pod in pods}) == 3


def test_a_drain_takes_one_daemon_at_a_time(api):
    def evict(name):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        return api.request("POST", f"{PODS}/{name}/eviction", eviction)["code"]

    api.await_rollout("bank")
    api.await_rollout("bank-replica")
    eventually(lambda: api.get("pdb", "bank")["status"]["currentHealthy"] == 3)
    assert [evict("bank-0"), evict("bank-replica-0")] == [201, 429]
    api.await_rollout("bank")
    eventually(lambda: evict("bank-replica-0") == 201)


def test_a_wrong_image_spares_a_replica_and_the_next_upgrade_replaces_it(api):
    api.helm("install", "typo", "deploy/chart", "--set", f"{REQUIRED},{REPLICAS}")
    api.await_rollout("typo")
    spared, _ = api.await_rollout("typo-replica")
    upgrade(api, "typo", f"image={WRONG_IMAGE}")
    for name in "typo-0", "typo-replica-1":
        api.await_pod(name, lambda pod: image_of(pod) == WRONG_IMAGE)
    assert uid(api.report_pods()["typo-replica-0"]) == uid(spared)
    upgrade(api, "typo", "image=next")
    pods = api.await_rollout("typo") + api.await_rollout("typo-replica")
    assert [image_of(pod) for pod in pods] == ["next"] * 3


def change_policy(api, release):
    """As the manual does."""
    script = commands("Upgrading the chart").replace("bureau", release)
    return run("bash", "-ec", script, cwd=ROOT, env=api.env).stdout


def test_the_released_chart_upgrades_and_changes_its_policy_under_a_running_pod(
    api, released_chart
):
    api.helm("install", "old", released_chart, "--set", REQUIRED)
    api.await_rollout("old")
    claim = api.get("pvc", "data-old-0")
    assert "delete statefulset old --cascade=orphan" in upgrade(api, "old").stdout
    [before] = api.await_rollout("old")

    assert "--cascade=orphan" not in change_policy(api, "old")
    assert api.get("statefulset", "old")["spec"]["podManagementPolicy"] == "Parallel"
    assert [uid(pod) for pod in api.await_rollout("old")] == [uid(before)]

    # The reused values lack every default that is new.
    upgrade(api, "old", REPLICAS, "scoring.http=true")
    assert len(api.await_rollout("old-replica")) == 2
    api.kubectl("delete", "statefulset", "old", "--cascade=orphan")
    api.helm("rollback", "old", "1")
    api.await_rollout("old")
    assert uid(api.get("pvc", "data-old-0")) == uid(claim)


def test_changing_the_policy_frees_a_pod_that_the_released_chart_left_stuck(api, released_chart):
    api.helm("install", "stuck", released_chart, "--set", f"{REQUIRED},image={WRONG_IMAGE}")
    stuck = api.await_pod("stuck-0", lambda pod: "nodeName" in pod["spec"])
    upgrade(api, "stuck", "image=cleave")
    eventually(lambda: api.get("statefulset", "stuck")["status"]["observedGeneration"] == 2)
    assert "deletionTimestamp" not in api.get("pod", "stuck-0")["metadata"]
    assert uid(api.get("pod", "stuck-0")) == uid(stuck)
    change_policy(api, "stuck")
    assert [image_of(pod) for pod in api.await_rollout("stuck")] == ["cleave"]


def test_a_rendered_chart_applies_over_the_released_one_with_its_policy(api, released_chart):
    def apply(chart, values, code=0):
        manifest = api.helm("template", "rendered", chart, "--set", values).stdout
        return api.kubectl("apply", "--filename=-", input=manifest, code=code)

    apply(released_chart, REQUIRED)
    assert "Forbidden" in apply("deploy/chart", REQUIRED, code=1).stderr
    apply("deploy/chart", f"{REQUIRED},podManagementPolicy=OrderedReady")


def test_the_pod_serves_with_the_secrets_identity_and_keeps_a_rotation(api, pod, tmp_path):
    def is_on_card(certificate):
        return certificate.splitlines()[2] in bureau.shell("cat party/card.yaml")

    bureau = pod("bureau-0")
    assert bureau.start() == ""
    assert "bureau.example:7443" in bureau.shell("cat party/card.yaml")
    secret = api.get("secret", "bureau-identity")["data"]
    assert is_on_card(base64.b64decode(secret["tls.crt"]).decode())
    assert bureau.shell("stat --format=%a party/key.pem") == "600\n"
    scrape = r"exec 3<>/dev/tcp/127.0.0.1/9464; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3"
    assert "200 OK" in bureau.shell(scrape)
    assert any("is ready" in str(json.loads(line)) for line in bureau.log().splitlines())

    bureau.shell("cleave -C party certificate --next; cleave -C party certificate --switch")
    rotated = bureau.shell("cat party/certificate.pem")
    bureau.start()
    assert is_on_card(rotated)
    replaced = put_identity(api, "bureau", tmp_path)
    bureau.start()
    assert is_on_card(replaced)


def test_a_released_volume_gets_the_settings_and_keeps_the_owners_keys(api, pod, released_chart):
    api.helm("install", "edited", released_chart, "--set", REQUIRED)
    bank = pod("edited-0")
    bank.start()
    bank.shell("echo 'retry: 2h' >>party/party.yaml")

    upgrade(api, "edited", "metrics.enabled=false,settings.jobs=8,settings.limits.ids=300000000")
    assert bank.start() == "Kept these keys of /data/party/party.yaml: retry\n"
    settings = bank.shell("cat party/party.yaml")
    assert "jobs: 8\nlimits:\n  ids: 300000000\nretry: 2h\n" in settings
    assert "metrics" not in settings

    bank.shell("echo 'misspelt: 1' >>party/party.yaml")
    upgrade(api, "edited", "resetSettings=true")
    assert "warning: replaced these keys of /data/party/party.yaml: retry misspelt." in bank.start()
    assert "misspelt" in bank.shell("cat party/party.yaml.edited-*")


def test_replicas_score_without_their_primaries_until_they_lag(api, engine, pod, tmp_path):
    one = "replicas.count=1,tablesClaim=tables,replicas.keySecret=bank-replication"
    leads = "listen=false,scoring.grpc=true,scoring.http=true"
    api.helm("install", "lender", "deploy/chart", "--set", f"{REQUIRED},{one},{leads}")
    partner = "image=cleave,name=bureau,identitySecret=bureau-identity"
    api.helm("install", "agency", "deploy/chart", "--set", f"{partner},{one}")
    names = ("lender-0", "agency-0", "lender-replica-0", "agency-replica-0")
    bank, bureau, bank_replica, bureau_replica = pods = [pod(name) for name in names]
    for each in pods:
        each.start()

    for party, peer in (bank, bureau), (bureau, bank):
        card = peer.shell("cat party/card.yaml")
        party.shell("cat >peer.yaml; cleave -C party trust peer.yaml", input=card)
    bureau.shell("cleave -C party dataset add histories /tables/bureau.csv")
    bureau.shell("cleave -C party grant bank histories --level guarded")
    bank.shell("cleave -C party dataset add loans /tables/bank.csv")
    job = bank.shell("cleave -C party train /tables/automatic.yaml").strip()
    bank.shell(f"cleave -C party deploy {job} --as {MODEL}")
    application = Application(engine, bank.shell, tmp_path)
    score = pytest.approx(application.over_http(bank.address("http")), abs=1e-6)
    assert application.over_grpc(bank_replica.address("grpc")) == score
    assert [each["name"] for each in bureau.json("replicas")] == [bureau_replica.name]

    bank.stop()
    bureau.stop()
    # A restart needs no primary either.
    bank_replica.start()
    assert application.over_http(bank_replica.address("http")) == score

    for release, primary, replica in (
        ("lender", bank, bank_replica),
        ("agency", bureau, bureau_replica),
    ):
        upgrade(api, release, "settings.replication.max_lag=10s")
        primary.start()
        eventually(lambda own=replica: own.shell("cleave -C party health").count("for 10 s"))
        primary.stop()
        eventually(lambda replica=replica: not replica.passes("readinessProbe"))
        assert replica.passes("livenessProbe")
        assert replica.passes("startupProbe")
