"""What is trained: the same nets and rows for Cleave and for the baselines."""

import gzip
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from numpy.typing import NDArray

FASHION = Path("/usr/share/datasets/fashion-mnist")
LEARNING_RATE = 0.001


@dataclass(frozen=True)
class Workload:
    """Each bottom is features, width, width / 2. The top is width, width / 2, outputs."""

    name: str
    batch: int
    features: int
    width: int
    outputs: int = 1

    def job(self, partners: int, **train: Any) -> dict[str, Any]:
        def linear(size: int) -> dict[str, Any]:
            return {"layer": "Linear", "out_features": size}

        relu = {"layer": "ReLU"}
        bottom = [linear(self.width), relu, linear(self.width // 2), relu]
        block = {"dataset": "train", "preprocess": "none", "bottom": bottom}
        if "validation" not in train:
            block["validation_dataset"] = "validation"
        return {
            "name": self.name,
            "task": "binary" if self.outputs == 1 else "multiclass",
            "parties": [
                {"name": "leader", "label": "y", **block},
                *({"name": f"partner{n}", **block} for n in range(partners)),
            ],
            "top": [linear(self.width // 2), relu, linear(self.outputs)],
            "optimizer": {"optimizer": "Adam", "lr": LEARNING_RATE},
            "train": {"batch_size": self.batch, **train},
        }


TINY = Workload("tiny", 64, 15, 16)
TABULAR = Workload("tabular", 256, 100, 64)
WIDE = Workload("wide", 256, 392, 256)
HALVES = Workload("Fashion-MNIST", 256, 392, 256, 10)
WORKLOADS = {workload.name: workload for workload in (TINY, TABULAR, WIDE, HALVES)}


def table_path(folder: Path, role: str, side: str) -> Path:
    """`role` is leader or partner, and `side` train or validation."""
    return folder / f"{role}-{side}.parquet"


def write_tables(
    folder: Path, features: NDArray[np.float32], labels: NDArray[np.integer[Any]], held_out: int
) -> None:
    """The leader gets the first half of the columns. The last rows are held out."""
    folder.mkdir()
    first = len(labels) - held_out
    for role, own in zip(("leader", "partner"), np.hsplit(features, 2), strict=True):
        columns = {"id": np.arange(len(labels)), **{f"x{n}": x for n, x in enumerate(own.T)}}
        table = pa.table(columns | ({"y": labels} if role == "leader" else {}))
        pyarrow.parquet.write_table(table.slice(0, first), table_path(folder, role, "train"))
        pyarrow.parquet.write_table(table.slice(first), table_path(folder, role, "validation"))


def make_up(folder: Path, workload: Workload, rows: int, held_out: int = 0) -> None:
    """Normal features, and labels drawn from a hidden network over both parties' columns."""
    draw = np.random.default_rng(1)
    columns = 2 * workload.features
    features = draw.standard_normal((rows + held_out, columns), np.float32)
    hidden = np.abs(features @ draw.standard_normal((columns, 8), np.float32) + columns**0.5 / 3)
    logits = hidden @ draw.standard_normal(8)
    logits = 3 * (logits - logits.mean()) / logits.std()
    write_tables(folder, features, (logits > draw.logistic(size=len(logits))) * 1, held_out)


def fashion_halves(folder: Path) -> None:
    """The upper and lower halves of the 60,000 training images, with a fifth held out."""
    if not FASHION.exists():
        raise SystemExit("Fashion-MNIST is missing. Run: apt-get install dataset-fashion-mnist")

    def read(name: str, header: int) -> NDArray[np.uint8]:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes())[header:], np.uint8)

    images = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 784).astype(np.float32)
    write_tables(folder, images / np.float32(255), read("train-labels-idx1-ubyte.gz", 8), 12_000)
