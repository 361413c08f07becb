"""The automatic model between two daemons, against LightGBM on the pooled columns."""

import json
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.measure import Figure, timed
from bench.public_tables import PUBLIC_TABLES, Problem, made_up_loans
from bench.training import automatic_memory
from tests.support.cluster import Cluster, write_job

SEEDS = (1, 2, 3)
TIMED_ROWS = 200_000


@dataclass(frozen=True)
class Result:
    loss: float
    seconds: float


def sides(problem: Problem) -> dict[str, pd.DataFrame]:
    """Every fifth id is a test row. A fifth of the others, drawn at random, are for validation."""
    table = problem.table
    rest = table[table["id"] % 5 != 0]
    validation = rest.sample(frac=0.2, random_state=0)
    return {
        "train": rest.drop(validation.index),
        "validation": validation,
        "test": table[table["id"] % 5 == 0],
    }


def loss_of(problem: Problem, labels: pd.Series, scores: NDArray[np.float64]) -> float:
    """RMSE, or log loss. Several scores of a row are in the order of the sorted classes."""
    if problem.task == "regression":
        return float(np.sqrt(np.mean((scores - labels.to_numpy()) ** 2)))
    each = np.stack([1 - scores, scores], 1) if scores.ndim == 1 else scores
    own = each[np.arange(len(labels)), np.searchsorted(np.unique(problem.table["y"]), labels)]
    return float(-np.log(own.clip(1e-7)).mean())


def boost(problem: Problem, seed: int) -> Result:
    table = problem.table.copy()
    for name in table[problem.features].select_dtypes(exclude="number"):
        table[name] = table[name].astype("category")
    settings: dict[str, Any] = {
        "objective": problem.task,
        "learning_rate": 0.05,
        "num_leaves": 31,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "feature_fraction": 0.8,
        "early_stopping_round": 50,
        "num_threads": 2,
        "seed": seed,
        "verbose": -1,
    }
    if problem.task == "multiclass":
        classes, table["y"] = np.unique(table["y"], return_inverse=True)
        settings["num_class"] = len(classes)
    rows = sides(Problem(problem.name, problem.task, table))
    start = time.monotonic()
    train, validation = (
        lightgbm.Dataset(rows[side][problem.features], rows[side]["y"])
        for side in ("train", "validation")
    )
    model = lightgbm.train(settings, train, 5000, [validation])
    seconds = time.monotonic() - start
    scores = np.asarray(model.predict(rows["test"][problem.features]))
    return Result(loss_of(problem, sides(problem)["test"]["y"], scores), seconds)


class Federation:
    """A bank with the label and every other column, and a bureau with the rest."""

    def __init__(self, cluster: Cluster) -> None:
        self.folder = cluster.folder
        empty = self.folder / "empty.csv"
        empty.write_text("id,x\n1,1\n")
        self.bank, self.bureau = cluster.bank_and_bureau(
            {"bank": empty, "bureau": empty}, threads=1
        )

    def share(self, problem: Problem, seed: int) -> dict[str, Any]:
        """Gives each party its tables, and returns the job."""
        tables = {
            name: (self.bank, rows[["id", "y", *problem.features[::2]]])
            for name, rows in sides(problem).items()
        }
        tables["histories"] = (self.bureau, problem.table[["id", *problem.features[1::2]]])
        for name, (party, table) in tables.items():
            table.to_parquet(self.folder / f"{name}.parquet", index=False)
            party.run("dataset", "add", name, self.folder / f"{name}.parquet", "--replace")
        self.bureau.run("grant", "bank", "histories")
        bank = {
            "name": "bank",
            "dataset": "train",
            "validation_dataset": "validation",
            "label": "y",
        }
        return {
            "task": problem.task,
            "seed": seed,
            "parties": [bank, {"name": "bureau", "dataset": "histories"}],
        }

    def train(self, problem: Problem, job: dict[str, Any]) -> Result:
        """The seconds are those of `cleave train`, on an alignment that is already made."""
        file = write_job(self.folder, job)
        timed(self.bank.folder, "align", file)
        seconds, trained = timed(self.bank.folder, "train", file)
        out = self.folder / "scores.csv"
        timed(
            self.bank.folder,
            "predict",
            json.loads(trained.stdout)["job"],
            "--dataset=bank=test",
            "-o",
            out,
        )
        found = pd.read_csv(out)
        labels = problem.table.set_index("id")["y"].loc[found["id"]]
        names = {"binary": "score", "regression": "prediction"}.get(problem.task)
        scores = found[names or [f"score_{name}" for name in np.unique(problem.table["y"])]]
        return Result(loss_of(problem, labels, scores.to_numpy(np.float64)), seconds)


def contest(federation: Federation, problem: Problem) -> tuple[Result, Result]:
    """Cleave's and LightGBM's mean loss and median time, over the seeds."""
    rounds = [
        (federation.train(problem, federation.share(problem, seed)), boost(problem, seed))
        for seed in SEEDS
    ]
    own, trees = (
        Result(
            statistics.mean(run.loss for run in runs),
            statistics.median(run.seconds for run in runs),
        )
        for runs in zip(*rounds, strict=True)
    )
    return own, trees


def run(folder: Path, rows: int) -> Iterator[Figure]:
    ratios = []
    with Cluster(folder) as cluster:
        federation = Federation(cluster)
        for table in PUBLIC_TABLES:
            own, trees = contest(federation, table.load())
            ratios.append(own.loss / trees.loss)
            yield Figure(f"Test loss on {table.name}", own.loss, "LightGBM", trees.loss, "", 1.1)
        yield Figure(
            "Their geometric mean", statistics.geometric_mean(ratios), "LightGBM", 1, "", 1
        )
        own, trees = contest(federation, made_up_loans(TIMED_ROWS))
    name = f"on {TIMED_ROWS:,} made-up rows"
    yield Figure(f"Test loss {name}", own.loss, "LightGBM", trees.loss, "", 1.1)
    yield Figure(f"Time {name}", own.seconds, "LightGBM", trees.seconds, "s", 1)
    yield automatic_memory(folder, rows)
