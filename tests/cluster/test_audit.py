"""The audit log's filters and hash chain, and what it never holds."""

import base64
import csv
import hashlib
import io
import json
import shutil
import subprocess

import pytest

from tests.support.cluster import ROOT, read_csv
from tests.support.database import sql
from tests.support.events import made_up
from tests.support.loans import loan_job, loan_tables, write_csv
from tests.support.people import automatic_job


@pytest.fixture(scope="module")
def pair(shared_cluster):
    bank, bureau = shared_cluster.bank_and_bureau(loan_tables(shared_cluster.folder))
    bank.train(loan_job(epochs=1))
    bank.run("doctor")
    return bank, bureau


@pytest.fixture
def copy(pair, cluster):
    """The bureau's folder, without a daemon."""
    party = cluster.adopt(cluster.folder / "copy")
    shutil.copytree(
        pair[1].folder, party.folder, ignore=shutil.ignore_patterns("*.sock", "party.db*")
    )
    sql(pair[1], "VACUUM INTO ?", str(party.folder / "party.db"))
    return party


def blake2b(*parts):
    data = [part if isinstance(part, bytes) else str(part).encode() for part in parts]
    joined = b"".join(len(part).to_bytes(8, "little") + part for part in data)
    return hashlib.blake2b(joined, digest_size=32).digest()


def chain_of(party):
    """Each link's hash, as docs/internals/formats.md defines it."""
    entries = {row[0]: row for row in sql(party, "SELECT * FROM audit")}
    hashes = []
    for entry, ended in sql(party, "SELECT entry, ended FROM audit_chain ORDER BY number"):
        begun = blake2b(hashes[-1].hex() if hashes else "", *entries[entry][:6])
        hashes.append(blake2b(begun, *entries[entry][6:]) if ended else begun)
    return hashes


def test_filters_select_by_time_peer_and_dataset(copy):
    everything = copy.json("audit")
    sql(copy, "UPDATE audit SET time = '2021-03-0' || min(number, 9) || 'T12:00:00Z'")
    for options, wanted in [
        (["--since=2021-03-02", "--until=2021-03-03"], lambda e: e["number"] in (2, 3)),
        (["--until=2021-03-02T12:59:59+01:00"], lambda e: e["number"] == 1),
        (["--peer=bank"], lambda e: e["peer"] == "bank"),
        (["--dataset=histories"], lambda e: e["dataset"] == "histories"),
        (
            ["--dataset=histories", "--peer=bank"],
            lambda e: e["peer"] and e["dataset"] == "histories",
        ),
    ]:
        numbers = [entry["number"] for entry in everything if wanted(entry)]
        assert 0 < len(numbers) < len(everything)
        assert [entry["number"] for entry in copy.json("audit", *options)] == numbers
    assert copy.json("audit", "--dataset=hist") == copy.json("audit", "--peer=' OR ''='") == []
    assert "--since: expected a date" in copy.run("audit", "--since=May", code=2).stderr


def test_a_peers_text_stays_text_in_a_spreadsheet(copy):
    sql(copy, "UPDATE audit SET job = '=1+1', detail = 'a,\"b\"' || char(10) || 'c'")
    rows = list(csv.DictReader(io.StringIO(copy.run("audit", "--csv").stdout)))
    assert {(row["job"], row["detail"]) for row in rows} == {("'=1+1", 'a,"b"\nc')}


@pytest.mark.parametrize(
    ("tampering", "found"),
    [
        ("UPDATE audit SET rows = 1 WHERE number = 4", "entry 4 has been changed"),
        ("UPDATE audit SET who = 'shop' WHERE number = 4", "entry 4 has been changed"),
        ("DELETE FROM audit WHERE number = 2", "entry 2 has been removed"),
        ("DELETE FROM audit_chain WHERE entry = 2", "has been removed"),
        (
            "INSERT INTO audit SELECT 0, time, '', '', '', '', '', '', 0, 0 FROM audit LIMIT 1",
            "not in the chain",
        ),
    ],
)
def test_verify_names_the_entry_that_was_tampered_with(copy, tampering, found):
    assert copy.json("audit", "--verify")["hash"] == chain_of(copy)[-1].hex()
    sql(copy, tampering)
    assert found in copy.run("audit", "--verify", code=1).stderr


