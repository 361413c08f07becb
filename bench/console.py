"""The console's pages with 10,000 jobs and a million audit entries, against a new party's."""

import contextlib
import sqlite3
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Figure, timed
from cleave.v1 import job_pb2
from tests.support.browser import Browser
from tests.support.cluster import Cluster, Party
from tests.support.console import Console
from tests.support.database import sql
from tests.support.loans import loan_job, loan_tables

JOBS = 10_000
# From the change of address until the page has all its data.
SHOW = """
const [address, done] = arguments;
const start = performance.now();
document.querySelector(".page").remove();
location.hash = address;
const shown = () => document.querySelector(".page") && !document.querySelector(".loading");
new MutationObserver((_, watch) => shown() && (watch.disconnect(), done(performance.now() - start)))
  .observe(document.body, {childList: true, subtree: true});
"""


def fill(party: Party, jobs: int, entries: int) -> None:
    """Adds copies of the party's first job and of a call's entry, until it has that many."""
    [(stored,)] = sql(party, "SELECT record FROM jobs LIMIT 1")
    [(held,)] = sql(party, "SELECT count(*) FROM jobs")
    job = job_pb2.Job.FromString(stored)
    with contextlib.closing(sqlite3.connect(party.folder / "party.db")) as database, database:
        for number in range(held, jobs):
            job.id = f"job-{number:012x}"
            database.execute(
                "INSERT INTO jobs (id, record, request) VALUES (?, ?, x'')",
                (job.id, job.SerializeToString()),
            )
        database.execute(
            """WITH RECURSIVE more(n) AS (SELECT max(number) + 1 FROM audit
                                          UNION ALL SELECT n + 1 FROM more WHERE n < ?)
            INSERT INTO audit
            SELECT n, time, who, action, dataset, job, decision, detail, rows, bytes
            FROM more, (SELECT * FROM audit WHERE action = 'train' LIMIT 1)""",
            (entries,),
        )


def page_times(browser: Browser, party: Party, pages: list[str]) -> list[float]:
    def once(address: str) -> float:
        browser.go("/erasure")
        return float(browser.command("/execute/async", script=SHOW, args=[address]))

    with Console(party) as console:
        browser.open(console.link)
        return [statistics.median(once(address) for _ in range(5)) for address in pages]


def run(folder: Path, rows: int) -> Iterator[Figure]:
    with Cluster(folder) as cluster, Browser(folder) as browser:
        bank, bureau = cluster.bank_and_bureau(loan_tables(folder))
        job = bank.train(loan_job()).stdout.strip()
        pages = ["/", "/review", "/jobs", f"/job/{job}", "/data", "/models", "/usage", "/audit"]
        pages += ["/audit?peer=nobody"]
        times = []
        # The first has enough to fill each list.
        for jobs, entries in ((60, 60), (JOBS, rows)):
            bureau.stop()
            fill(bureau, jobs, entries)
            cluster.start(bureau)
            times.append(page_times(browser, bureau, pages))
        for address, small, large in zip(pages, *times, strict=True):
            # That filter matches nothing, and so reads every entry.
            most = None if "?" in address else 2
            yield Figure(f"The page {address}", large, "with 60 of each", small, "ms", most=most)
        start = time.monotonic()
        sql(bureau, "SELECT * FROM audit")
        reading = time.monotonic() - start
        verifying, _ = timed(bureau.folder, "audit", "--verify")
        yield Figure("audit --verify", verifying, "reading the log in Python", reading, "s")
