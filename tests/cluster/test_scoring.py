"""Live scoring between real daemons."""

import csv
import io
import json
import subprocess
import threading
import time

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cleave import Application, CleaveError, Party
from cleave.v1.job_pb2 import SplitIds
from tests.support.cluster import PATIENCE, eventually, read_csv
from tests.support.loans import endless_job, linear, loan_job, write_csv
from tests.support.served import IDS, Served


@pytest.fixture(scope="module")
def served(shared_cluster):
    made = Served(shared_cluster)
    with made.owner:
        yield made


def grpcurl(*args):
    return subprocess.run(
        ["grpcurl", *map(str, args)], capture_output=True, text=True, timeout=PATIENCE
    )


def test_after_every_daemon_restarts_python_and_grpcurl_score_by_id(served):
    bank, bureau = served.bank, served.bureau
    bank.run("deploy", served.job, "--as", "credit@production")
    for party in (bank, bureau):
        party.stop()
    bank.configure(scoring=served.address)
    served.cluster.start(bank, bureau)
    frame = served.owner.score("credit@production", IDS)
    assert set(frame["status"]) == {"ok"}
    assert frame.attrs["job"] == served.job
    served.assert_right(frame)
    for id in IDS[:20]:
        served.assert_right(served.score(id))

    keys = served.folder / "keys"
    bank.run("application", "website", "--out", keys)
    request = ["-d", json.dumps({"model": "credit@production", "ids": IDS[:1]})]
    tls = ["-cacert", keys / "server.pem", "-servername", "cleave"]
    tls += ["-cert", keys / "certificate.pem", "-key", keys / "key.pem"]
    for way in (["-plaintext", f"unix://{bank.folder}/admin.sock"], [*tls, served.address]):
        answer = grpcurl(*request, *way, "cleave.v1.AdminService/Score")
        [row] = json.loads(answer.stdout or answer.stderr)["rows"]
        assert row["scores"] == pytest.approx([served.batch[IDS[0]]], abs=1e-6)
    assert (
        "Unimplemented" in grpcurl(*tls, served.address, "cleave.v1.AdminService/ListJobs").stderr
    )

    with Application(served.address, keys) as website:
        served.assert_right(website.score("credit@production", IDS))
        # The most rows that a request may have. With 20 features, it is above gRPC's own limit.
        wide = pd.DataFrame({"id": IDS[0], "Age": [30] * 10_000})
        wide = wide.assign(**{f"a further feature {n}": 0.5 for n in range(19)})
        for scorer in (website, served.owner):
            scores = scorer.score("credit@production", wide, timeout=PATIENCE)
            assert list(scores["status"]) == ["ok"] * 10_000
        assert [entry["name"] for entry in bank.json("application")] == ["website"]
        bank.run("application", "website", "--remove")
        with pytest.raises(CleaveError, match="is no application's"):
            website.score("credit@production", IDS)
    # A peer's certificate is not an application's.
    own = ["-cert", bureau.folder / "certificate.pem", "-key", bureau.folder / "key.pem"]
    assert (
        grpcurl("-insecure", "-connect-timeout", "1", *own, served.address, "list").returncode != 0
    )


def test_every_row_has_a_status_and_the_cli_has_predicts_columns(served):
    result = served.bank.run("score", served.job, " 00040 ", "00001", "00320", "", "=1+1", "a\tb")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert list(rows[0]) == ["id", "status", "prediction", "score"]
    assert [row["status"] for row in rows] == [
        "ok",
        *["unmatched"] * 2,
        "invalid",
        *["unmatched"] * 2,
    ]
    assert [row["id"] for row in rows[-2:]] == ["=1+1", "a\tb"]
    assert {row["score"] + row["prediction"] for row in rows[1:]} == {""}
    assert '"00001": unmatched: bureau does not hold the id.' in result.stderr
    assert f"Model: {served.job}; bank's loans, version " in result.stderr
    assert "\n'=1+1," in served.bank.run("score", served.job, "=1+1", "--for-spreadsheet").stdout
    assert "even ids that it does not hold" in " ".join(
        served.bank.run("score", "-h").stdout.split()
    )
    assert "no job or alias" in served.bank.run("score", "nothing", "1", code=2).stderr
    assert "Only the leader" in served.bureau.run("score", served.job, "1", code=2).stderr


def test_an_applicant_brings_the_leaders_features_and_none_is_made_up(served):
    bank = pd.read_csv(served.tables["bank"], dtype={"id": str})
    served.assert_right(served.score(bank[40:]))
    new = served.score(pd.DataFrame({"id": ["00320"] * 4, "Age": [30, "30", None, "old"]}))
    assert list(new["status"]) == ["ok", "ok", "ok", "invalid"]
    assert new["score"][0] == new["score"][1] != new["score"][2]
    assert '"old"' in new["reason"][3]
    assert new["parties"][3] == ["bank"]
    assert "lacks Age" in served.score(pd.DataFrame({"id": ["00320"], "Years": [30]}))["reason"][0]
    [row] = served.bank.json("score", served.job, "00320", "--feature", "Age=30")["rows"]
    assert row["score"] == pytest.approx(new["score"][0])


