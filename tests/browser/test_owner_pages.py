"""What a leader and a partner do in the console, against their real daemons."""

from types import SimpleNamespace

import pytest

from tests.support.browser import ENTER, ESCAPE
from tests.support.cluster import eventually, read_csv
from tests.support.console import Console
from tests.support.loans import endless_job, loan_job, loan_tables, write_csv


@pytest.fixture(scope="module")
def world(shared_cluster):
    tables = loan_tables(shared_cluster.folder)
    bank, bureau = shared_cluster.bank_and_bureau(tables, checkpoint="0s")
    first = bank.train(loan_job(compare=True)).stdout.strip()
    second = bank.train({**loan_job(seed=2), "name": "second"}).stdout.strip()
    with Console(bank) as bank_console, Console(bureau) as bureau_console:
        yield SimpleNamespace(
            cluster=shared_cluster,
            tables=tables,
            bank=bank,
            bureau=bureau,
            first=first,
            second=second,
            bank_console=bank_console,
            bureau_console=bureau_console,
        )


def last_change(party):
    entry = [entry for entry in party.json("audit") if entry["peer"] is None][-1]
    return entry["action"], entry["job"] or entry["dataset"]


def test_home_shows_recent_jobs_and_whose_fault_a_broken_peer_is(browser, world):
    absent = world.cluster.partner("insurer")
    world.bank.run("trust", absent.card)
    browser.open(world.bank_console.link)
    browser.see("Healthy", "Needs fixing", world.first, world.second)
    assert browser.text().index(world.second) < browser.text().index(world.first)
    browser.click("insurer")
    browser.see("Nothing listens there", "For insurer to fix")
    # The check sends no filler.
    assert world.bureau.json("audit")[-1]["bytes"] < 10_000
    world.bank.run("untrust", "insurer")


def test_a_finished_job_shows_its_report_and_compares_with_another(browser, world):
    first, second = (world.bank.json("status", job) for job in (world.first, world.second))
    browser.open(world.bank_console.link)
    browser.click("loans")
    browser.see("What the partners add", "How good the model is", "ROC curve")
    browser.see("What moves the scores", "What leaked", f"{first['comparison']['gain']:+.4f}")
    browser.click("Compare")
    browser.choose("A recent job", world.second)
    browser.click("Show side by side")
    browser.see(
        f"{first['validation']['auc']:.4f}", f"{second['validation']['auc']:.4f}", within=".list"
    )
    assert browser.text().count("ROC curve") == 2

    browser.open(f"{world.bureau_console.link}#/job/{world.first}")
    browser.see("This is a partner's report", "Columns that are rebuilt best")
    assert "ROC curve" not in browser.text()


def test_a_running_job_draws_its_curves_and_is_resumed_and_cancelled(browser, world):
    bank, bureau = world.bank, world.bureau
    job = bank.start_job(endless_job())
    browser.open(f"{world.bank_console.link}#/job/{job}")
    browser.see("of 1,000,000", "How it learnt")
    curves = "return [...document.querySelectorAll('.report path')].map((p) => p.getAttribute('d'))"
    before = browser.script(curves)
    eventually(lambda: browser.script(curves) != before)

    # A table that has gone pauses a job that has checkpoints.
    bank.kill()
    away = world.tables["bank"].rename(world.cluster.folder / "away.csv")
    world.cluster.start(bank)
    browser.see("Paused until bank resumes it")
    away.rename(world.tables["bank"])
    browser.click("Home")
    browser.click("Open")
    browser.click("Resume")
    browser.click("Resume the job")
    browser.see("of 1,000,000")
    assert last_change(bank) == ("resume", job)

    browser.click("Cancel")
    browser.click("Cancel the job")
    browser.see("This job was cancelled")
    bureau.await_state(job, "cancelled")
    assert last_change(bank) == ("cancel", job)


def test_a_grant_is_made_changed_and_revoked_as_the_cli_would(browser, world):
    bureau = world.bureau
    bureau.run("dataset", "add", "archive", world.tables["bureau"])

    def grant():
        found = [each for each in bureau.json("grants") if each["dataset"] == "archive"]
        return found[0] if found else None

    bureau.run("grant", "bank", "archive", "--level=sealed", "--columns=Debt", "--approval")
    by_command = grant()
    bureau.run("revoke", "bank", "archive")

    browser.open(f"{world.bureau_console.link}#/data")
    browser.click("archive")
    browser.see("310", "Debt", '"part, time"')
    browser.click("Grant this dataset")
    browser.see("one of 32 bands", "can still estimate", "can read the columns exactly")
    browser.click("Debt")
    browser.click("Ask me before each job")
    browser.click("Continue")
    browser.see("Level: sealed", "Most models: 5", within="dialog")
    assert grant() is None
    browser.click("Make the grant")
    browser.see("0 of 5 models")
    assert grant() == by_command
    assert last_change(bureau) == ("grant", "archive")

    # The form keeps what it cannot show: here, the time of day.
    bureau.run("grant", "bank", "archive", "--amend", "--expires=2099-01-31T17:00:00Z")
    before = grant()
    browser.click("Change: archive")
    browser.see("Only these columns")
    browser.click("Guarded")
    browser.click("Job")
    browser.type("Most models", "9")
    browser.click("Continue")
    browser.see("This allows more than before", "guarded, where it was sealed", "also Job")
    browser.click("Change the grant")
    browser.see("0 of 9 models")
    assert grant() == {**before, "level": "guarded", "max_models": 9, "columns": ["Debt", "Job"]}

    browser.click("Revoke: archive")
    browser.click("Revoke the grant")
    browser.see("bank may no longer use archive")
    assert grant() is None
    assert last_change(bureau) == ("revoke", "archive")


