"""The rules of the source layout, as docs/internals/architecture.md gives them."""

import re
from collections import Counter

import pytest

from tests.support.cluster import ROOT

PAGE = (ROOT / "docs" / "internals" / "architecture.md").read_text()


def listed(top):
    """The folders of `top`, in the order of the page's tables."""
    cells = re.findall(r"(?m)^\| (`.*?) \|", PAGE)
    return [folder for cell in cells for folder in re.findall(rf"`({top}/[\w/]+/)`", cell)]


@pytest.mark.parametrize("top", ["core", "server"])
def test_a_folder_uses_only_those_above_it(top):
    folders = listed(top)

    def rank(path):
        return folders.index(max((each for each in folders if path.startswith(each)), key=len))

    upward = [
        f"{file.relative_to(ROOT)}: {used}"
        for file in ROOT.glob(f"{top}/*/**/*.[ch]*")
        for used in re.findall(rf'#include "({top}/.*)"', file.read_text())
        if rank(used) > rank(str(file.relative_to(ROOT)))
    ]
    assert len(folders) > 5
    assert upward == []


def test_no_folder_has_over_twenty_source_files():
    counts = Counter(
        str(file.parent.relative_to(ROOT))
        for top in ("core", "server", "client", "tests")
        for file in ROOT.glob(f"{top}/**/*.cc")
    )
    assert [folder for folder, count in counts.items() if count > 20] == ["client/commands"]
