"""How quickly the CLI answers, and how soon a change of trust stops a job."""

import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Figure
from tests.support.cluster import BIN, Cluster, Party, eventually
from tests.support.loans import endless_job, loan_job, loan_tables


def seconds(program: str, party: Party, words: list[str]) -> float:
    start = time.monotonic()
    subprocess.run([BIN / program, "-C", party.folder, *words], check=True, capture_output=True)
    return time.monotonic() - start


def speed(party: Party, command: str) -> Figure:
    words = command.split()
    turns = [[seconds(name, party, words) for name in ("cleave-full", "cleave")] for _ in range(21)]
    full, light = (1e3 * statistics.median(times) for times in zip(*turns, strict=True))
    return Figure(f"`{words[0]}` with LibTorch loaded", full, "as it is", light, "ms", least=4)


def stop_time(bank: Party, owner: Party, change: list[str | Path], peer: Party) -> float:
    """From the end of the `change` by `owner` until its daemon has stopped training."""
    job_id = bank.start_job(endless_job())
    owner.await_state(job_id, "training")
    owner.run(*change)
    start = time.monotonic()
    eventually(lambda: f"{job_id}: waiting" in owner.log.read_text())
    taken = time.monotonic() - start
    owner.run("trust", peer.card, "--replace", "--proxy", "none")
    bank.run("cancel", job_id)
    return taken


def run(folder: Path, _rows: int) -> Iterator[Figure]:
    with Cluster(folder) as cluster:
        bank, bureau = cluster.bank_and_bureau(loan_tables(folder))
        job_id = bank.train(loan_job()).stdout.strip()
        for command in ["--version", "--help", "health", "jobs", "audit"]:
            yield speed(bank, command)
        yield speed(bank, f"status {job_id}")
        yield speed(bank, f"score {job_id} 00100")
        yield speed(bureau, "grant bank histories")

        new_key = cluster.init("bank", folder="successor").card
        proxy = cluster.reserve_address()
        changes: list[tuple[str, Party, list[str | Path], Party]] = [
            ("trust --replace at the partner", bureau, ["trust", new_key, "--replace"], bank),
            ("untrust at the leader", bank, ["untrust", "bureau"], bureau),
            ("trust --proxy at the leader", bank, ["trust", bureau.card, "--proxy", proxy], bureau),
        ]
        for name, owner, change, peer in changes:
            longest = max(stop_time(bank, owner, change, peer) for _ in range(5))
            yield Figure(f"Training after {name}", longest, "the promise", 1, "s", most=1)
