"""Runs the benchmarks on two cores, and fails if one misses its target."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from bench import (
    aligning,
    commands,
    console,
    encryption,
    events,
    jobs,
    levels,
    links,
    loading,
    outbound,
    privacy,
    products,
    quality,
    reasons,
    replicas,
    scale,
    scoring,
    steps,
    training,
    workers,
)
from bench.measure import Figure

BENCHMARKS = {
    "steps": steps.run,
    "quality": quality.run,
    "reasons": reasons.run,
    "products": products.run,
    "links": links.run,
    "outbound": outbound.run,
    "scale": scale.run,
    "workers": workers.run,
    "scoring": scoring.run,
    "private": scoring.private,
    "http": scoring.http,
    "replicas": replicas.run,
    "console": console.run,
    "levels": levels.levels,
    "scorecard": levels.scorecard,
    "audit": privacy.audit,
    "protections": privacy.protections,
    "paillier": encryption.paillier,
    "paillier-release": encryption.against_release,
    "masks": encryption.masks,
    "align": aligning.run,
    "load": loading.run,
    "events": events.run,
    "train": training.run,
    "jobs": jobs.run,
    "commands": commands.run,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", choices=BENCHMARKS, help="default: all")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the largest tables")
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    figures: list[Figure] = []
    for name in args.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="cleave-bench-") as folder:
            for figure in BENCHMARKS[name](Path(folder), args.rows):
                print(figure, flush=True)
                figures.append(figure)
    return 0 if all(figure.met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
