import signal

import pytest

from tests.support.cluster import Cluster
from tests.support.proxy import Proxy

# A shell starts background jobs with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
