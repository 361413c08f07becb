import pytest

from tests.support.browser import Browser


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("firefox")) as made:
        yield made


@pytest.fixture
def browser(firefox):
    """Also checks that no script failed, and that none broke the content security policy."""
    firefox.resize(1280)
    yield firefox
    faults = firefox.faults()
    firefox.open("about:blank")
    assert faults == []
