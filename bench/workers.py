"""A partner's workers: their speed on a transformer, their memory, and what a step costs them."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from bench.data_parallel import BATCH, BATCHES, FEATURES, HEADS, HIDDEN, LAYERS, STEPS, WIDTH
from bench.measure import Figure, megabytes
from cleave import Party as Owner
from tests.support.cluster import Cluster, Party
from tests.support.loans import linear
from tests.support.workers import await_workers, set_workers

TURNS = 3


def write_tables(folder: Path, rows: int, values: int) -> dict[str, Path]:
    """The bureau has a list of so many `values` for each person, and the bank only the label."""
    folder.mkdir()
    x = np.random.default_rng(0).standard_normal((rows, values), np.float32)
    files = {name: folder / f"{name}.parquet" for name in ("bank", "bureau")}
    lists = pa.FixedSizeListArray.from_arrays(x.ravel(), values)
    for name, column in (("bank", {"y": 1 * (x[:, 0] > 0)}), ("bureau", {"x": lists})):
        table = pa.table({"id": np.arange(rows), **column})
        pyarrow.parquet.write_table(table, files[name], use_dictionary=False, compression="none")
    return files


def job_of(block: dict[str, Any], **train: Any) -> dict[str, Any]:
    return {
        "task": "binary",
        "parties": [
            {"name": "bank", "dataset": "loans", "label": "y"},
            {"name": "bureau", "dataset": "histories", **block},
        ],
        "top": [linear(1)],
        "optimizer": {"optimizer": "Adam"},
        "train": {"epochs": 1000, "batch_size": BATCH, "validation": 0, **train},
    }


def transformer(dropout: float) -> dict[str, Any]:
    layer = {"layer": "TransformerEncoderLayer", "nhead": HEADS, "dim_feedforward": HIDDEN}
    layers = [linear(WIDTH), *[layer | {"dropout": dropout}] * LAYERS, {"op": "Mean", "dim": 1}]
    return job_of({"shape": [STEPS, FEATURES], "bottom": layers})


def step_seconds(pair: tuple[Party, Party], job: dict[str, Any], workers: int) -> float:
    """In the second epoch. It stops the job there, as what follows is not timed."""
    bank, bureau = pair
    set_workers(bureau, workers)
    job_id = bank.start_job(job)
    with Owner(bank.folder) as owner:
        epoch = next(e for job in owner.job(job_id).follow() for e in job.epochs if e.epoch == 2)
    bank.run("cancel", job_id)
    bureau.await_state(job_id, "cancelled")
    return float(epoch.seconds / epoch.steps)


def data_parallel(meeting: Path, dropout: float) -> float:
    meeting.unlink(missing_ok=True)
    command = [sys.executable, "-m", "bench.data_parallel", str(meeting)]
    ranks = [
        subprocess.Popen([*command, str(rank), str(dropout)], stdout=subprocess.PIPE)
        for rank in range(2)
    ]
    return min(float(rank.communicate()[0].split()[-1]) for rank in ranks)


def speed(folder: Path) -> Iterator[Figure]:
    tables = write_tables(folder, BATCHES * BATCH, STEPS * FEATURES)
    with Cluster(folder) as cluster:
        pair = cluster.bank_and_bureau(tables, threads=1)
        for dropout in (0.1, 0):
            job = transformer(dropout)
            turns = [
                (
                    *(BATCH / step_seconds(pair, job, workers) for workers in range(3)),
                    data_parallel(folder / "meeting", dropout),
                )
                for _ in range(TURNS)
            ]
            alone, one, two, theirs = map(statistics.median, zip(*turns, strict=True))
            name = f"Two workers, with a dropout of {dropout}"
            yield Figure(name, two, "one worker", one, "rows/s", least=1.6)
            yield Figure(name, two, "the daemon alone", alone, "rows/s")
            yield Figure(name, two, "DistributedDataParallel", theirs, "rows/s", least=1)
        for width in (1, 2048):
            job = job_of({"bottom": [linear(width), linear(1)]}, batch_size=8)
            one, two = (1e3 * step_seconds(pair, job, workers) for workers in (0, 2))
            weights = (STEPS * FEATURES + 2) * width + 1
            yield Figure(
                f"A step of 8 rows and {weights:,} weights", two, "the daemon alone", one, "ms"
            )


@dataclass(frozen=True)
class Holding:
    # In megabytes: the largest worker's peak, and what no file backs at the daemon.
    worker: float
    daemon: float
    seconds_to_start: float


def holding(pair: tuple[Party, Party], workers: int) -> Holding:
    bank, bureau = pair
    set_workers(bureau, workers)
    start = time.monotonic()
    job_id = bank.start_job(job_of({"bottom": [linear(8)]}))
    peak = max(megabytes(pid, "VmHWM") for pid in await_workers(bureau, job_id))
    found = Holding(peak, megabytes(bureau.daemon.pid, "RssAnon"), time.monotonic() - start)
    bank.run("cancel", job_id)
    return found


def memory(folder: Path, rows: int) -> Iterator[Figure]:
    found = []
    for size in (1000, rows):
        with Cluster(folder / str(size)) as cluster:
            pair = cluster.bank_and_bureau(write_tables(cluster.folder, size, 100), memory="50MB")
            found.append([holding(pair, workers) for workers in (1, 4)])
    one, four = (large.worker - small.worker for small, large in zip(*found, strict=True))
    yield Figure("Table memory of each of four workers", four, "of one", one, "MB", most=0.35)
    small, large = found[0][1], found[1][1]
    yield Figure("Their daemon's memory", large.daemon, "the table", rows * 400 / 1e6, "MB")
    start = large.seconds_to_start
    yield Figure("Until their first steps", start, "with 1,000 rows", small.seconds_to_start, "s")


def run(folder: Path, rows: int) -> Iterator[Figure]:
    yield from speed(folder / "speed")
    yield from memory(folder, rows)
