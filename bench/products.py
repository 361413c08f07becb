"""The matrix products of a Linear layer's step, against LibTorch's own BLAS."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.measure import Figure, probe


def run(_folder: Path, _rows: int) -> Iterator[Figure]:
    for width in (64, 256, 1024):
        ours, theirs = zip(
            *((probe("product", width), probe("mm", width)) for _ in range(5)), strict=True
        )
        yield Figure(f"Products of width {width}", median(ours), "at::mm", median(theirs), "s", 1)
