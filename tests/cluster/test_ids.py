"""Which rows meet, and what is said of the others."""

import json

import pytest

from tests.support.cluster import read_csv, simulate, write_job
from tests.support.loans import loan_job, loan_tables, write_csv


def align(bank, **options):
    return bank.json("align", write_job(bank.folder.parent, loan_job()), **options)


def test_align_reports_the_overlap_which_is_reused_until_ids_or_their_rule_change(cluster):
    tables = loan_tables(cluster.folder)
    bank, bureau = cluster.bank_and_bureau(tables)

    def overlap():
        found = align(bank)["overlap"]
        return found["matched"], found["reused"]

    first = align(bank)
    assert first["overlap"]["partners"] == [{"party": "bureau", "ids": 310, "shared": 260}]
    assert (first["overlap"]["reused"], first["epochs"]) == (False, [])
    assert (
        "no model" in bank.run("predict", first["job"], "-o", cluster.folder / "p", code=1).stderr
    )
    assert list((bureau.folder / "blobs").iterdir()) == []

    bureau.stop()
    cluster.start(bureau)
    assert "alignment reused" in bank.train(loan_job()).stderr
    write_csv(tables["bureau"], [row for row in read_csv(tables["bureau"]) if row["id"] != "00050"])
    assert [overlap(), overlap()] == [(259, False), (259, True)]

    bank.run("dataset", "add", "loans", tables["bank"], "--id-rule", "strip-zeros", "--replace")
    refusal = bank.run("align", write_job(cluster.folder, loan_job()), code=2).stderr
    assert '"999" (66.7%)' in refusal
    assert "09999" not in refusal
    assert '"09999" (100%)' in bureau.run("status", bureau.json("jobs")[-1]["job"]).stdout
    bureau.run(
        "dataset", "add", "histories", tables["bureau"], "--id-rule", "strip-zeros", "--replace"
    )
    assert overlap() == (259, False)


@pytest.fixture
def job():
    return loan_job(epochs=30, batch_size=-1)


def status(n):
    return "bad" if n % 3 == 0 else "good"


def test_monthly_snapshots_join_on_a_phone_number_and_a_month(tmp_path, job):
    keys = [(phone, month) for phone in range(40) for month in range(1, 5)]
    bank = [
        {"phone": f"07700 9{p:05}", "month": f"2031-0{m}", "Age": 1, "Status": status(p + m)}
        for p, m in keys
    ]
    bureau = [
        {"Month": f"2031-0{m}", "msisdn": f"+44 77009{p:05}", "Late": (p + m) % 3 == 0}
        for p, m in reversed(keys)
    ]
    tables = {
        "bank": write_csv(tmp_path / "bank.csv", bank),
        "bureau": write_csv(tmp_path / "bureau.csv", bureau),
    }
    job["train"]["split_by"] = "month"
    flags = ["--id=bank=phone,month", "--id-rule=bank=phone:digits,phone:prefix/0/44"]
    simulate(tmp_path, job, tables, *flags, "--id=msisdn,month", "--id-rule=msisdn:digits")
    rows = read_csv(tmp_path / "out" / "predictions.csv")
    assert [(row["id"], row["prediction"], row["split"] == "validation") for row in rows] == [
        (f"{row['phone']},{row['month']}", row["Status"], row["month"] == "2031-04") for row in bank
    ]


@pytest.mark.parametrize(
    ("repeats", "matched", "unmatched", "repeated"), [("many", 177, 30, 0), ("last", 59, 10, 140)]
)
def test_every_row_read_is_used_or_reported(tmp_path, job, repeats, matched, unmatched, repeated):
    bank = [
        {"id": n % 70, "Age": n, "Status": "" if n % 70 == 5 else status(n % 70)}
        for n in range(210)
    ] + [{"id": " ", "Age": 1, "Status": "bad"}] * 2
    bureau = [{"id": n, "Late": n % 3 == 0} for n in range(60)] + [{"id": "", "Late": 1}] * 2
    tables = {
        "bank": write_csv(tmp_path / "bank.csv", bank),
        "bureau": write_csv(tmp_path / "bureau.csv", bureau),
    }
    simulate(tmp_path, job, tables, "--repeats", f"bank={repeats}")
    overlap = json.loads((tmp_path / "out" / "metrics.json").read_text())["overlap"]
    counts = [overlap[key] for key in ("matched", "unmatched", "repeated_id", "blank_id")]
    assert counts == [matched, unmatched, repeated, 2]
    assert sum(counts) + overlap["no_label"] == overlap["own_rows"] == len(bank)

    rows = read_csv(tmp_path / "out" / "predictions.csv")
    assert len(rows) == len(bank)
    assert sum(row["status"] == "repeated" for row in rows) == repeated
    scored = [row for row in rows if row["split"]]
    assert len(scored) == matched
    assert all(row["prediction"] == status(int(row["id"])) for row in scored)
    assert len({(row["id"], row["split"]) for row in scored}) == 59


def test_only_a_leader_may_have_many_rows_for_an_id(tmp_path, job):
    tables = loan_tables(tmp_path)
    write_csv(tables["bureau"], read_csv(tables["bureau"]) * 2)
    refusal = simulate(tmp_path, job, tables, "--repeats", "many", code=2).stderr
    assert "Only a leader can have many rows" in refusal
