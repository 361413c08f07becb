"""examples/library, built against the installed library as the manual says."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from safetensors.torch import load_file

from tests.support.cluster import ROOT, cleave, write_job
from tests.support.loans import loan_job, loan_tables


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Built outside the checkout, with the compiler and the libraries that built Cleave."""
    folder = tmp_path_factory.mktemp("library")
    cache = dict(
        re.findall(
            r"^(\w+):\w+=(.*)$", (ROOT / "build" / "CMakeCache.txt").read_text(), re.MULTILINE
        )
    )
    tools = Path(cache["CMAKE_COMMAND"]).parent
    env = {
        "PATH": f"{tools}:{os.defpath}",
        "CXX": cache["CMAKE_CXX_COMPILER"],
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_DIR": os.environ["CCACHE_DIR"],
        "CCACHE_BASEDIR": str(folder),
    }
    shutil.copytree(ROOT / "examples" / "library", folder / "source")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "prefix", env=env)
    search = f"-DCMAKE_PREFIX_PATH={folder / 'prefix'};{tools.parent}"
    run("cmake", "-S", folder / "source", "-B", folder / "build", "-G", "Ninja", search, env=env)
    run("cmake", "--build", folder / "build", env=env)
    return folder / "build" / "bin"


def test_the_program_learns_saves_and_draws(programs, tmp_path):
    output = run(programs / "train", cwd=tmp_path)
    assert float(re.search("Accuracy: (.*)", output)[1]) > 0.95
    assert re.search(r"0 +Gate +\[N, 8\] +48", output)
    assert "gate: 24 parameters" in (tmp_path / "bottom.svg").read_text()


def test_daemons_that_link_a_module_train_with_it(programs, tmp_path):
    job = loan_job()
    job["parties"][1]["bottom"] = [{"layer": "Gate", "width": 4}]
    data = [f"--data={party}={file}" for party, file in loan_tables(tmp_path).items()]
    args = ["--json", "simulate", write_job(tmp_path, job), *data, "--out", tmp_path / "out"]
    assert 'unknown layer "Gate"' in cleave(*args, code=2).stderr
    assert json.loads(run(programs / "cleave", *args))["validation"]["auc"] > 0.9
    assert "bottom.0.gate.weight" in load_file(tmp_path / "out" / "weights" / "bureau.safetensors")
    assert "**`width`**" in run(programs / "cleave", "reference")
