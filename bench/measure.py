"""A figure beside its baseline, and the ways to get one."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.cluster import BIN, ROOT

# Ten times the rows may cost this much more than ten times as much.
LINEAR = 1.25


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    baseline_name: str
    baseline: float
    unit: str
    # The highest ratio that meets the target, if there is one.
    limit: float | None = None

    @property
    def met(self) -> bool:
        return self.limit is None or self.value <= self.limit * self.baseline

    def __str__(self) -> str:
        verdict = f" (at most {self.limit}: {'met' if self.met else 'MISSED'})"
        return (
            f"{self.name}: {self.value:.4g} {self.unit}; "
            f"{self.baseline_name}: {self.baseline:.4g} {self.unit}; "
            f"ratio {self.value / self.baseline:.3g}{verdict if self.limit else ''}"
        )


def probe(work: str, argument: object) -> float:
    """The seconds that probe.cc reports."""
    command = [ROOT / "build" / "bench" / "bench_probe", work, str(argument)]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def timed(party: Path, *args: str | Path) -> tuple[float, subprocess.CompletedProcess[str]]:
    """Runs the CLI for a party, however long it takes."""
    start = time.monotonic()
    command = [BIN / "cleave", "-C", party, "--json", *args]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    return time.monotonic() - start, result


def megabytes(pid: int, field: str) -> float:
    """A figure of a process's memory, by its name in /proc."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    [line] = [line for line in lines if line.startswith(field + ":")]
    return int(line.split()[1]) * 1024 / 1e6
