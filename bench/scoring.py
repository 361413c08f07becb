"""Live scoring with the tabular net, between two daemons, from callers in C++."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.contestants import Daemons
from bench.measure import Figure
from bench.workloads import TABULAR, make_up
from tests.support.cluster import ROOT, Cluster, eventually

CALLER = ROOT / "build" / "bench" / "bench_caller"
PEOPLE = 100_000
SECONDS = 3


def calls(
    socket: Path, model: str, callers: int, rows: int, people: int = PEOPLE, reasons: int = 0
) -> NDArray[np.float64]:
    """Each one's milliseconds."""
    command = map(str, [CALLER, socket, model, people, callers, rows, SECONDS, reasons])
    output = subprocess.run(list(command), check=True, stdout=subprocess.PIPE).stdout
    return 1e3 * np.array(output.split(), np.float64)


def latency(socket: Path, model: str, bare: Path) -> Figure:
    with subprocess.Popen([CALLER, bare]) as server:
        try:
            eventually(bare.exists)
            rounds = [
                [np.median(calls(to, model, 1, 1)) for to in (socket, bare)] for _ in range(5)
            ]
        finally:
            server.kill()
    own, theirs = np.median(rounds, 0)
    return Figure("The median call for one id", own, "a bare gRPC call", theirs, "ms", 4)


def throughput(socket: Path, model: str, when: str, least: float | None) -> Figure:
    times = np.concatenate([calls(socket, model, 32, 16) for _ in range(3)])
    median, p99 = np.percentile(times, [50, 99])
    name = f"32 callers of 16 rows{when} (median {median:.2f} ms, p99 {p99:.2f} ms)"
    return Figure(name, 16 * len(times) / 3 / SECONDS, "the target", 20_000, "rows/s", least=least)


def run(folder: Path, _rows: int) -> Iterator[Figure]:
    make_up(folder / "tables", TABULAR, PEOPLE)
    with Cluster(folder / "tables") as cluster:
        daemons = Daemons(cluster)
        leader = daemons.leader
        model = daemons.train(TABULAR, epochs=1)["job"]
        leader.run("score", model, "1")
        socket = leader.folder / "admin.sock"
        yield latency(socket, model, folder / "bare.sock")
        yield throughput(socket, model, "", 1)
        training = leader.start_job(TABULAR.job(1, epochs=1_000_000, validation=0))
        leader.await_state(training, "training")
        yield throughput(socket, model, " while both daemons train", None)