def test_a_model_is_deployed_scored_replaced_and_rolled_back(browser, world):
    bank = world.bank
    browser.open(f"{world.bank_console.link}#/models")
    browser.click(f"Deploy: {world.first}")
    browser.type("Alias", "not a name")
    browser.click("Deploy the model")
    browser.see("That did not work", within="dialog")
    browser.type("Alias", "credit@production")
    browser.type("Threshold", "0.3")
    browser.click("Deploy the model")
    browser.see("with threshold 0.3", "No requests in the last hour")
    browser.press(ESCAPE)
    assert last_change(bank) == ("deploy", world.first)

    browser.click("Try a score: credit@production")
    browser.type("A person's id", "00100" + ENTER)
    [row] = bank.json("score", world.first, "00100", "--reasons=1")["rows"]
    browser.see(
        f"{row['score']:.4f}", f"{row['reason_1_effect']:+.3f}", row["reason_1"], within="dialog"
    )
    browser.type("A person's id", "nobody" + ENTER)
    browser.see("nobody got no score: unmatched")
    browser.click("Close")
    browser.see("2\nrequests in the last hour, 0 failed", "1 unscored", "ms\nmedian latency")

    browser.click("Replace model")
    browser.choose("Model", world.second)
    browser.click("Deploy the model")
    browser.see(world.second, within="dl")
    browser.press(ESCAPE)
    assert [(each["job"], each["threshold"]) for each in bank.json("deploy")] == [
        (world.second, 0.3)
    ]
    browser.click("Roll back")
    browser.click("Roll the alias back")
    browser.see(world.first, within="dl")
    assert bank.json("deploy")[0]["job"] == world.first
    bank.run("deploy", "--remove", "--as", "credit@production")


def test_drift_and_a_stale_table_reach_home(browser, world):
    bank, bureau = world.bank, world.bureau
    rows = [{**row, "Debt": 50_000} for row in read_csv(world.tables["bureau"])]
    file = write_csv(world.cluster.folder / "shifted.csv", rows)
    bureau.run("dataset", "add", "shifted", file)
    bureau.run("grant", "bank", "shifted")
    bank.run("deploy", world.second, "--as", "trial", "--dataset", "bureau=shifted")
    bank.run("score", "trial", "00100")
    browser.open(world.bank_console.link)
    browser.see("Drift in trial", "The table shifted of bureau has drifted")
    browser.click("Models")
    browser.click("Drift: trial")
    browser.choose("Compare with", "tables")
    browser.click("Check")
    browser.see("shifted at bureau\nDrifted", "Age", within="dialog")

    file.write_text("not,the,table\n")
    bank.run("score", "trial", "00100")
    browser.open(world.bureau_console.link)
    browser.see('column "Debt" has drifted', "The table shifted is stale")
    bank.run("deploy", "--remove", "--as", "trial")
    bureau.run("revoke", "bank", "shifted")


def test_older_jobs_are_a_page_away(world):
    everything = [job["job"] for job in reversed(world.bank.json("jobs"))]
    for models, wanted in ((False, everything), (True, [world.second, world.first])):
        found, after = [], ""
        for _ in wanted:
            page = world.bank_console.call("jobs", limit=1, after=after, models=models)
            found, after = found + [job["job"] for job in page["jobs"]], page["next"]
        assert (found, after) == (wanted, "")


def test_every_page_fits_a_narrow_window_and_loads_nothing_from_elsewhere(browser, world):
    browser.resize(500)
    shared = ["/", "/review", "/jobs", f"/job/{world.first}", "/data", "/grant", "/models"]
    shared += [f"/compare/{world.first}/{world.second}", "/usage", "/audit", "/erasure"]
    for console, own in [
        (world.bank_console, ["/dataset/loans"]),
        (world.bureau_console, ["/grant/bank/histories", f"/review/{world.first}"]),
    ]:
        browser.open(console.link)
        for address in shared + own:
            browser.go(address)
            assert browser.text(".notice.bad") == "", address
            page = "document.documentElement"
            assert browser.script(f"return {page}.scrollWidth <= {page}.clientWidth"), address
            unnamed = """return [...document.querySelectorAll("input, select, textarea")]
                .filter((each) => each.labels.length === 0).length"""
            assert browser.script(unnamed) == 0, address
        loaded = browser.script(
            "return performance.getEntriesByType('resource').map((e) => e.name)"
        )
        assert {name.split("/")[2] for name in loaded} == {console.host}
        assert browser.faults() == []