def test_a_head_that_is_kept_elsewhere_shows_a_rewritten_chain(copy, tmp_path):
    head, file = copy.json("audit", "--head"), tmp_path / "head.json"
    file.write_text(json.dumps(head))
    # An auditor can check the signature without Cleave.
    lines = ["cleave audit head", *(head[key] for key in ("party", "links", "hash", "time"))]
    (tmp_path / "text").write_text("".join(f"{line}\n" for line in lines))
    (tmp_path / "signature").write_bytes(base64.b64decode(head["signature"]))
    check = "openssl x509 -pubkey -noout >key && "
    check += "openssl dgst -sha256 -verify key -signature signature text"
    subprocess.run(check, shell=True, input=head["certificate"].encode(), cwd=tmp_path, check=True)

    copy.run("revoke", "bank", "histories")
    copy.run("certificate")
    assert "leads through the head" in copy.run("audit", "--verify", "--against", file).stdout
    sql(copy, "UPDATE audit SET rows = 1 WHERE number = 4")
    for number, link in enumerate(chain_of(copy), 1):
        sql(copy, "UPDATE audit_chain SET hash = ? WHERE number = ?", link, number)
    copy.run("audit", "--verify")
    assert "rewritten" in copy.run("audit", "--verify", "--against", file, code=1).stderr
    file.write_text(json.dumps(head | {"hash": chain_of(copy)[head["links"] - 1].hex()}))
    assert "signature is wrong" in copy.run("audit", "--verify", "--against", file, code=1).stderr


def test_a_crash_and_the_first_releases_entries_leave_a_chain_that_verifies(cluster):
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder))
    bank.run("score", bank.train(loan_job(epochs=1)).stdout.strip(), "00100")
    bureau.run("audit", "--verify")
    bureau.kill()
    bank.stop()
    cluster.start(bureau)
    sql(bureau, "UPDATE audit SET rows = 99 WHERE action = 'score'")
    assert "has been changed" in bureau.run("audit", "--verify", code=1).stderr

    old = cluster.adopt(cluster.folder / "old")
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-1" / "bureau", old.folder)
    before = sql(old, "SELECT * FROM audit")
    old.run("certificate")
    assert old.json("audit", "--verify")["entries"] == len(before) + 1 > 1
    assert sql(old, "SELECT * FROM audit")[:-1] == before


def test_doctors_filler_is_not_counted_as_sent(pair):
    [entry] = [entry for entry in pair[1].json("audit") if entry["action"] == "describe"]
    assert 0 < entry["bytes"] < 1000
    assert "test of the connection" in entry["detail"]


def test_no_entry_holds_an_id_or_a_cell(cluster):
    tables = loan_tables(cluster.folder)
    bank, bureau = cluster.bank_and_bureau(tables)
    job = bank.train(loan_job(epochs=1)).stdout.strip()
    rows = read_csv(tables["bureau"])
    for table in (
        [*rows, *[rows[0] | {"id": "C000001"}] * 2],
        [row | {"Debt": "C000002"} for row in rows],
    ):
        write_csv(tables["bureau"], table)
        bank.train(loan_job(epochs=1), "--from", job, code=2)
        bank.run("predict", job, "-o", cluster.folder / "p.csv", code=None)
        bank.run("score", job, "C000001", code=None)
    assert "C000001" in bureau.log.read_text()
    assert "C000002" in bureau.log.read_text()

    loans, events = made_up(200, 10)
    loans.assign(y=loans.index % 2).to_parquet(cluster.folder / "loans.parquet")
    events.assign(kind="C000003").to_parquet(cluster.folder / "events.parquet")
    bank.run("dataset", "add", "loans", cluster.folder / "loans.parquet", "--replace")
    bureau.run(
        "dataset", "add", "histories", cluster.folder / "events.parquet", "--replace", "--events=at"
    )
    dated = automatic_job({"as_of": "applied", "bottom": "none"}, train={"epochs": 1})
    assert "C000003" in bureau.run("--json", "status", bank.train(dated).stdout.strip()).stdout
    bureau.run("forget", "histories", "C000004")
    assert "C00000" not in bureau.run("audit").stdout
