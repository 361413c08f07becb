"""People who are forgotten stay out of every later job, prediction and live score."""

import pandas as pd
import pytest

from tests.support.cluster import eventually, read_csv
from tests.support.database import sql
from tests.support.events import made_up
from tests.support.loans import endless_job, loan_job, loan_tables, write_csv
from tests.support.people import automatic_job
from tests.support.served import IDS, Served

GONE = IDS[:2]


@pytest.fixture
def served(cluster):
    made = Served(cluster)
    with made.owner:
        yield made


def statuses(served, model, people):
    return list(served.owner.score(model, people)["status"])


@pytest.mark.parametrize("who", ["bank", "bureau"])
def test_they_are_left_out_everywhere_even_of_a_stale_table(served, who):
    bank, bureau, party = served.bank, served.bureau, getattr(served, who)
    dataset = {"bank": "loans", "bureau": "histories"}[who]
    bureau.run("grant", "bank", "histories", "--private-lookups=100000")
    bank.run("deploy", served.job, "--as", "hidden", "--private")
    assert statuses(served, served.job, GONE) == statuses(served, "hidden", GONE) == ["ok"] * 2
    table = served.tables[who].read_text()
    served.tables[who].write_text("not,the,table\n")
    eventually(lambda: party.json("health")["stale_tables"])

    assert party.json("forget", dataset, *GONE)["found"] is None
    eventually(lambda: statuses(served, served.job, IDS[:3]) == ["unmatched", "unmatched", "ok"])
    eventually(lambda: "ok" not in statuses(served, "hidden", GONE))
    if who == "bank":
        applicant = served.score([{"id": GONE[0], "Age": 30}])
        assert list(applicant["status"]) == ["unmatched"]

    served.tables[who].write_text(table)
    party.kill()
    served.cluster.start(party)
    eventually(lambda: statuses(served, "hidden", IDS[:3]) == ["unmatched", "unmatched", "ok"])
    scores = served.batch_scores(served.job)
    assert list(scores.index[scores.notna()]) == IDS[2:]
    later = bank.train(loan_job(epochs=1)).stdout.strip()
    assert bank.json("status", later)["rows"]["matched"] == 258
    assert party.json("status", later)["overlap"]["forgotten"] == 2


def test_the_receipt_lists_the_models_that_learnt_from_them_and_no_id_is_stored(cluster):
    tables = loan_tables(cluster.folder)
    for file in tables.values():
        write_csv(file, [row | {"id": f"person-{row['id']}"} for row in read_csv(file)])
    bank, bureau = cluster.bank_and_bureau(tables)
    trained = bank.train(loan_job(epochs=1)).stdout.strip()
    bureau.run("forget", "histories", "person-00100")
    without = bank.train(loan_job(epochs=1)).stdout.strip()
    warm = bank.train(loan_job(epochs=1), "--from", trained).stdout.strip()
    running = bank.start_job(endless_job())
    bureau.await_state(running, "training")

    for party, dataset in ((bureau, "histories"), (bank, "loans")):
        receipt = party.json("forget", dataset, "person-00100", "person-99999")
        assert [(m["job"], m["certain"]) for m in receipt["models"]] == [
            (trained, True),
            (warm, True),
        ]
        assert (receipt["forgotten"], receipt["found"]) == (2, 1)
        assert receipt["unfinished_jobs"] == [running]
        assert party.json("audit", "--after", receipt["audit_entry"] - 1)[0]["action"] == "forget"
    bank.run("cancel", running)
    # The bank does not have this person, so no model has seen them.
    assert bureau.json("forget", "histories", "person-00349")["models"] == []
    (cluster.folder / "ids.txt").write_text("\ufeffperson-00101\r\n\r\nperson-00102\r\n")
    text = bureau.run("forget", "histories", "--from", cluster.folder / "ids.txt").stdout
    assert without in text
    assert "The table has all of them" in text
    assert "does not take them out of the weights" in text
    assert "person-" not in text

    bureau.stop()
    stored = b"".join(file.read_bytes() for file in bureau.folder.rglob("*") if file.is_file())
    assert b"person-" not in stored
    # The first release would score them again.
    assert sql(bureau, "PRAGMA user_version") == [(2,)]
    before = bureau.json("audit")
    for words in (["missing", "person-1"], ["histories"], ["histories", "person-1", ""]):
        bureau.run("forget", *words, code=2)
    assert bureau.json("audit") == before


