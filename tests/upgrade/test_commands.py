"""Every command and flag of the release is still there."""

import re

import pytest

from tests.upgrade.builds import NEW, OLD
from tests.upgrade.help_pages import flags, help_page, subcommands


def losses(*command):
    """What the new build lacks of a command, and of those under it."""
    old, new = help_page(OLD, *command), help_page(NEW, *command)
    assert ("--help", False) in flags(old)
    # For a command that does not exist, the page is that of the command above it.
    if not re.search(rf"\b{' '.join(command)} \[", new):
        return [command]
    lost = [(*command, flag) for flag, _ in sorted(flags(old) - flags(new))]
    return lost + [loss for name in subcommands(old) for loss in losses(*command, name)]


@pytest.mark.parametrize("program", ["cleave", "cleaved"])
def test_no_command_or_flag_is_gone(program):
    assert losses(program) == []


def test_the_help_is_read_to_its_depth():
    assert len(subcommands(help_page(OLD, "cleave"))) == 36
    assert subcommands(help_page(OLD, "cleave", "dataset")) == ["add", "show", "mock"]
    assert {("--id", True), ("--replace", False)} < flags(
        help_page(OLD, "cleave", "dataset", "add")
    )
