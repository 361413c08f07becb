import signal

import pytest

from tests.support.cluster import ROOT, Cluster
from tests.support.proxy import Proxy

# A shell starts background jobs with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps the tests of a file that shares a fixture in one worker, and spreads out the others."""
    sharing = {
        item.path
        for item in items
        for definitions in item._fixtureinfo.name2fixturedefs.values()
        if definitions[-1].scope == "module"
    }
    # These mostly wait for timeouts. One worker runs them from the start, beside busy ones.
    waiting = ROOT / "tests" / "cluster" / "test_recovery.py"
    sharing.add(waiting)
    for item in items:
        if item.path in sharing:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=lambda item: (item.path != waiting, item.path not in sharing))


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as made:
        yield made


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    """For the tests of one file that can share their daemons."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as made:
        yield made


@pytest.fixture
def proxy():
    with Proxy() as made:
        yield made