def test_neither_a_new_id_rule_nor_a_waiting_job_brings_them_back(served):
    bank, bureau = served.bank, served.bureau
    bureau.run("grant", "bank", "histories", "--approval")
    job = bank.start_job(loan_job(epochs=1))
    eventually(lambda: bank.json("status", job).get("needs_approval"))
    bureau.run("forget", "histories", *GONE)
    bureau.run("approve", job)
    assert bank.json("wait", job)["rows"]["matched"] == 258

    for party, name in ((bank, "loans"), (bureau, "histories")):
        table = served.tables[party.folder.name]
        party.run("dataset", "add", name, table, "--replace", "--id-rule=strip-zeros")
    assert served.batch_scores(served.job).notna().sum() == 258
    eventually(
        lambda: statuses(served, served.job, ["40", "41", "42"]) == ["unmatched"] * 2 + ["ok"]
    )


def test_all_of_a_persons_events_are_forgotten(cluster):
    loans, events = made_up(200, 10)
    tables = {"bank": cluster.folder / "loans.parquet", "bureau": cluster.folder / "events.parquet"}
    loans.assign(y=loans.index % 2).to_parquet(tables["bank"])
    events.drop_duplicates("id").to_parquet(tables["bureau"])
    bank, bureau = cluster.bank_and_bureau(tables)
    events.to_parquet(tables["bureau"])
    bureau.run("dataset", "add", "histories", tables["bureau"], "--replace", "--events=at")
    job = automatic_job({"as_of": "applied", "bottom": "none"}, train={"epochs": 1})
    model, person = bank.train(job).stdout.strip(), str(events["id"][0])
    assert bank.json("score", model, person)["rows"][0]["status"] == "ok"

    assert [each["job"] for each in bureau.json("forget", "histories", person)["models"]] == [model]
    eventually(
        lambda: bank.json("score", model, person, code=None)["rows"][0]["status"] == "unmatched"
    )
    bank.run("predict", model, "-o", cluster.folder / "p.csv")
    predicted = pd.read_csv(cluster.folder / "p.csv", dtype=str).set_index("id")["status"]
    assert predicted[person] == "unmatched"
    assert (predicted == "ok").sum() == events["id"].nunique() - 1


def test_a_new_rule_with_a_new_export_neither_brings_them_back_nor_clears_a_model(served):
    bank, bureau = served.bank, served.bureau
    listed = served.folder / "ids.csv"
    listed.write_text(f'\ufeffnobody\r\n"{IDS[0]}"\r\n')
    receipt = bureau.json("forget", "histories", "--from", listed)
    assert (receipt["found"], receipt["not_found"]) == (1, [1])

    rows = [row | {"id": row["id"].lstrip("0")} for row in read_csv(served.tables["bureau"])]
    write_csv(served.tables["bureau"], rows)
    for party, dataset in ((bank, "loans"), (bureau, "histories")):
        table = served.tables[party.folder.name]
        party.run("dataset", "add", dataset, table, "--id-rule=strip-zeros", "--replace")
    eventually(lambda: statuses(served, served.job, IDS[1:2]) == ["ok"])
    assert statuses(served, served.job, IDS[:2]) == ["unmatched", "ok"]
    assert list(served.batch_scores(served.job)[IDS[:2]].notna()) == [False, True]
    for party, dataset in ((bank, "loans"), (bureau, "histories")):
        models = party.json("forget", dataset, IDS[1])["models"]
        assert [(model["job"], model["certain"]) for model in models] == [(served.job, False)]
