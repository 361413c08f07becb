"""Many jobs at once, and input past the limits."""

import contextlib
import gzip
import json

import pytest

from tests.support.cluster import cleave, eventually
from tests.support.loans import endless_job, linear, loan_job, loan_tables


def led_by(leader, partners, **train):
    job = loan_job(**train)
    own, other = job["parties"]
    job["parties"] = [own | {"name": leader}, *(other | {"name": name} for name in partners)]
    return job


@pytest.fixture
def mesh(cluster):
    """Three parties that each run one job at a time in each role, and may lead one another."""
    tables = loan_tables(cluster.folder)
    parties = {name: cluster.partner(name) for name in "abc"}
    for party in parties.values():
        party.configure(jobs=1)
        party.run("dataset", "add", "loans", tables["bank"])
        party.run("dataset", "add", "histories", tables["bureau"])
        for name, peer in parties.items():
            if peer is not party:
                party.run("trust", peer.card)
                party.run("grant", name, "histories")
    cluster.start(*parties.values())
    return parties


def test_jobs_queue_and_say_why_and_one_that_fails_touches_no_other(mesh):
    a, b, c = mesh.values()
    first = a.start_job(led_by("a", "b", epochs=1_000_000))
    b.await_state(first, "training")
    diverging = a.start_job(led_by("a", "c") | {"optimizer": {"optimizer": "SGD", "lr": 1e30}})
    behind, withdrawn, visiting = (
        a.start_job(led_by("a", "c")),
        a.start_job(led_by("a", "c")),
        c.start_job(led_by("c", "b")),
    )
    for party, job_id, reason in [
        (a, behind, "a leads at most 1 job at once"),
        (c, visiting, "b is a partner in as many jobs as it allows"),
        (b, visiting, "b is a partner in at most 1 job at once"),
    ]:
        party.await_state(job_id, "queued")
        assert reason in party.run("status", job_id).stdout
    for job_id in (withdrawn, first):
        a.run("cancel", job_id)
    assert "diverged" in a.run("wait", diverging, code=1).stderr
    a.run("wait", behind)
    c.run("wait", visiting)


@pytest.fixture
def single(cluster):
    """A bank and a bureau, and the endless job that has their one place."""
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder), relayed=True, jobs=1)
    first = bank.start_job(endless_job())
    bank.await_state(first, "training")
    return bank, bureau, first


def test_a_queue_keeps_its_order_through_restarts_and_a_cut(cluster, single):
    bank, bureau, first = single
    queued = [bank.start_job(loan_job()) for _ in range(3)]
    for _ in range(3):
        bank.kill()
        cluster.start(bank)
        bank.await_state(first, "training")
    bureau.relay.cut()
    eventually(lambda: f"{first}: waiting" in bank.log.read_text())
    bank.await_state(first, "training")
    assert [bank.json("status", job_id)["state"] for job_id in queued] == ["queued"] * 3
    bank.run("cancel", first)
    for job_id in queued:
        bank.run("wait", job_id)
    log = bank.log.read_text()
    assert sorted(queued, key=lambda job_id: log.index(f"{job_id}: done")) == queued


def test_a_queued_job_outlasts_a_partner_that_is_away(cluster, single):
    bank, bureau, first = single
    behind = bank.start_job(loan_job())
    bank.await_state(behind, "queued")
    bureau.kill()
    eventually(lambda: f"{behind}: waiting" in bank.log.read_text())
    bank.run("cancel", first)
    cluster.start(bureau)
    bank.run("wait", behind)


def test_daemons_that_lead_each_others_jobs_never_deadlock(mesh):
    orders = [("a", "bc"), ("b", "ca"), ("c", "ab"), ("a", "cb"), ("b", "ac"), ("c", "ba")]
    jobs = [
        (mesh[own], mesh[own].start_job(led_by(own, others, epochs=30)))
        for own, others in orders * 2
    ]
    assert [party.json("wait", job_id)["state"] for party, job_id in jobs] == ["done"] * 12


def test_a_job_past_a_peers_limit_of_streams_waits_its_turn(cluster):
    bank, _ = cluster.bank_and_bureau(loan_tables(cluster.folder), limits={"streams": 1})
    first = bank.start_job(endless_job())
    bank.await_state(first, "training")
    second = bank.start_job(loan_job())
    eventually(lambda: "limits.streams" in bank.run("status", second).stdout)
    bank.run("cancel", first)
    bank.run("wait", second)


