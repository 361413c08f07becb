"""The two builds that these tests compare, as `./run test-upgrade` has prepared them."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.cluster import ROOT


@dataclass(frozen=True)
class Build:
    name: str
    source: Path
    # Where `cmake --install` has put it.
    prefix: Path

    @property
    def programs(self):
        return self.source / "build" / "bin"

    @property
    def include(self):
        return self.prefix / "include" / "cleave"


RELEASE = Path(os.environ["CLEAVE_RELEASE"])
OLD = Build("old", RELEASE / "source", RELEASE / "prefix")
NEW = Build("new", ROOT, ROOT / "build" / "upgrade" / "prefix")


def run(*command, **options):
    """The output of a command that has to succeed."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
