"""The script with which Compose and the chart put their keys in party.yaml."""

import pytest

from tests.containers.engine import run
from tests.support.cluster import ROOT

FIRST = "name: bank\njobs: 4\nlimits:\n  ids: 5M\n"
MINE = "# Asked for by Risk.\n'protect':\n  level: sealed\n\n# Long.\nadvertise:\n- a:1\n- b:2\n"


def apply(folder, *texts, options=()):
    script = ROOT / "deploy" / "chart" / "settings.sh"
    return run("sh", script, *options, folder, *texts).stderr


@pytest.mark.parametrize(
    ("edited", "texts", "wanted", "lost"),
    [
        (FIRST, [FIRST], FIRST, None),
        (FIRST, ["name: bank\njobs: 8"], "name: bank\njobs: 8\n", None),
        (FIRST, [FIRST, "", "limits: {}"], "name: bank\njobs: 4\nlimits: {}\n", None),
        (FIRST + MINE, [FIRST], FIRST + MINE.replace("\n\n", "\n"), None),
        ("---\n" + FIRST + "retry: 2h", [FIRST], FIRST + "retry: 2h\n", None),
        (FIRST.replace("4", "8"), [FIRST.replace("4", "8")], FIRST.replace("4", "8"), None),
        (FIRST.replace("4", "8"), [FIRST], FIRST, "jobs"),
        (FIRST.replace("5M", "6M"), ["name: bank"], "name: bank\n", "limits"),
        (FIRST + "retry: 2h\n", [FIRST, "retry: 3h"], FIRST + "retry: 3h\n", "retry"),
        ('{"name": "bank",\n"jobs": 2}', [FIRST], FIRST, "all"),
        ('# Mine.\n{"name": "bank",\n"retry": "2h"}', [FIRST], FIRST, "all"),
        ("  name: bank\n  retry: 2h\n", [FIRST], FIRST, "all"),
    ],
)
def test_an_edit_is_kept_or_else_copied_with_a_warning(tmp_path, edited, texts, wanted, lost):
    file = tmp_path / "party.yaml"
    assert apply(tmp_path, FIRST) == ""
    file.write_text(edited)
    log = apply(tmp_path, *texts)
    assert file.read_text() == wanted
    copies = list(tmp_path.glob("party.yaml.edited-*"))
    assert [copy.read_text() for copy in copies] == ([edited] if lost else [])
    assert f": {lost}. The earlier file is {copies[0]}." in log if lost else "warning" not in log

    assert "warning" not in apply(tmp_path, *texts)
    assert file.read_text() == wanted


@pytest.mark.parametrize("text", ["{jobs: 8}", "  jobs: 8", "jobs=8"])
def test_settings_without_a_key_at_the_start_of_a_line_are_refused(tmp_path, text):
    script = ROOT / "deploy" / "chart" / "settings.sh"
    assert "KEY: VALUE" in run("sh", script, tmp_path, FIRST, text, code=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_reset_leaves_only_the_given_keys(tmp_path):
    (tmp_path / "party.yaml").write_text(FIRST + "retry: 2h\nstray words\n")
    assert "party.yaml: retry." in apply(tmp_path, FIRST, options=["--reset"])
    assert (tmp_path / "party.yaml").read_text() == FIRST
