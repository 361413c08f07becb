"""Made-up tables, in no order of id."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

COLUMNS = 100


def write_table(path: Path, ids: range, columns: int) -> Path:
    """Twelve-digit ids, a label y, and normal numbers with four decimals. CSV or Parquet."""
    draw = np.random.default_rng(len(ids))
    numbers = {f"x{n}": draw.normal(size=len(ids)).round(4) for n in range(columns)}
    table = pa.table(
        {"id": 10**11 + 7919 * draw.permutation(ids), "y": (numbers["x0"] > 0) * 1, **numbers}
    )
    write = pyarrow.parquet.write_table if path.suffix == ".parquet" else pyarrow.csv.write_csv
    write(table, path)
    return path
