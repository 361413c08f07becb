"""The examples in the manual."""

import re

from tests.support.cluster import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(heading):
    """The shell blocks of one section of Deploying, up to the next heading, as a script."""
    page = (ROOT / "docs" / "guides" / "deploy.md").read_text()
    [section] = [part for part in re.split(r"\n##+ ", page) if part.startswith(heading + "\n")]
    scripts = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    assert scripts
    return "".join(scripts)
