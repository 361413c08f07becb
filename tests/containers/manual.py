"""The commands of docs/guides/deploy.md."""

import re

from tests.support.cluster import ROOT


def commands(heading):
    """The shell blocks of one section, up to the next heading of any level, as a script."""
    page = (ROOT / "docs" / "guides" / "deploy.md").read_text()
    [section] = [part for part in re.split(r"\n##+ ", page) if part.startswith(heading + "\n")]
    blocks = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    assert blocks
    return "".join(blocks)
