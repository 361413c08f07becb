"""A job on two wide tables: its time, and each daemon's peak memory."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.measure import LINEAR, Figure, megabytes, timed
from bench.tables import COLUMNS, write_table
from tests.support.cluster import Cluster, Party, write_job
from tests.support.loans import loan_job


@dataclass(frozen=True)
class Run:
    seconds: float
    # Of the daemon with more: all its resident memory, and that which no file backs.
    peak: float
    unbacked: float
    loss: float


def train(cluster: Cluster, parties: list[Party], job: Path, budget: str) -> Run:
    """On fresh daemons, with this memory budget."""
    for party in parties:
        party.stop()
        party.configure(memory=budget)
    cluster.start(*parties)
    pids = [party.daemon.pid for party in parties]
    unbacked = 0.0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(timed, parties[0].folder, "train", job)
        while not wait([running], 0.02).done:
            unbacked = max(unbacked, *(megabytes(pid, "RssAnon") for pid in pids))
    seconds, result = running.result()
    peak = max(megabytes(pid, "VmHWM") for pid in pids)
    return Run(seconds, peak, unbacked, json.loads(result.stdout)["validation"]["loss"])


def written_job() -> dict[str, Any]:
    job: dict[str, Any] = loan_job(epochs=1, batch_size=256)
    job["parties"][0] |= {"label": "y", "positive": "1"}
    job["parties"][1]["exclude"] = ["y"]
    return job


def runs(folder: Path, rows: int, cases: list[tuple[dict[str, Any], str]]) -> list[Run]:
    """Each job under its memory budget, on an alignment that is already made."""
    folder = folder / str(rows)
    folder.mkdir()
    table = write_table(folder / "table.csv", range(rows), COLUMNS)
    with Cluster(folder) as cluster:
        parties = cluster.bank_and_bureau({"bank": table, "bureau": table})
        timed(parties[0].folder, "align", write_job(folder, cases[0][0]))
        return [train(cluster, parties, write_job(folder, job), budget) for job, budget in cases]


def automatic_memory(folder: Path, rows: int) -> Figure:
    job = written_job()
    parties = [party | {"bottom": "auto"} for party in job["parties"]]
    automatic = {"task": "binary", "parties": parties, "train": {"epochs": 1}}
    written, own = runs(folder, rows, [(job, "auto"), (automatic, "auto")])
    return Figure(
        f"Peak memory with {rows:,} rows", own.peak, "a written network", written.peak, "MB", 1.5
    )


def run(folder: Path, rows: int) -> Iterator[Figure]:
    table = rows * COLUMNS * 4 / 1e6
    [tenth] = runs(folder, rows // 10, [(written_job(), "auto")])
    whole, mapped = runs(
        folder, rows, [(written_job(), budget) for budget in ("auto", f"{table / 4:.0f} MB")]
    )
    if mapped.loss != whole.loss:
        raise RuntimeError("The memory-mapped cache gave another model.")
    name = f"Train on {rows:,} rows"
    yield Figure(name, whole.seconds, "ten times a tenth", 10 * tenth.seconds, "s", LINEAR)
    name = f"Peak memory with {rows:,} rows"
    yield Figure(name, whole.peak, "twice the table and 300 MB", 2 * table + 300, "MB", 1)
    yield Figure(name, whole.peak, "ten times a tenth", 10 * tenth.peak, "MB", 1)
    name = "With a budget of a quarter of the table"
    yield Figure(name, mapped.unbacked, "the budget and 300 MB", table / 4 + 300, "MB", 1)
    yield Figure(name, mapped.seconds, "in memory", whole.seconds, "s")
