import pytest

from tests.upgrade.federation import set_up


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with set_up(tmp_path_factory.mktemp("original")) as cluster:
        yield cluster
