"""The Python package's DataFrames, views and failover, against one pair of real daemons."""

import copy
import datetime
import decimal
import html
import pickle
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from google.protobuf.json_format import MessageToDict

from cleave import Application, CleaveError, Party
from cleave.v1 import job_pb2
from tests.support.cluster import PATIENCE, Cluster
from tests.support.loans import endless_job, loan_job, loan_tables

NAME = '"></iframe><script>alert(1)</script>'


class Lender:
    """A bank with a column of each type, its table as pandas reads it, and a compared model."""

    def __init__(self, cluster: Cluster):
        self.cluster = cluster
        tables = loan_tables(cluster.folder)
        loans = pd.read_csv(tables["bank"], dtype={"id": str})
        number = np.arange(len(loans))
        self.loans = loans.assign(
            Age=loans["Age"].mask(number % 7 == 0),
            Home=pd.Series(["rent", "own", None] * 100),
            Insured=number % 2 == 0,
            Opened=pd.Timestamp("2030-01-01") + pd.to_timedelta(number * 3, "D"),
            Rate=1 + number % 8 / 8,
        )
        self.loans.to_csv(tables["bank"], index=False)
        self.bank, self.bureau = cluster.bank_and_bureau(tables)
        self.owner = Party(self.bank.folder)
        self.job = self.owner.train(loan_job(compare=True) | {"name": NAME}).wait(quiet=True)
        self.scores = self.job.predict().set_index("id")["score"]
        self.some = self.loans[100:40:-1]

    def assert_right(self, frame, ids):
        assert list(frame["id"]) == list(ids)
        assert set(frame["status"]) == {"ok"}
        assert list(frame["score"]) == pytest.approx(list(self.scores[list(ids)]), abs=1e-6)

    def assert_nothing_left(self):
        names = [dataset["name"] for dataset in self.bank.json("dataset", "list")]
        assert not [name for name in names if name.startswith("dataframe-")]
        assert not list(self.bank.folder.glob("dataframe-*"))


@pytest.fixture(scope="module")
def lender(shared_cluster):
    made = Lender(shared_cluster)
    with made.owner:
        yield made


