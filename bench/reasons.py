"""Live scoring with the automatic model, with reasons and without."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.measure import Figure
from bench.public_tables import made_up_loans
from bench.quality import Federation
from bench.scoring import calls
from tests.support.cluster import Cluster

PEOPLE = 10_000


def run(folder: Path, _rows: int) -> Iterator[Figure]:
    problem = made_up_loans(PEOPLE)
    with Cluster(folder) as cluster:
        federation = Federation(cluster)
        bank = federation.bank
        model = bank.train(federation.share(problem, 1)).stdout.strip()
        problem.table.to_parquet(folder / "everyone.parquet")
        bank.run("dataset", "add", "everyone", folder / "everyone.parquet")
        bank.run("deploy", model, "--as", "live", "--dataset=bank=everyone")
        for name, flags in {"the bank's columns": [], "the bureau's too": ["--reasons"]}.items():
            federation.bureau.run("grant", "bank", "histories", *flags)
            rounds = [
                [
                    np.median(calls(bank.folder / "admin.sock", "live", 1, 1, PEOPLE, reasons))
                    for reasons in (4, 0)
                ]
                for _ in range(3)
            ]
            explained, plain = np.median(rounds, 0)
            yield Figure(
                f"The median call with reasons among {name}", explained, "without", plain, "ms", 3
            )