@pytest.fixture(scope="module")
def capped(shared_cluster):
    """Daemons that cannot allocate 1 GB, with the default limits."""
    pair = shared_cluster.bank_and_bureau(loan_tables(shared_cluster.folder))
    for party in pair:
        party.stop()
        party.launcher = ["prlimit", "--data=1000000000"]
    shared_cluster.start(*pair)
    return pair


@contextlib.contextmanager
def limits(party, values):
    party.configure(limits=values)
    party.reload()
    try:
        yield
    finally:
        party.configure(limits={})
        party.reload()


def with_bottom(*layers, **train):
    job = loan_job(**train)
    job["parties"][1]["bottom"] = list(layers)
    return json.dumps(job)


ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
HUGE = {
    "job_bytes": "#" * (2 << 20),
    "job_depth": "[" * 100 + "]" * 100,
    "job_values": ALIASES,
    "parameters": with_bottom(linear(100_000_000), linear(1)),
    "activations": with_bottom(linear(2_000_000), linear(1), batch_size=-1),
}


@pytest.mark.parametrize("limit", HUGE)
def test_a_huge_job_is_refused_before_it_is_allocated(capped, tmp_path, limit):
    (tmp_path / "job.yaml").write_text(HUGE[limit])
    assert f"limits.{limit}" in capped[0].run("train", tmp_path / "job.yaml", code=2).stderr
    capped[0].train(loan_job(epochs=1))


def test_a_line_without_an_end_is_refused_before_it_is_read(capped, tmp_path):
    bank, bureau = capped
    table = tmp_path / "t.csv"
    table.write_text("id,x\n1,2\n")
    bureau.run("dataset", "add", "endless", table)
    bureau.run("grant", "bank", "endless")
    table.write_bytes(gzip.compress(b"id,x\n1,") + gzip.compress(b"9" * (1 << 20)) * 2000)
    job = loan_job()
    job["parties"][1]["dataset"] = "endless"
    job_id = bank.train(job, code=2).stdout.strip()
    assert "line 2 is longer than the limit" in bureau.json("status", job_id)["error"]


@pytest.mark.parametrize(
    ("limit", "value", "code"),
    [
        ("parameters", 30, 2),
        ("activations", 1000, 2),
        ("ids", 305, 2),
        ("line_bytes", 20, 2),
        ("tensor_bytes", "1 kB", 1),
    ],
)
def test_a_partner_sets_its_own_limits_and_names_the_one_that_refuses(capped, limit, value, code):
    bank, bureau = capped
    with limits(bureau, {limit: value}):
        assert f"(limits.{limit} in party.yaml)" in bank.train(loan_job(), code=code).stderr
    assert f"(limits.{limit} in party.yaml)" in bureau.log.read_text()


def test_check_refuses_a_layer_that_train_would(capped, tmp_path):
    file = tmp_path / "job.json"
    file.write_text(with_bottom(linear(200_000), linear(1)))
    for result in (
        cleave("check", file, code=2),
        capped[0].run("check", file, code=2),
        capped[0].run("train", file, code=2),
    ):
        assert "limits.activations" in result.stderr


def test_a_job_file_may_be_as_large_as_the_limit_says(capped, tmp_path):
    file = tmp_path / "job.yaml"
    file.write_text("#" * 5_000_000 + "\n" + json.dumps(loan_job(epochs=1)))
    with limits(capped[0], {"job_bytes": "64MiB"}):
        assert capped[0].json("train", file)["state"] == "done"


def test_a_pipeline_is_refused_if_its_errors_would_not_fit_the_link(cluster):
    tables = loan_tables(cluster.folder)
    bank, _ = cluster.bank_and_bureau(tables, limits={"tensor_bytes": "1MiB"})
    job = json.loads(with_bottom(linear(8192), epochs=1, batch_size=8, pipeline=5))
    assert "(limits.tensor_bytes in party.yaml). Use at most 4" in bank.train(job, code=2).stderr


def test_a_name_stays_a_name(cluster):
    bank, _ = cluster.bank_and_bureau(loan_tables(cluster.folder))
    text = "../../x'); DROP TABLE jobs; --"
    before = set(cluster.folder.iterdir())
    job_id = bank.train(loan_job() | {"name": text}, "--request-id", text).stdout.strip()
    assert bank.json("status", job_id)["name"] == text
    for command in ("status", "resume", "cancel", "delete"):
        assert "There is no job" in bank.run(command, text, code=2).stderr
    assert set(cluster.folder.iterdir()) == before | {cluster.folder / "job.json"}