def test_more_rows_than_a_batch_keep_their_order(served):
    ids = IDS * 10
    frame = served.score(ids)
    assert list(frame["id"]) == ids
    served.assert_right(frame)
    with pytest.raises(CleaveError, match="10,000 rows"):
        served.score(IDS * 40)


def test_killing_a_partner_under_load_gives_no_wrong_row_and_recovers(served):
    frames, stop = [], threading.Event()

    def call(first):
        while not stop.is_set():
            frames.append(served.score(IDS[first : first + 16]))

    def then(status):
        count = len(frames)
        eventually(lambda: any(set(frame["status"]) == {status} for frame in frames[count:]))

    callers = [threading.Thread(target=call, args=(16 * n,)) for n in range(4)]
    for caller in callers:
        caller.start()
    try:
        then("ok")
        served.bureau.kill()
        then("unavailable")
        served.cluster.start(served.bureau)
        then("ok")
    finally:
        stop.set()
        for caller in callers:
            caller.join()
    rows = pd.concat(frames)
    served.assert_right(rows[rows["status"] == "ok"])
    missed = rows[rows["status"] != "ok"]
    assert set(missed["status"]) == {"unavailable"}
    assert missed["score"].isna().all()
    assert set(missed["parties"].map(tuple)) == {("bureau",)}


def test_a_frozen_partner_is_named_within_the_deadline_or_done_without(served):
    served.recover()
    alone = served.score("00001", partial=True)
    assert (alone["status"][0], alone["parties"][0]) == ("partial", ["bureau"])
    with served.bureau.frozen():
        assert served.score(IDS[0], timeout=2)["reason"][0] == "bureau did not answer in time."
        partial = served.score(["00001", IDS[1]], partial=True, timeout=2)
        assert list(partial["status"]) == ["partial", "partial"]
        assert partial["score"][0] == pytest.approx(alone["score"][0], abs=1e-6)
    served.recover()
    # The answer that came late is nobody's.
    served.assert_right(served.score(IDS[5:7]))


def test_the_quality_of_partial_scores_is_that_which_was_reported(served):
    [expected] = served.bank.json("status", served.job)["partial"]
    served.bureau.run("revoke", "bank", "histories")
    try:
        eventually(lambda: served.score(IDS[0])["status"][0] == "unavailable")
        scores = served.score(IDS, partial=True).set_index("id")["score"]
    finally:
        served.bureau.run("grant", "bank", "histories")
    held_out = held_out_ids(served)
    labels = pd.read_csv(served.tables["bank"], dtype=str).set_index("id")["Status"]
    auc = roc_auc_score(labels[held_out] == "bad", scores[held_out])
    assert expected["without"] == ["bureau"]
    assert expected["validation"]["auc"] == pytest.approx(auc, abs=1e-6)
    served.recover()


def held_out_ids(served):
    [split] = (served.bank.folder / "blobs").glob("1.split")
    return list(SplitIds.FromString(split.read_bytes()).validation)


def test_scoring_needs_its_grant_whose_rate_is_kept_and_audited(served):
    bureau = served.bureau
    bureau.run("grant", "bank", "histories", "--uses", "train,predict")
    eventually(lambda: "--uses=train,predict,score" in served.score(IDS[0])["reason"][0])
    refusal = served.bank.run("deploy", served.job, "--as", "other", code=1).stderr
    assert "no grant allows this" in refusal
    bureau.run("grant", "bank", "histories", "--max-rate", "5")
    start = time.monotonic()
    served.bank.run("deploy", served.job, "--as", "other")
    rows = pd.concat(served.score(IDS[:50]) for _ in range(3))
    scored = (rows["status"] == "ok").sum()
    assert 5 <= scored <= 5 + 5 * (time.monotonic() - start)
    assert set(rows["reason"]) == {"", "bureau's grant allows fewer ids a second."}

    def audited():
        return [entry["rows"] for entry in bureau.json("audit") if entry["action"] == "score"][-1]

    eventually(lambda: audited() == scored)
    bureau.run("grant", "bank", "histories")
    served.bank.run("deploy", "--remove", "--as", "other")


