"""Loading a table, against Arrow's own reader."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.measure import LINEAR, Figure, probe
from bench.tables import COLUMNS, write_table


def medians(file: Path) -> tuple[float, float]:
    """Of five turns each: Cleave's seconds, and Arrow's."""
    ours, arrows = zip(
        *((probe("load", file), probe("arrow", file)) for _ in range(5)), strict=True
    )
    return median(ours), median(arrows)


def run(folder: Path, rows: int) -> Iterator[Figure]:
    for kind in ("csv", "parquet"):
        file = folder / f"table.{kind}"
        tenth, _ = medians(write_table(file, range(rows // 10), COLUMNS))
        ours, arrows = medians(write_table(file, range(rows), COLUMNS))
        name = f"Load {rows:,} rows of {kind}"
        yield Figure(name, ours, "Arrow", arrows, "s", 1.5)
        yield Figure(name, ours, "ten times a tenth", 10 * tenth, "s", LINEAR)
