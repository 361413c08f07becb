"""The time of an exact step of the tabular net, with more partners and with more rows."""

import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from bench.contestants import CONTINENT, Daemons, step_time
from bench.measure import Figure
from bench.workloads import TABULAR, make_up
from tests.support.cluster import Cluster

PARTNERS = 8


def by_partners(folder: Path) -> Figure:
    make_up(folder, TABULAR, 40 * TABULAR.batch)
    with Cluster(folder) as cluster:
        daemons = Daemons(cluster, PARTNERS, CONTINENT)
        one, many = (
            step_time(daemons.train(TABULAR, count, epochs=4)["epochs"]) for count in (1, PARTNERS)
        )
    return Figure(f"A step at 50 ms with {PARTNERS} partners", many, "with one", one, "µs", 1.3)


def by_rows(folder: Path, rows: int) -> Figure:
    epochs = {rows // 10: 21, rows: 3}
    with ExitStack() as stack:
        daemons = {}
        for count in epochs:
            make_up(folder / str(count), TABULAR, count)
            daemons[count] = Daemons(stack.enter_context(Cluster(folder / str(count))))
        rounds = [
            [step_time(daemons[n].train(TABULAR, epochs=epochs[n])["epochs"]) for n in epochs]
            for _ in range(5)
        ]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    return Figure(f"A step on {rows:,} rows", large, "on a tenth", small, "µs", 1.1)


def run(folder: Path, rows: int) -> Iterator[Figure]:
    yield by_partners(folder / "partners")
    yield by_rows(folder, rows)
