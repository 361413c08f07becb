"""Runs clang-tidy on every translation unit of a finished build, and remembers which passed.

A unit is checked again only when its command, a file that it includes, .clang-tidy or an
environment has changed. The checkout's own path plays no part, so clones share the results.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE_FOLDERS = [
    ROOT / name for name in ("core", "server", "client", "compat", "tests", "bench", "examples")
]


@dataclass(frozen=True)
class Unit:
    file: str
    command: str
    # The files of the checkout that it includes, generated ones too.
    inputs: tuple[Path, ...]


def included_files(build: Path, environment: Path) -> dict[Path, set[Path]]:
    """For each object file, what the compiler read from the checkout to make it."""
    command = [f"{environment}/bin/ninja", f"-C{build}", "-t", "deps"]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    found: dict[Path, set[Path]] = {}
    current: set[Path] = set()
    for line in listing.splitlines():
        if line.startswith(" "):
            path = Path(os.path.normpath(build / line.strip()))
            if path.is_relative_to(ROOT) and not path.is_relative_to(environment):
                current.add(path)
        elif line:
            current = found.setdefault(build / line.split(": #deps")[0], set())
    return found


def is_source(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in SOURCE_FOLDERS)


def find_units(build: Path, environment: Path) -> list[Unit]:
    includes = included_files(build, environment)
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        inputs = includes[build / entry["output"]]
        if any(is_source(path) for path in inputs):
            units.append(Unit(entry["file"], entry["command"], tuple(sorted(inputs))))
    return units


def digest(unit: Unit) -> str:
    # The interpreter's path names the tools' environment, as the command names the other one.
    parts = [sys.executable.encode(), unit.command.replace(str(ROOT), "").encode()]
    for path in (ROOT / ".clang-tidy", Path(__file__).resolve(), *unit.inputs):
        parts += [bytes(path.relative_to(ROOT)), path.read_bytes()]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def passes(unit: Unit, build: Path, environment: Path, cache: Path) -> bool:
    record = cache / digest(unit)
    if record.exists():
        return True
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"-p={build}"]
    # The environment's GCC searches this folder unasked, so CMake leaves it off the command.
    command.append(f"--extra-arg=-isystem{environment}/include")
    result = subprocess.run([*command, unit.file], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, result.stderr, sep="", flush=True)
        return False
    record.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--environment", type=Path, required=True, help="the one that built it")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)

    units = find_units(args.build, args.environment)
    sources = {
        path
        for folder in SOURCE_FOLDERS
        for path in folder.rglob("*")
        if path.suffix in (".cc", ".h")
    }
    missed = sources.difference(*(unit.inputs for unit in units))
    for path in sorted(missed):
        print(f"{path.relative_to(ROOT)}: no target builds it, so it cannot be checked.")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        check = partial(passes, build=args.build, environment=args.environment, cache=args.cache)
        results = list(pool.map(check, units))
    print(f"clang-tidy: {sum(results)} of {len(units)} units are clean ({len(sources)} files)")
    return 0 if all(results) and not missed else 1


if __name__ == "__main__":
    sys.exit(main())
