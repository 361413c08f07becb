"""Training over a link of 50 ms and 100 Mbit/s, against PyTorch split over grpcio (A)."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.contestants import CONTINENT, Daemons, Epochs, split_pytorch
from bench.measure import Figure
from bench.workloads import HALVES, TABULAR, Workload, fashion_halves, make_up
from tests.support.cluster import Cluster

TOLERANCE = 0.005
# Each with the epochs that it may take, for each of A's, and the least speed-up that it must reach.
MODES: dict[str, tuple[dict[str, Any], int, float | None]] = {
    "pipeline: auto, wire: int4": ({"pipeline": "auto", "wire": "int4"}, 2, 10),
    "pipeline: auto": ({"pipeline": "auto"}, 2, None),
    "exact, batch 4,096": ({"batch_size": 4096}, 4, None),
}


def seconds_until(epochs: Epochs, metric: str, bar: float) -> tuple[float, int]:
    """Steps and validation, until the end of the first epoch that reaches the bar, and which."""
    clock = itertools.accumulate(epoch["seconds"] + epoch["validation_seconds"] for epoch in epochs)
    for number, (epoch, seconds) in enumerate(zip(epochs, clock, strict=True), 1):
        if epoch["validation"][metric] >= bar:
            return seconds, number
    return math.inf, len(epochs)


def race(cluster: Cluster, daemons: Daemons, workload: Workload, epochs: int) -> Iterator[Figure]:
    metric = "auc" if workload.outputs == 1 else "accuracy"
    baseline = split_pytorch(cluster, workload, epochs, CONTINENT)
    final = baseline[-1]["validation"][metric]
    theirs, their_epochs = seconds_until(baseline, metric, final - TOLERANCE)
    name = f"{workload.name}: A to {metric} {final:.4f} less {TOLERANCE}, in {their_epochs} epochs"
    for mode, (train, more, least) in MODES.items():
        job = daemons.train(workload, epochs=more * epochs, **train)
        own, own_epochs = seconds_until(job["epochs"], metric, final - TOLERANCE)
        best = max(epoch["validation"][metric] for epoch in job["epochs"])
        about = f"{mode} (depth {job['pipeline']}, best {best:.4f}) in {own_epochs} epochs"
        yield Figure(name, theirs, about, own + job["checkpoints"]["seconds"], "s", least=least)


def traffic(daemons: Daemons, epochs: int) -> Iterator[Figure]:
    """All that passes the relay, with TLS and the job's setup. The ids are aligned already."""
    relay = daemons.partners[0].relay

    def train(**settings: Any) -> tuple[float, float]:
        before = relay.bytes
        job = daemons.train(HALVES, epochs=epochs, pipeline=16, **settings)
        return (relay.bytes - before) / 1e6, job["validation"]["accuracy"]

    exact, accuracy = train()
    name = f"Bytes of {epochs} epochs at depth 16 in float32 (accuracy {accuracy:.4f})"
    for mode, settings in {
        **{wire: {"wire": wire} for wire in ("float16", "bfloat16", "int8", "int4")},
        "int4 with selector_param": {"wire": "int4", "selector_param": {"method": "relative"}},
    }.items():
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
