"""Tables with every kind of column for a party with workers, and the ways to compare its models."""

from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.torch

from tests.support.cluster import eventually
from tests.support.loans import linear

ROWS = 330
FLAT = ["Debt", "Job", "Town"]
RELU, NORM = {"layer": "ReLU"}, {"layer": "BatchNorm1d"}
DROPOUT = {"layer": "Dropout", "p": 0.3}
DENSE = [linear(8), NORM, RELU, DROPOUT, linear(4)]


def mixed_tables(folder):
    """`Town` gets an embedding. `Payments` are sequences of up to nine pairs."""
    draw = np.random.default_rng(3)
    debt = draw.normal(size=ROWS)
    bank = {
        "y": 1 * (debt + draw.normal(size=ROWS) > 0),
        "Age": draw.integers(18, 80, ROWS),
        "Branch": [f"b{n}" for n in draw.integers(0, 36, ROWS)],
    }
    bureau = {
        "Debt": np.where(draw.random(ROWS) < 0.05, np.nan, debt),
        "Job": draw.choice(["fixed", "freelance"], ROWS),
        "Town": [f"t{n}" for n in draw.integers(0, 36, ROWS)],
        "Payments": [draw.normal(own, size=2 * draw.integers(2, 10)) for own in debt],
        "Image": list(draw.normal(size=(ROWS, 16))),
        "Code": np.arange(ROWS) % 5 + 10 * (np.arange(ROWS) % 110 == 109),
    }
    files = {"bank": folder / "bank.parquet", "bureau": folder / "bureau.parquet"}
    for name, columns in (("bank", bank), ("bureau", bureau)):
        table = pd.DataFrame({"id": np.arange(ROWS), **columns})
        table.sample(frac=1, random_state=len(name)).to_parquet(files[name], index=False)
    return files


def mixed_job(bureau=None, optimizer=None, **train):
    """264 rows are trained on, so the last batch of an epoch has two."""
    return {
        "task": "binary",
        "parties": [
            {"name": "bank", "dataset": "loans", "label": "y", "bottom": DENSE},
            {"name": "bureau", "dataset": "histories", "columns": FLAT, "bottom": DENSE}
            | (bureau or {}),
        ],
        "top": [DROPOUT, linear(1)],
        "optimizer": optimizer or {"optimizer": "SGD", "lr": 0.1, "momentum": 0.9},
        "train": {"epochs": 3, "batch_size": 131, "validation": 0.2, **train},
    }


def set_workers(party, workers):
    party.configure(workers=workers)
    party.reload()


def weights_of(parties, job_id):
    found = {}
    for party in parties:
        party.await_state(job_id, "done")
        tensors = safetensors.torch.load_file(party.export(job_id))
        found |= {f"{party.folder.name}.{name}": values for name, values in tensors.items()}
    return found


def largest_difference(ours, theirs):
    assert ours.keys() == theirs.keys()
    return max((ours[name].double() - theirs[name].double()).abs().max().item() for name in ours)


def await_workers(party, job_id, other_than=()):
    """The ids of the job's worker processes, once they have trained."""

    def pids():
        status = party.run("--json", "status", job_id, code=None)
        workers = party.json("status", job_id)["workers"] if status.stdout else []
        return [worker["pid"] for worker in workers if worker["pid"] not in other_than]

    return eventually(pids, party.log.read_text)


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def await_exit(pids):
    eventually(lambda: not any(map(is_alive, pids)), lambda: list(filter(is_alive, pids)))
