"""What is left after daemons stop."""

import subprocess

from tests.support.cluster import BIN, PATIENCE, read_csv
from tests.support.loans import loan_job, loan_tables, write_csv


def test_restarted_daemons_score_a_new_table_without_a_label(cluster):
    tables = loan_tables(cluster.folder)
    bank, bureau = cluster.bank_and_bureau(tables)
    job_id = bank.train(loan_job()).stdout.strip()
    scores = cluster.folder / "scores.csv"
    bank.run("predict", job_id, "-o", scores)
    before = {row["id"]: row["score"] for row in read_csv(scores)}
    bank.stop()
    bureau.kill()
    assert "Start it with: cleaved" in bank.run("jobs", code=1).stderr

    # Copies of 20 people under new ids, so that each score is known. The columns come in another
    # order, and fitting on these rows would scale them otherwise.
    def copies(party, columns):
        rows = [row for row in read_csv(tables[party]) if "00100" <= row["id"] < "00120"]
        return [
            {**{name: row[name] for name in columns}, "id": "=new," + row["id"]} for row in rows
        ]

    applicants = [*copies("bank", ["Age"]), {"Age": 30, "id": "nobody"}, {"Age": 30, "id": ""}]
    bank.run("dataset", "add", "applicants", write_csv(cluster.folder / "a.csv", applicants))
    bureau.run(
        "dataset",
        "add",
        "new",
        write_csv(cluster.folder / "b.csv", copies("bureau", ["Job", "Debt"])),
    )
    tables["bank"].unlink()
    cluster.start(bank, bureau)

    predict = [
        "predict",
        job_id,
        "--dataset",
        "bank=applicants",
        "--dataset",
        "bureau=new",
        "-o",
        scores,
    ]
    assert "grant bank new" in bank.run(*predict, code=1).stderr
    bureau.run("grant", "bank", "new")
    assert bank.json(*predict)["unmatched"] == 2
    rows = read_csv(scores)
    assert list(rows[0]) == ["id", "status", "prediction", "score"]
    assert [row["id"] for row in rows] == [row["id"] for row in applicants]
    assert [row["status"] for row in rows] == ["ok"] * 20 + ["unmatched"] * 2
    for row in rows[:20]:
        assert abs(float(row["score"]) - float(before[row["id"].removeprefix("=new,")])) < 1e-6

    bank.run(*predict, "--for-spreadsheet")
    assert read_csv(scores)[0]["id"] == "'=new,00100"
    write_csv(cluster.folder / "b.csv", copies("bureau", ["Job"]))
    assert 'has no column "Debt"' in bank.run(*predict, code=2).stderr
    assert "Run this at bank" in bureau.run("predict", job_id, "-o", scores, code=2).stderr

    [blob] = (bureau.folder / "blobs").iterdir()
    blob.write_bytes(blob.read_bytes()[:-1] + b"?")
    assert f"bureau says: its part of {job_id} cannot be read" in bank.run(*predict, code=1).stderr


def test_a_second_daemon_cannot_take_a_folder_or_a_port(cluster):
    first = cluster.init("first", cluster.reserve_address())
    second = cluster.init("second", first.address)
    cluster.start(first)
    for party, wanted in [(first, "another process is using"), (second, "cannot listen on")]:
        command = [BIN / "cleaved", party.folder]
        result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        assert result.returncode == 1
        assert wanted in result.stderr
    assert first.json("jobs") == []
    for name in (".", "key.pem", "secret", "party.db", "admin.sock"):
        assert (first.folder / name).stat().st_mode & 0o077 == 0
