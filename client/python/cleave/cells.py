"""The values of Python, NumPy and pandas, as the daemon reads them."""

import csv
import datetime
import decimal
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

type Time = str | datetime.date | np.datetime64


def cell(value: Any) -> Any:
    """A number, a text, a list of those, or None for a missing value."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return cell(value[()])
    if isinstance(value, list | tuple | np.ndarray | pd.Series):
        return [cell(item) for item in value]
    if pd.isna(value):
        return None
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    value = value.item() if isinstance(value, np.generic) else value
    exact = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**53)
    return value if exact else str(value)


def id_text(value: object) -> str:
    """Empty for a missing id. A tuple holds the parts of a composite id."""
    if isinstance(value, tuple):
        line = io.StringIO()
        csv.writer(line).writerow(map(id_text, value))
        return line.getvalue().removesuffix("\r\n")
    if not pd.api.types.is_scalar(value) and pd.api.types.is_list_like(value):
        raise TypeError(f"An id must be a text or a number, but found a {type(value).__name__}.")
    # A column of whole numbers turns into floats as soon as it has a missing value.
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode()
    return "" if cell(value) is None else str(value)


def time_text(time: Time) -> str:
    text = cell(time)
    if not isinstance(text, str):
        raise ValueError(f"as_of must be a date, a time or 'now', but found {time!r}.")
    return text


def flat_table(frame: pd.DataFrame, ids: Sequence[str]) -> pd.DataFrame:
    """`frame` with text for its columns' names, and with each named level of its index as a column.

    Raises ValueError unless it then has the columns `ids`, and no name twice.
    """
    table = frame.rename(columns=str)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"The DataFrame has several columns named {twice!r}. Keep one.")
    for level, name in enumerate(frame.index.names):
        if name is not None and str(name) not in table:
            table[str(name)] = frame.index.get_level_values(level)
    for id in ids:
        if id not in table:
            raise ValueError(
                f"The DataFrame has no column {id!r}, and no index of that name. "
                "Name its ids with id=."
            )
    return table.reset_index(drop=True)
