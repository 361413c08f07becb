"""The report, for each role and task."""

import json

import pytest

from tests.support.cluster import read_csv, simulate
from tests.support.loans import linear, loan_job, loan_tables, write_csv
from tests.support.report import Page

MARKUP = '<script>alert("x")</script> & <img src=x>'


def test_the_leaders_has_the_findings_and_a_partners_only_what_it_knows(cluster):
    tables = loan_tables(cluster.folder)
    rows = [
        {MARKUP: row.pop("Age"), **row, "Status": row["Status"].replace("good", "<b>good")}
        for row in read_csv(tables["bank"])
    ]
    write_csv(tables["bank"], rows)
    bank, bureau = cluster.bank_and_bureau(tables)
    job_id = bank.train(loan_job(compare=True, party_dropout=0.2) | {"name": MARKUP}).stdout.strip()
    bureau.await_state(job_id, "done")
    for party in (bank, bureau):
        party.run("report", job_id, "-o", party.folder.with_suffix(".html"))
    ours, theirs = (Page(party.folder.with_suffix(".html")) for party in (bank, bureau))
    found = bank.json("status", job_id)
    secrets = [
        f"{found['validation']['auc']:.4f}",
        f"{found['comparison']['gain']:+.4f}",
        f"{found['partial'][0]['validation']['auc']:.4f}",
        "<b>good",
        "ROC curve",
        "Calibration",
    ]
    assert {*secrets, "310", "Fingerprint", "Time and traffic", "Loss"} <= set(ours.texts)
    # As the title and a feature, and twice in the chart of that feature's effect.
    assert ours.texts.count(MARKUP) == 4
    assert "histories" in ours.drawing()
    assert {MARKUP, "260", "Debt, Job", "Fingerprint"} <= set(theirs.texts)
    for secret in [*secrets, "Status", "loans"]:
        assert secret not in " ".join(theirs.texts) + theirs.drawing()
    for page in (ours, theirs):
        assert not {"script", "link", "iframe", "a"} & {tag for tag, _ in page.tags}
    assert (
        "no model to report on"
        in bank.run(
            "report", bank.json("align", cluster.folder / "job.json")["job"], "-o", "x", code=1
        ).stderr
    )


@pytest.mark.parametrize(
    ("task", "outputs", "validation", "want"),
    [
        ("regression", 1, 0.2, "Residuals"),
        ("multiclass", 3, 0.2, "True class"),
        ("regression", 1, 0, "No rows were held out, so its quality is not known."),
    ],
)
def test_simulate_writes_one_for_every_task(tmp_path, task, outputs, validation, want):
    rows = [{"id": n, "y": n % 3, "x": n % 3 + n / 100} for n in range(60)]
    job = {
        "task": task,
        "parties": [{"name": "bank", "dataset": "d", "label": "y", "bottom": [linear(4)]}],
        "top": [linear(outputs)],
        "train": {"validation": validation},
    }
    simulate(tmp_path, job, {"bank": write_csv(tmp_path / "bank.csv", rows)})
    page = Page(tmp_path / "out" / "report.html")
    assert want in page.texts
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["job"] in " ".join(
        page.texts
    )
    assert not any("nan" in attributes.get("d", "") for _, attributes in page.tags)
