"""`cleave align` between two daemons over TLS, against the bare curve operations."""

import json
from collections.abc import Iterator
from pathlib import Path

from bench.measure import LINEAR, Figure, probe, timed
from bench.tables import write_table
from tests.support.cluster import Cluster, write_job
from tests.support.loans import loan_job


def align(folder: Path, leader: range, partner: range) -> float:
    """The command's seconds, which include reading both tables."""
    folder = folder / f"{len(leader)}-{len(partner)}"
    folder.mkdir()
    job = loan_job()
    job["parties"][0] |= {"label": "y", "positive": "1"}
    tables = {
        "bank": write_table(folder / "bank.csv", leader, 1),
        "bureau": write_table(folder / "bureau.csv", partner, 1),
    }
    with Cluster(folder) as cluster:
        bank, _ = cluster.bank_and_bureau(tables)
        seconds, result = timed(bank.folder, "align", write_job(folder, job))
    if json.loads(result.stdout)["overlap"]["matched"] != len(set(leader) & set(partner)):
        raise RuntimeError(f"The overlap is wrong: {result.stdout}")
    if seconds > 30 and "Aligning: " not in result.stderr:
        raise RuntimeError(f"No progress was shown: {result.stderr}")
    return seconds


def half_shared(ids: int) -> tuple[range, range]:
    return range(ids), range(ids // 2, ids + ids // 2)


def run(folder: Path, rows: int) -> Iterator[Figure]:
    bare = probe("curve", rows)
    seconds = align(folder, *half_shared(rows))
    name = f"Align {rows:,} ids with {rows:,}"
    yield Figure(name, seconds, "curve operations", bare, "s", 1.25)
    tenth = align(folder, *half_shared(rows // 10))
    yield Figure(name, seconds, "ten times a tenth", 10 * tenth, "s", LINEAR)
    few, many = range(0, rows, 100), range(rows)
    for leader, partner in ((few, many), (many, few)):
        name = f"Align a leader's {len(leader):,} ids with {len(partner):,}"
        yield Figure(name, align(folder, leader, partner), "equal sizes", seconds, "s", 1)
