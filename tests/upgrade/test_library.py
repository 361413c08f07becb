"""The release's examples/library builds and runs against the new install tree."""

import json
import re

import pytest

from tests.support.cluster import cleave, write_job
from tests.support.loans import loan_job, loan_tables
from tests.upgrade.builds import OLD, run
from tests.upgrade.consumer import compile_project, configure, exported_targets, write_project


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    configure(OLD.source / "examples" / "library", folder)
    compile_project(folder)
    return folder / "bin"


def test_the_program_learns(programs, tmp_path):
    output = run(programs / "train", cwd=tmp_path)
    assert float(re.search("Accuracy: (.*)", output)[1]) > 0.95


def test_programs_that_link_a_module_train_with_it(programs, tmp_path):
    job = loan_job()
    job["parties"][1]["bottom"] = [{"layer": "Gate", "width": 4}]
    data = [f"--data={party}={file}" for party, file in loan_tables(tmp_path).items()]
    args = ["--json", "simulate", write_job(tmp_path, job), *data, "--out", tmp_path / "out"]
    assert json.loads(cleave(*args, programs=programs).stdout)["validation"]["auc"] > 0.9


def test_every_exported_target_can_still_be_linked_to(tmp_path):
    targets = exported_targets(OLD)
    assert {"cleave::core", "cleave::protocol", "cleave::server"} < set(targets)
    # CMake refuses a name with :: that is no target.
    configure(write_project(tmp_path / "source", {"empty.cc": ""}, targets), tmp_path / "build")
