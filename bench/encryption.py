"""What the encrypted merges cost: Paillier against textbook Paillier, and masks against none."""

import statistics
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any

from bench import textbook
from bench.contestants import Daemons, step_time
from bench.measure import Figure
from bench.workloads import TINY, WIDE, make_up
from tests.support.cluster import Cluster

ROWS = 569
ROUNDS = 3
# The baseline's sample at each width. A whole epoch at the widest would take it half an hour.
SAMPLES = {4: None, 16: 128, 64: 128}


def paillier_job(width: int) -> dict[str, Any]:
    job = TINY.job(1, epochs=3, batch_size=-1, validation=0)
    for party in job["parties"]:
        party["bottom"] = [{"layer": "Linear", "out_features": width}, {"layer": "Tanh"}]
    job["merge"] = {"kind": "interactive", "out_dim": width, "encryption": "paillier"}
    job["top"] = [{"layer": "Linear", "out_features": 1}]
    return job


def paillier(folder: Path, _rows: int) -> Iterator[Figure]:
    make_up(folder / "tables", TINY, ROWS)
    with Cluster(folder / "tables") as cluster:
        daemons = Daemons(cluster, threads=2)
        for width, sample in SAMPLES.items():
            times = [
                (
                    step_time(daemons.run(paillier_job(width))["epochs"]) / 1e6,
                    textbook.step_seconds(ROWS, width, sample),
                )
                for _ in range(1 if sample else ROUNDS)
            ]
            own, plain = map(statistics.median, zip(*times, strict=True))
            name = f"Textbook Paillier, an epoch at width {width}" + (", scaled" if sample else "")
            yield Figure(name, plain, "Cleave", own, "s", least=25 if width == 4 else None)


def masks(folder: Path, _rows: int) -> Iterator[Figure]:
    make_up(folder / "tables", WIDE, 100 * WIDE.batch)
    with Cluster(folder / "tables") as cluster:
        daemons = Daemons(cluster, partners=2)
        for one, other in permutations(daemons.partners):
            one.run("trust", other.card)

        def step(encryption: str) -> float:
            merge = {"kind": "sum", "encryption": encryption}
            job = WIDE.job(2, epochs=6, validation=0) | {"merge": merge}
            return step_time(daemons.run(job)["epochs"])

        times = [(step("masks"), step("none")) for _ in range(2 * ROUNDS + 1)]
    masked, clear = map(statistics.median, zip(*times, strict=True))
    yield Figure("A masked step, wide, two partners", masked, "clear", clear, "µs", most=1.25)
