"""A privacy officer's work in the console: reviews, usage, the audit log and erasure."""

import csv
import io
import json
import signal
import subprocess
from types import SimpleNamespace

import pytest

from tests.support.browser import ENTER
from tests.support.cluster import BIN, PATIENCE, daemons_in, eventually
from tests.support.console import Console
from tests.support.loans import loan_job, loan_tables

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture(scope="module")
def world(shared_cluster):
    bank, bureau = shared_cluster.bank_and_bureau(loan_tables(shared_cluster.folder))
    model = bank.train(loan_job(epochs=1)).stdout.strip()
    bank.run("score", model, "00100", "00100", "00101")
    bureau.run("grant", "bank", "histories", "--approval")
    with Console(bureau) as console:
        yield SimpleNamespace(bank=bank, bureau=bureau, model=model, link=console.link)


def test_a_job_is_reviewed_and_approved_by_keyboard_alone(browser, world):
    job = world.bank.start_job({**loan_job(epochs=1), "purpose": "To price car loans."})
    browser.open(world.link)
    browser.see("bank asks to run a job on your data")
    browser.tab_to("Review: loans")
    browser.press(ENTER)
    for section in world.bureau.json("review", job)["sections"]:
        browser.see(section["heading"], *section["paragraphs"])
    browser.see("To price car loans.", "Debt", "100%")
    browser.tab_to("Approve")
    browser.press(ENTER)
    browser.tab_to("Approve the request")
    browser.press(ENTER)
    browser.see("Approved loans.")
    world.bank.run("wait", job)
    [entry] = [entry for entry in world.bureau.json("audit") if entry["job"] == job]
    assert entry["decision"] == "approved"


def test_a_job_is_rejected_with_a_reason_and_other_parties_text_stays_text(browser, world):
    job = world.bank.start_job({**loan_job(), "name": MARKUP, "purpose": f"=cmd|{MARKUP}"})
    browser.open(f"{world.link}#/review")
    browser.click(f"Review: {MARKUP}")
    browser.see(f"=cmd|{MARKUP}")
    browser.click("Reject")
    browser.type("Reason", f"Not agreed {MARKUP}")
    browser.click("Reject the request")
    assert f"Not agreed {MARKUP}" in world.bank.run("wait", job, code=1).stderr

    with Console(world.bank) as leaders:
        for link, addresses in [
            (world.link, ["/", "/jobs", f"/job/{job}", f"/review/{job}", "/audit"]),
            (leaders.link, [f"/job/{job}"]),
        ]:
            browser.open(link)
            for address in addresses:
                browser.go(address)
                browser.see(MARKUP, within="main")
                assert browser.script("return document.querySelectorAll('main img').length") == 0


def test_usage_is_charted_and_downloaded_as_the_cli_prints_it(browser, world):
    eventually(lambda: world.bureau.json("usage")["totals"][0]["scored"] == 3)
    month = world.bureau.json("usage")["days"][-1]["day"][:7]
    browser.open(f"{world.link}#/usage?month={month}")
    browser.see("People a day", "260 distinct", "3\n2 distinct", world.model)
    tips = "return [...document.querySelectorAll('rect title')].map((tip) => tip.textContent)"
    assert any(tip.endswith("Scored: 3") for tip in browser.script(tips))
    printed = world.bureau.run("usage", "--month", month, "--csv").stdout
    assert browser.download("Download CSV") == printed
    oldest = browser.script("return document.querySelector('option:last-child').value")
    browser.choose("Month", oldest)
    browser.click("Show")
    browser.see("No usage in this month")


def test_the_audit_log_is_filtered_paged_downloaded_and_verified(browser, world, tmp_path):
    bureau = world.bureau
    for _ in range(50):
        bureau.run("grant", "bank", "histories", "--approval")
    browser.open(f"{world.link}#/audit")
    browser.see(f"Entry {bureau.json('audit')[-1]['number']}\n")
    assert "Entry 1\n" not in browser.text()
    browser.click("Older")
    browser.see("Entry 1\n")

    browser.type("Peer", "bank" + ENTER)
    browser.until("location.hash.endsWith('peer=bank') && !document.querySelector('td i')")
    browser.see("Allowed")
    rows = csv.DictReader(io.StringIO(browser.download("Download CSV")))
    wanted = [entry["number"] for entry in bureau.json("audit", "--peer=bank")]
    assert [int(row["number"]) for row in rows] == wanted
    (tmp_path / "head.json").write_text(browser.download("Download signed head"))
    bureau.run("audit", "--verify", "--against", tmp_path / "head.json")
    browser.click("Verify")
    browser.see("The log is intact", within="dialog")


def test_an_erasure_is_confirmed_and_leaves_a_receipt(browser, world):
    browser.open(f"{world.link}#/erasure")
    browser.type("Ids", "00200\n00201\n")
    browser.click("Continue")
    browser.see("cannot be undone", within="dialog")
    assert world.bureau.json("audit")[-1]["action"] != "forget"
    browser.click("Forget them")
    browser.see("Receipt", world.model, "does not take them out of the weights")
    receipt = browser.download("Download receipt")
    assert "2 ids of the dataset histories" in receipt
    assert "00200" not in receipt.split("hash")[0]
    eventually(
        lambda: (
            world.bank.json("score", world.model, "00200", code=None)["rows"][0]["status"]
            == "unmatched"
        )
    )


def test_the_demo_leaves_both_consoles_and_a_job_to_approve(browser, tmp_path):
    command = [BIN / "cleave", "--json", "demo", "--console"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            text = ""
            while not text.endswith("\n}\n") and (line := demo.stdout.readline()):
                text += line
            printed = json.loads(text)
            browser.open(printed["consoles"]["bureau"])
            browser.click("Review: credit-retrained")
            browser.see("Its purpose, in its own words", "The level is guarded", "Income")
            browser.click("Approve")
            browser.click("Approve the request")
            browser.see("Approved")
            browser.open(f"{printed['consoles']['bank']}#/job/{printed['waiting']}")
            browser.see("How good the model is")
            browser.go("/models")
            browser.see("credit@production", "200\nrequests in the last hour")
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(PATIENCE) == 0
    assert daemons_in(tmp_path) == []
