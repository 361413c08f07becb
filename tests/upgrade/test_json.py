"""Every field that the release prints under --json is still there, with its type."""

import pytest

from tests.support.cluster import Cluster
from tests.upgrade.builds import NEW, OLD
from tests.upgrade.help_pages import help_page, subcommands
from tests.upgrade.tour import Tour

# Fields that a job has or lacks by its timing, and the commands in which the tour gets them.
BY_TIMING = {"advice": ["train"], "checkpoints": ["status"], "leakage": ["train", "status", "wait"]}


def fields(value, path):
    """The path and the type of `value`, and of all within it. A list's items share one path."""
    found = {(path, "number" if type(value) in (int, float) else type(value).__name__)}
    if isinstance(value, dict):
        found.update(*(fields(item, f"{path}.{key}") for key, item in value.items()))
    elif isinstance(value, list):
        found.update(*(fields(item, f"{path}[]") for item in value))
    return found


def is_steady(path):
    command, *keys = path.split(".")
    return all(command in BY_TIMING.get(key, [command]) for key in keys)


def printed_fields(outputs):
    """Those of all the calls of a command together."""
    found = set().union(*(fields(value, name) for name, value in outputs if value is not None))
    return {(path, kind) for path, kind in found if is_steady(path)}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    def tour(build):
        with Cluster(tmp_path_factory.mktemp(build.name), build.programs) as cluster:
            return Tour(cluster).run()

    return {build: tour(build) for build in (OLD, NEW)}


def test_the_tour_has_every_command_that_prints_json(outputs):
    toured = {command for command, _ in outputs[OLD]}
    assert set(subcommands(help_page(OLD, "cleave"))) - toured == {"completion"}
    paths = {path for path, _ in printed_fields(outputs[OLD])}
    assert {"train.time.advice", "status.checkpoints.step"} < paths


def test_no_field_is_gone_or_has_another_type(outputs):
    assert printed_fields(outputs[OLD]) - printed_fields(outputs[NEW]) == set()