def test_an_alias_moves_and_moves_back_with_its_tables(served):
    bank, bureau = served.bank, served.bureau
    rows = [row | {"Debt": "9000"} for row in read_csv(served.tables["bureau"])]
    file = write_csv(served.folder / "current.csv", rows)
    bureau.run("dataset", "add", "current", file)
    second = served.owner.train(loan_job(seed=2)).wait(quiet=True).id
    move = ["deploy", second, "--as", "credit@live", "--dataset", "bureau=current"]
    bank.run("deploy", served.job, "--as", "credit@live")
    assert "grant bank current" in bank.run(*move, code=1).stderr
    assert served.owner.score("credit@live", IDS[0]).attrs["job"] == served.job

    bureau.run("grant", "bank", "current")
    assert bank.json(*move)["datasets"] == {"bank": "loans", "bureau": "current"}
    before = served.owner.score("credit@live", IDS)
    served.assert_right(before, served.batch_scores(second, bureau="current"))
    with pytest.raises(CleaveError, match=r"train\.party_dropout"):
        served.owner.score("credit@live", IDS, partial=True)
    assert "is deployed as credit@live" in bank.run("delete", second, code=1).stderr

    # A file that cannot be read changes nothing, and the next that can takes over.
    file.write_text("id,Other\n1,2\n")
    eventually(
        lambda: (
            served.owner.score("credit@live", IDS[0]).attrs == before.attrs
            and 'has no column "Debt"' in bureau.log.read_text()
        )
    )
    bureau.run("dataset", "add", "current", served.tables["bureau"], "--replace")
    eventually(lambda: served.owner.score("credit@live", IDS[0]).attrs != before.attrs)
    after = served.owner.score("credit@live", IDS)
    assert after.attrs["tables"]["bank"] == before.attrs["tables"]["bank"]
    served.assert_right(after, served.batch_scores(second))

    assert bank.json("deploy", "--back", "--as", "credit@live")["job"] == served.job
    served.assert_right(served.owner.score("credit@live", IDS))
    assert (
        "nothing else before" in bank.run("deploy", "--back", "--as", "credit@live", code=1).stderr
    )
    assert served.owner.score(second, IDS[0])["status"][0] == "ok"
    bureau.run("delete", second)
    eventually(lambda: "holds no part" in served.owner.score(second, IDS[0])["reason"][0])
    bank.run("delete", second)
    assert "has been deleted" in bank.run("score", second, IDS[0], code=1).stderr


def test_scoring_goes_on_while_training_has_every_place(served):
    jobs = [served.owner.train(endless_job()) for _ in range(5)]
    try:
        served.bank.await_state(jobs[0].id, "training")
        served.assert_right(served.score(IDS))
    finally:
        for job in jobs:
            job.cancel()


def test_id_rules_bad_rows_and_a_leader_without_features_among_three(cluster):
    bank, bureau, shop = cluster.init("bank"), cluster.partner("bureau"), cluster.partner("shop")
    for party in cluster.parties:
        zeros = "00" * (party is bank)
        rows = [
            {"town": "a,b", "n": f"{zeros}{n}", "y": n % 3, "x": n % 3 + n / 50} for n in range(60)
        ]
        for name in ("d", "later"):
            file = write_csv(cluster.folder / f"{party.folder.name}-{name}.csv", rows)
            party.run("dataset", "add", name, file, "--id=town,n", "--id-rule=n:strip-zeros")
            rows = [rows[1] | {"x": "NA" if party is shop else 1}, *rows[2 + (party is shop) :]]
    for partner in (bureau, shop):
        bank.run("trust", partner.card)
        partner.run("trust", bank.card)
        for name in ("d", "later"):
            partner.run("grant", "bank", name)
    cluster.start(*cluster.parties)
    block = {"dataset": "d", "columns": ["x"], "preprocess": "none", "bottom": [linear(2)]}
    job = {
        "task": "multiclass",
        "parties": [
            {"name": "bureau", **block},
            {"name": "bank", "dataset": "d", "label": "y"},
            {"name": "shop", **block},
        ],
        "top": [linear(3)],
        "train": {"party_dropout": 0.2},
    }
    with Party(bank.folder) as owner:
        model = owner.train(job).wait(quiet=True)
        batch = model.predict()
        pd.testing.assert_frame_equal(
            owner.score(model.id, batch["id"])[batch.columns], batch, atol=1e-6
        )
        owner.deploy(model.id, "m", {"bureau": "later", "shop": "later"})
        rows = owner.score("m", [*(f'"a,b",00{n}' for n in range(4)), "3"], partial=True)
    assert list(rows["status"]) == ["unmatched", "invalid", "partial", "ok", "invalid"]
    assert list(rows["parties"]) == [["bureau", "shop"], ["shop"], ["shop"], [], ["bank"]]
    assert [case["without"] for case in bank.json("status", model.id)["partial"]] == [
        ["bureau"],
        ["shop"],
    ]


def test_a_threshold_moves_the_predictions_of_predict_and_of_an_alias(served):
    file = served.folder / "strict.csv"
    served.bank.run("predict", served.job, "--threshold", "0.9", "-o", file)
    served.owner.deploy(served.job, "strict", threshold=0.9)
    for frame in (pd.read_csv(file).dropna(), served.owner.score("strict", IDS)):
        assert frame["score"].between(0.5, 0.9).any()
        assert list(frame["prediction"] == "bad") == list(frame["score"] >= 0.9)
