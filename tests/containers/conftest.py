import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.containers.engine import BASE, Engine


@pytest.fixture(scope="session")
def engine():
    if os.geteuid() != 0 or not shutil.which("podman"):
        pytest.exit("These tests need root and podman. See docs/internals/development.md.", 1)
    # Podman wants a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory() as folder, Engine(Path(folder)) as made:
        yield made


@pytest.fixture(scope="session")
def image(engine):
    arguments = ["--target=from-archive", f"--build-arg=BASE={BASE}"]
    engine.build("--file=deploy/Dockerfile", "--tag=cleave", *arguments)
    return "cleave"
