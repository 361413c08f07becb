"""Lends a DataFrame to the leader's daemon, as a dataset that lasts for one call."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cleave.cells import cell, flat_table, id_text
from cleave.connection import CleaveError
from cleave.program import Commands

type Datasets = pd.DataFrame | Mapping[str, str | pd.DataFrame] | None

# The settings of a dataset that say where its table is, and so do not apply to a DataFrame.
SOURCE_SETTINGS = {"encoding", "sheet", "table", "query", "endpoint", "refresh", "timeout"}


class LentDataset(NamedTuple):
    name: str
    # Whether its rows are events, and so do not each get a prediction.
    events: bool


def split_datasets(datasets: Datasets) -> tuple[dict[str, str], dict[str, pd.DataFrame]]:
    """The names and the DataFrames, each by party. A DataFrame alone has the party ""."""
    if isinstance(datasets, pd.DataFrame):
        return {}, {"": datasets}
    if datasets is None:
        return {}, {}
    if not isinstance(datasets, Mapping):
        raise TypeError(
            "Expected a DataFrame, or a dict of datasets by party, but found a "
            f"{type(datasets).__name__}. For a few ids or dicts, use Party.score."
        )
    names = {party: own for party, own in datasets.items() if isinstance(own, str)}
    frames = {party: own for party, own in datasets.items() if isinstance(own, pd.DataFrame)}
    for party in datasets.keys() - names.keys() - frames.keys():
        raise TypeError(
            f"Expected a dataset's name or a DataFrame for the party {party!r}, but found a "
            f"{type(datasets[party]).__name__}. For a few ids or dicts, use Party.score."
        )
    return names, frames


@contextlib.contextmanager
def lent_dataset(
    commands: Commands, frame: pd.DataFrame, like: str, id: str | Sequence[str] | None
) -> Iterator[LentDataset]:
    """Yields a dataset that holds `frame`, with the settings of the dataset `like`."""
    known = {own["name"]: own["settings"] for own in commands.run("dataset", "list")}
    settings = {key: x for key, x in known.get(like, {}).items() if key not in SOURCE_SETTINGS}
    settings["id"] = [id] if isinstance(id, str) else list(id or settings.get("id", ["id"]))
    if "events" not in settings:
        settings["repeats"] = "many"
    table = flat_table(frame, settings["id"])
    if table.empty:
        raise ValueError("The DataFrame has no rows.")
    # The party's folder is as private as its tables need, and its daemon can read there.
    with tempfile.TemporaryDirectory(prefix="dataframe-", dir=commands.folder) as folder:
        name, file = Path(folder).name, Path(folder, "table.parquet")
        pq.write_table(arrow_table(table, settings["id"]), file)
        options = (f"--{key}={option_text(value)}" for key, value in settings.items())
        try:
            commands.run("dataset", "add", name, str(file), *options, quiet=True)
            try:
                yield LentDataset(name, "events" in settings)
            finally:
                commands.run("dataset", "remove", name, quiet=True)
        except CleaveError as error:
            message = str(error).replace(str(file), "the DataFrame")
            raise CleaveError(error.code, message) from None


def option_text(value: Any) -> str:
    return ",".join(value) if isinstance(value, list) else str(value)


def arrow_table(table: pd.DataFrame, ids: Sequence[str]) -> pa.Table:
    return pa.table(
        {
            name: pa.array(map(id_text, table[name])) if name in ids else arrow_column(table[name])
            for name in table.columns
        }
    )


def arrow_column(column: "pd.Series[Any]") -> pa.Array:
    """With the values that live scoring would send."""
    if column.dtype.kind in "biufM" or isinstance(column.dtype, pd.StringDtype):
        with contextlib.suppress(pa.ArrowException):
            return pa.array(column)
    cells = [cell(value) for value in column]
    try:
        return pa.array(cells)
    except pa.ArrowException:
        return pa.array([None if value is None else str(value) for value in cells])
