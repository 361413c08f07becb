"""Training over a link of 50 ms and 100 Mbit/s, against PyTorch split over grpcio (A)."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from bench.contestants import CONTINENT, Daemons, Epochs, split_pytorch, step_time
from bench.measure import Figure
from bench.workloads import HALVES, TABULAR, Workload, fashion_halves, make_up
from tests.support.cluster import Cluster

TOLERANCE = 0.005
# Quality varies with the seed by as much as that, so each side's is a median.
SEEDS = 5
# Each with its seeds, and the least speed-up that it must reach. It gets twice A's epochs.
MODES: dict[str, tuple[dict[str, Any], int, float | None]] = {
    "pipeline: auto, wire: int4": ({"pipeline": "auto", "wire": "int4"}, SEEDS, 10),
    "pipeline: auto": ({"pipeline": "auto"}, 1, None),
    "exact, batch 4,096": ({"batch_size": 4096}, 1, None),
}


def qualities(epochs: Epochs, metric: str) -> list[float]:
    return [epoch["validation"][metric] for epoch in epochs]


def seconds_until(bar: float, curve: list[float], timed: Epochs) -> float:
    """Steps and validation, until the end of the first epoch whose quality reaches the bar."""
    clock = itertools.accumulate(epoch["seconds"] + epoch["validation_seconds"] for epoch in timed)
    return next((at for at, value in zip(clock, curve, strict=True) if value >= bar), math.inf)


def listed(values: list[float], digits: int) -> str:
    return ", ".join(f"{value:.{digits}f}" for value in values)


def race(cluster: Cluster, daemons: Daemons, workload: Workload, epochs: int) -> Iterator[Figure]:
    metric = "auc" if workload.outputs == 1 else "accuracy"
    # A's results do not depend on the link, so one run over it times all its seeds.
    far = split_pytorch(cluster, workload, epochs, CONTINENT)
    near = [split_pytorch(cluster, workload, epochs, seed=seed) for seed in range(1, SEEDS)]
    curves = [qualities(run, metric) for run in (far, *near)]
    finals = [curve[-1] for curve in curves]
    bar = median(finals) - TOLERANCE
    theirs = [seconds_until(bar, curve, far) for curve in curves]
    name = f"{workload.name}, A to {metric} {bar:.4f} ({listed(theirs, 1)} s"
    name += f"; final {listed(finals, 4)}; {step_time(far) / 1e3:.1f} ms a step)"
    for mode, (train, seeds, least) in MODES.items():
        jobs = [daemons.train(workload, seed=n, epochs=2 * epochs, **train) for n in range(seeds)]
        curves = [qualities(job["epochs"], metric) for job in jobs]
        ours = [
            seconds_until(bar, curve, job["epochs"]) + job["checkpoints"]["seconds"]
            for job, curve in zip(jobs, curves, strict=True)
        ]
        about = f"{mode} ({listed(ours, 1)} s; depth {jobs[0]['pipeline']}"
        about += f"; best {listed([max(curve) for curve in curves], 4)})"
        yield Figure(name, median(theirs), about, median(ours), "s", least=least)


def traffic(daemons: Daemons, epochs: int) -> Iterator[Figure]:
    """All that passes the relay, with TLS and the job's setup. The ids are aligned already."""
    relay = daemons.partners[0].relay

    def train(**settings: Any) -> tuple[float, float]:
        before = relay.bytes
        job = daemons.train(HALVES, epochs=epochs, pipeline=16, **settings)
        return (relay.bytes - before) / 1e6, job["validation"]["accuracy"]

    exact, accuracy = train()
    name = f"Bytes of {epochs} epochs at depth 16 in float32 (accuracy {accuracy:.4f})"
    modes: dict[str, dict[str, Any]] = {
        **{wire: {"wire": wire} for wire in ("float16", "bfloat16", "int8", "int4")},
        "int4 with selector_param": {"wire": "int4", "selector_param": {"method": "relative"}},
    }
    for mode, settings in modes.items():
        sent, accuracy = train(**settings)
        least = 6 if mode == "int4" else None
        yield Figure(name, exact, f"{mode} (accuracy {accuracy:.4f})", sent, "MB", least=least)


def run(folder: Path, _rows: int) -> Iterator[Figure]:
    make_up(folder / "tabular", TABULAR, 24_000, 12_000)
    with Cluster(folder / "tabular") as cluster:
        yield from race(cluster, Daemons(cluster, far=CONTINENT), TABULAR, 10)
    fashion_halves(folder / "fashion")
    with Cluster(folder / "fashion") as cluster:
        daemons = Daemons(cluster, far=CONTINENT)
        yield from race(cluster, daemons, HALVES, 8)
        yield from traffic(daemons, 8)
