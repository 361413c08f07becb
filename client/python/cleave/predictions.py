"""The daemon's predictions, as DataFrames."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cleave.v1 import admin_pb2, job_pb2


def predictions_frame(
    rows: Sequence[admin_pb2.Prediction], names: Sequence[str], reasons: int = 0
) -> pd.DataFrame:
    """A DataFrame with the columns of `cleave predict`, and NaN where a row has no score."""

    def status(row: admin_pb2.Prediction) -> str:
        return str(admin_pb2.RowStatus.Name(row.status)).removeprefix("ROW_STATUS_").lower()

    def prediction(row: admin_pb2.Prediction) -> str | float:
        kind = row.WhichOneof("prediction")
        return np.nan if kind is None else row.label if kind == "label" else row.value

    columns: dict[str, Any] = {
        "id": [row.id for row in rows],
        "status": [status(row) for row in rows],
        "prediction": [prediction(row) for row in rows],
    }
    for i, name in enumerate(names):
        columns[name] = np.array([row.scores[i] if row.scores else np.nan for row in rows])
    for i in range(reasons):
        given = [row.explanation.reasons[i : i + 1] for row in rows]
        columns[f"reason_{i + 1}"] = [own[0].name if own else None for own in given]
        columns[f"reason_{i + 1}_effect"] = [own[0].effect if own else np.nan for own in given]
    return pd.DataFrame(columns)


def warn_of_drift(drifts: Iterable[job_pb2.PartyDrift]) -> list[str]:
    """Prints a warning to stderr for each party whose data has drifted, and returns their names."""
    drifted = [own for own in drifts if own.state == job_pb2.DRIFT_STATE_DRIFTED]
    for own in drifted:
        columns = "".join(f" {c.column} {c.detail}" for c in own.columns if c.drifted)
        print(f"Warning: the data of {own.party} has drifted.{columns}", file=sys.stderr)
    return [own.party for own in drifted]
