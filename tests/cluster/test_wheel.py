"""The Python package's wheel and sdist, as a user's installer gets them."""

import email
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from packaging.requirements import Requirement

from tests.support.cluster import PATIENCE, ROOT

PROJECT = ROOT / "client" / "python"


def python(*args, **options):
    command = [sys.executable, *args]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build(project, target, folder):
    python("-m", "hatchling", "build", "--target", target, "--directory", folder, cwd=project)
    [made] = folder.iterdir()
    return made


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Those of the wheel that is built from the checkout."""
    return files_in(build(PROJECT, "wheel", tmp_path_factory.mktemp("wheel")))


def bounds(files, package):
    [metadata] = [text for name, text in files.items() if name.endswith("/METADATA")]
    required = map(Requirement, email.message_from_bytes(metadata).get_all("Requires-Dist"))
    return {str(bound) for entry in required if entry.name == package for bound in entry.specifier}


def test_the_wheel_requires_the_protobuf_that_its_code_checks_for(files):
    check = r"ValidateProtobufRuntimeVersion\(\s*\S+,\s*(\d+),\s*(\d+),\s*(\d+),"
    code = [text.decode() for name, text in files.items() if name.endswith("_pb2.py")]
    checked = {">=" + ".".join(re.search(check, text).groups()) for text in code}
    assert len(checked) == 1
    assert bounds(files, "protobuf") == checked


def test_the_wheel_requires_the_grpcio_of_its_generator(files):
    assert bounds(files, "grpcio") == {">=" + importlib.metadata.version("grpcio-tools")}


def test_the_sdist_builds_the_same_wheel_away_from_the_checkout(files, tmp_path):
    sdist = build(PROJECT, "sdist", tmp_path / "sdist")
    shutil.unpack_archive(sdist, tmp_path / "source", filter="data")
    [project] = (tmp_path / "source").iterdir()
    wheel = build(project, "wheel", tmp_path / "wheel")
    assert files_in(wheel) == files
    program = "import cleave.v1.admin_pb2 as admin; print(admin.__file__)"
    assert python("-c", program, env=os.environ | {"PYTHONPATH": str(wheel)}).startswith(str(wheel))
