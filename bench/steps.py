"""Exact mode on loopback, against PyTorch: split over grpcio (A), and in one process (B)."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.contestants import Daemons, pooled_pytorch, split_pytorch, step_time
from bench.measure import Figure
from bench.workloads import TABULAR, TINY, WIDE, make_up
from tests.support.cluster import Cluster

ROUNDS = 3
EPOCHS = 6
# The steps of an epoch, and the targets against A and B.
CASES = {TINY: (1000, 6, 2), TABULAR: (300, 4, 1.5), WIDE: (100, 1.7, 1.3)}


def run(folder: Path, _rows: int) -> Iterator[Figure]:
    for workload, (steps, against_a, against_b) in CASES.items():
        tables = folder / workload.name
        make_up(tables, workload, steps * workload.batch)
        with Cluster(tables) as cluster:
            daemons = Daemons(cluster)
            # In turns, so that a slow spell of the machine hits all three.
            rounds = [
                (
                    daemons.train(workload, epochs=EPOCHS)["epochs"],
                    split_pytorch(cluster, workload, EPOCHS),
                    pooled_pytorch(tables, workload, EPOCHS),
                )
                for _ in range(ROUNDS)
            ]
        own, split, pooled = (
            1e6 / statistics.median(map(step_time, runs)) for runs in zip(*rounds, strict=True)
        )
        name = f"Cleave, {workload.name}"
        yield Figure(name, own, "A", split, "steps/s", least=against_a)
        yield Figure(name, own, "B", pooled, "steps/s", least=against_b)