FRAMES = {
    "as read": lambda loans: loans,
    "an index of ids and a feature": lambda loans: loans.set_index(["id", "Home"]),
    "nullable types": lambda loans: loans.convert_dtypes(),
    "Arrow's types": lambda loans: loans.convert_dtypes(dtype_backend="pyarrow"),
    "other types, and columns that are not features": lambda loans: loans.assign(
        id=loans["id"].astype("category"),
        Age=[str(age) if place % 2 else age for place, age in enumerate(loans["Age"])],
        Home=loans["Home"].astype("category"),
        Opened=loans["Opened"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        Rate=[decimal.Decimal(rate) for rate in loans["Rate"]],
        Term=pd.Timedelta(days=3),
        Notes=[{"by": "phone"}] * len(loans),
        Empty=None,
    ),
}


@pytest.mark.parametrize("case", FRAMES)
def test_a_dataframe_gets_the_scores_of_its_table(lender, case):
    frame = FRAMES[case](lender.some)
    before = frame.copy()
    predicted = lender.job.predict(frame)
    lender.assert_right(predicted, lender.some["id"])
    assert predicted.index.equals(frame.index)
    lender.assert_right(lender.owner.score(lender.job.id, frame), lender.some["id"])
    pd.testing.assert_frame_equal(frame, before)


def test_predict_keeps_every_row_and_shows_the_partner_no_id(lender):
    frame = lender.some[:4].assign(id=["00100", None, "100", "00100"]).rename(columns={"id": "who"})
    lender.bureau.run("grant", "bank", "histories", "--uses=train,predict")
    try:
        found = lender.job.predict({"bank": frame, "bureau": "histories"}, id="who", reasons=1)
    finally:
        lender.bureau.run("grant", "bank", "histories")
    assert list(found["status"]) == ["ok", "unmatched", "unmatched", "ok"]
    assert list(found["reason_1"].notna()) == [True, False, False, True]
    lender.assert_nothing_left()


def test_dicts_and_rows_are_scored_as_applicants(lender):
    row = lender.some.iloc[0]
    record = row.to_dict()
    from_numpy = record | {
        "id": np.str_(row["id"]),
        "Age": np.int16(row["Age"]),
        "Insured": np.bool_(row["Insured"]),
        "Opened": np.datetime64(row["Opened"], "ns"),
        "Rate": np.array(row["Rate"]),
    }
    dated = record | {"Opened": row["Opened"].date()}
    for people in (record, row, [row], iter([from_numpy]), [dated], row["id"].encode()):
        lender.assert_right(lender.owner.score(lender.job.id, people), [row["id"]])
    blanks = [record | {"Age": blank} for blank in (None, np.nan, pd.NA)]
    found = lender.owner.score(lender.job.id, [*blanks, {"id": row["id"]}, record | {"id": None}])
    assert list(found["status"]) == ["ok", "ok", "ok", "invalid", "invalid"]
    assert found["score"].nunique() == 1
    assert "lacks Age" in found["reason"][3]
    assert lender.owner.score(lender.job.id, []).empty


def test_bad_input_says_what_to_do(lender):
    job, some = lender.job, lender.some

    def score(people, **options):
        return lender.owner.score(job.id, people, **options)

    cases = [
        (TypeError, "both ids and dicts", lambda: score(["00050", {"id": "00050"}])),
        (ValueError, r"people\[1\] has no key 'id'", lambda: score([{"id": "1"}, {"Age": 3}])),
        (TypeError, "a job's id or an alias", lambda: lender.owner.score(job, "00050")),
        (TypeError, "found a list", lambda: score({"id": ["00050"], "Age": [3]})),
        (ValueError, "several columns named 'Age'", lambda: score(some[["id", "Age", "Age"]])),
        (ValueError, "as_of must be a date", lambda: score("00050", as_of=pd.NaT)),
        (TypeError, r"use Party\.score", lambda: job.predict(["00050"])),
        (TypeError, "for the party 'Age'", lambda: job.predict({"Age": 30})),
        (ValueError, "no column 'id'", lambda: job.predict(some.drop(columns="id"))),
        (ValueError, "no rows", lambda: job.predict(some[:0])),
        (CleaveError, "only for its own table", lambda: job.predict({"bureau": some})),
        (CleaveError, "DataFrame has no column", lambda: job.predict(some.drop(columns="Age"))),
        (CleaveError, "leading zeros", lambda: job.predict(some.astype({"id": int}))),
        (CleaveError, "Status", lambda: job.evaluate(some.drop(columns="Status"))),
        (CleaveError, "no job", lambda: lender.owner.job("--help").report()),
        (CleaveError, "^the job: ", lambda: lender.owner.check({"task": "none"})),
        (ValueError, "HOST:PORT", lambda: Application([], "keys")),
    ]
    for kind, message, call in cases:
        with pytest.raises(kind, match=message):
            call()
    with Party(lender.bureau.folder) as partner, pytest.raises(CleaveError, match="the leader"):
        partner.job(job.id).predict(some)
    lender.assert_nothing_left()


def test_status_is_the_clis_json_and_still_the_message(lender):
    status = lender.job.status()
    assert status == dict(status) == lender.bank.json("status", lender.job.id)
    assert status["comparison"]["joint"] == status.findings.comparison.joint
    assert (status["state"], status.state) == ("done", job_pb2.JOB_STATE_DONE)
    assert isinstance(status, job_pb2.Job)
    assert MessageToDict(status)["name"] == NAME
    assert status.message == status == copy.deepcopy(status) == pickle.loads(pickle.dumps(status))

    endless = lender.owner.train(endless_job())
    running = endless.status()
    with Party(lender.bank.folder, program="absent") as owner:
        message = owner.job(endless.id).status()
    endless.cancel()
    assert running["state"] != endless.status()["state"] == "cancelled"
    assert message.id in repr(message)
    with pytest.raises(CleaveError, match="program="):
        message["state"]


def test_evaluate_and_drift_are_the_clis_and_take_a_dataframe(lender, capsys):
    job = lender.job
    wanted = lender.bank.json("evaluate", job.id, "--threshold=0.3")
    assert job.evaluate(threshold=0.3)["confusion"] == wanted["confusion"]
    assert job.evaluate(lender.loans, 0.3)["metrics"] == pytest.approx(wanted["metrics"])
    assert job.drift() == lender.bank.json("drift", job.id)
    months = lender.loans.assign(Age=lender.loans["Age"] * 12)
    columns = job.drift(months)["data_drift"]["bank"]["columns"]
    assert [column["column"] for column in columns if column["drifted"]] == ["Age"]
    with pytest.raises(CleaveError, match='"Age" has drifted'):
        job.evaluate(months, strict=True)

    months.to_csv(lender.cluster.folder / "months.csv", index=False)
    lender.bank.run("dataset", "add", "months", lender.cluster.folder / "months.csv")
    with pytest.raises(CleaveError, match="drifted"):
        lender.owner.deploy(job.id, "credit", {"bank": "months"}, strict=True)
    lender.owner.deploy(job.id, "credit", {"bank": "months"})
    assert "the data of bank has drifted" in capsys.readouterr().err
    assert lender.owner.score("credit", lender.some["id"]).attrs["drifted"] == ["bank"]
    assert lender.owner.live_drift("credit")["data_drift"]["bank"]["state"] == "drifted"
    assert [own["alias"] for own in lender.owner.aliases()] == ["credit"]
    lender.owner.remove_alias("credit")
    assert lender.owner.aliases() == []


def test_the_report_is_shown_in_a_sandboxed_frame(lender, tmp_path):
    report = lender.job.report()
    report.save(tmp_path / "saved.html")
    lender.bank.run("report", lender.job.id, "-o", tmp_path / "cli.html")
    assert (tmp_path / "saved.html").read_bytes() == (tmp_path / "cli.html").read_bytes()
    frame = re.fullmatch(
        r'<iframe sandbox="" [^<>]* srcdoc="([^"<>]*)"></iframe>', report._repr_html_()
    )
    assert html.unescape(frame[1]) == report.html


def test_grants_and_the_overlap_are_known_before_training(lender):
    [granted] = lender.owner.grants("bureau")
    assert (granted["dataset"], granted["level"]) == ("histories", "open")
    assert lender.owner.count_overlap(loan_job()).to_dict("records") == [
        {"party": "bureau", "ids": 310, "own_ids": 300, "shared": 260}
    ]


def test_a_dataframe_is_read_with_its_datasets_settings(cluster):
    """Here: a composite id with a rule, and a partner's events before each row's time."""
    people = [f"a,{n}" for n in range(40)]
    loans = pd.DataFrame({"name": people, "branch": "007", "y": [0, 1] * 20, "x": range(40)})
    loans["at"] = pd.Timestamp("2030-06-01")
    events = pd.concat(loans[["name", "branch"]].assign(on=f"2030-{m:02}-01") for m in (1, 9))
    events["branch"] = "7"
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder))
    for party, name, table, option in [
        (bank, "loans", loans, "--id-rule=branch:strip-zeros"),
        (bureau, "histories", events, "--events=on"),
    ]:
        file = cluster.folder / f"{name}.csv"
        table.to_csv(file, index=False)
        party.run("dataset", "add", name, file, "--id=name,branch", "--replace", option)
    parties = [
        {"name": "bank", "dataset": "loans", "label": "y", "as_of": "at"},
        {"name": "bureau", "dataset": "histories"},
    ]
    with Party(bank.folder) as owner:
        job = owner.train({"task": "binary", "parties": parties, "train": {"epochs": 2}})
        wanted = job.wait(quiet=True).predict()
        pd.testing.assert_frame_equal(job.predict(loans), wanted)
        live = owner.score(job.id, loans, id=["name", "branch"])
        pd.testing.assert_frame_equal(live[wanted.columns], wanted, atol=1e-6)
        by_id = owner.score(job.id, [("a,0", "007")], as_of=datetime.date(2030, 6, 1))
        assert by_id["score"][0] == pytest.approx(wanted["score"][0], abs=1e-6)


def test_an_application_fails_over_to_the_next_replica(lender):
    cluster, bank, model = lender.cluster, lender.bank, lender.job.id
    keys = cluster.folder / "keys"
    bank.run("application", "website", "--out", keys)
    bank.stop()
    replica = cluster.adopt(shutil.copytree(bank.folder, cluster.folder / "replica"))
    dead, first, second = (cluster.reserve_address() for _ in range(3))
    bank.configure(scoring=first)
    replica.configure(scoring=second)
    cluster.start(bank, replica)

    def assert_scores(website, timeout=PATIENCE):
        lender.assert_right(website.score(model, "00050", timeout=timeout), ["00050"])

    with Application([dead, dead, second], keys) as website:
        with pytest.raises(CleaveError, match=f"{dead} cannot be reached") as raised:
            website.score(model, "00050")
        assert raised.value.code == "UNAVAILABLE"
        assert_scores(website)
    with Application([first, second], keys) as website:
        assert_scores(website)
        with pytest.raises(CleaveError, match=r"^there is no job or alias[^\n]*$"):
            website.score("nothing", "00050")
        with bank.frozen():
            assert_scores(website, timeout=3)
        replica.kill()
        assert_scores(website)
