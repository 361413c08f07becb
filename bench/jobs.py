"""What many jobs leave behind in a daemon, and what checkpoints cost."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Figure, megabytes, timed
from bench.tables import write_table
from tests.support.cluster import Cluster, Party, write_job
from tests.support.loans import linear, loan_job, loan_tables


def usage(party: Party) -> dict[str, float]:
    folder = Path(f"/proc/{party.daemon.pid}")
    return {
        "MB": megabytes(party.daemon.pid, "VmRSS"),
        "threads": len(list((folder / "task").iterdir())),
        "descriptors": len(list((folder / "fd").iterdir())),
    }


def after_jobs(parties: list[Party], in_a_row: int) -> list[dict[str, float]]:
    """Each daemon's usage, once that many jobs have run in a row and then 8 at once."""
    for seed in range(in_a_row):
        parties[0].train(loan_job(seed))
    for job_id in [parties[0].start_job(loan_job(seed, epochs=300)) for seed in range(8)]:
        parties[0].run("wait", job_id)
    # gRPC ends its idle threads after 20 seconds.
    time.sleep(30)
    return [usage(party) for party in parties]


def leftovers(folder: Path) -> Iterator[Figure]:
    with Cluster(folder) as cluster:
        parties = cluster.bank_and_bureau(loan_tables(folder), jobs=8)
        warm, late = after_jobs(parties, 10), after_jobs(parties, 200)
    for role, before, after in zip(("leader", "partner"), warm, late, strict=True):
        for unit in before:
            name = f"The {role} after 200 more jobs and 8 at once"
            yield Figure(name, after[unit], "after the first 10 and 8", before[unit], unit, 1.1)


def checkpoint_cost(folder: Path, width: int, epochs: int) -> Figure:
    folder.mkdir()
    job = loan_job(epochs=epochs, batch_size=256)
    job["parties"][0] |= {"label": "y", "positive": "1"}
    for party in job["parties"]:
        party |= {"exclude": ["y"], "bottom": [linear(width), linear(width), linear(8)]}
    table = write_table(folder / "table.csv", range(5000), 20)
    with Cluster(folder) as cluster:
        bank, _ = cluster.bank_and_bureau({"bank": table, "bureau": table})
        found = json.loads(timed(bank.folder, "train", write_job(folder, job))[1].stdout)
    saved, steps = found["checkpoints"], sum(epoch["seconds"] for epoch in found["epochs"])
    name = f"{saved['count']} checkpoints in {epochs} epochs, with layers of {width:,}"
    return Figure(name, saved["seconds"], "training steps", steps, "s", 0.05)


def run(folder: Path, _rows: int) -> Iterator[Figure]:
    yield checkpoint_cost(folder / "small", 16, 500)
    yield checkpoint_cost(folder / "large", 1500, 30)
    yield from leftovers(folder)
