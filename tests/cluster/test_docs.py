"""The manual's examples, run as they are written, and its links."""

import json
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from textwrap import indent

from tests.support.cluster import BIN, PATIENCE, ROOT, cleave, read_csv
from tests.support.manual import blocks

CREDIT = ROOT / "examples" / "credit"
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
SOURCES = ("core", "server", "client", "proto", "bench")
PAGES = [README, *MANUAL, *sorted(ROOT.glob("examples/**/*.md"))]


def test_the_tutorial_ends_with_scores_and_weights_that_pytorch_loads(cluster, monkeypatch):
    shutil.copytree(CREDIT, cluster.folder, dirs_exist_ok=True)
    monkeypatch.chdir(cluster.folder)
    script = "".join(blocks("docs/getting-started/tutorial.md", "sh")) + "wait"
    script = script.replace("127.0.0.1:7443", cluster.reserve_address())
    path = {"PATH": f"{BIN}:{os.defpath}"}
    with subprocess.Popen(["bash", "-ec", script], env=path, start_new_session=True) as shell:
        try:
            assert shell.wait(PATIENCE) == 0
        finally:
            if shell.returncode != 0:
                os.killpg(shell.pid, signal.SIGKILL)
    assert sum(row["status"] == "ok" for row in read_csv(cluster.folder / "scores.csv")) == 3800
    [example] = blocks("docs/internals/formats.md", "python")
    names = {}
    exec(example, names)
    assert names["model"]["top"][2].weight.equal(names["weights"]["top.2.weight"])


def test_the_reference_job_trains(tmp_path):
    [job] = blocks("docs/reference/jobs.md", "yaml")
    (tmp_path / "job.yaml").write_text(job)
    data = [f"--data={party}={CREDIT / party}.csv" for party in ("bank", "bureau")]
    result = cleave("--json", "simulate", "job.yaml", *data, "--out", "out", cwd=tmp_path)
    assert json.loads(result.stdout)["validation"]["auc"] > 0.7


def test_the_example_of_judging_trains(tmp_path):
    [job] = blocks("docs/reference/jobs.md", "yaml")
    [train] = blocks("docs/guides/judging.md", "yaml")
    train = indent(train.replace("Customer", "Age"), "  ")
    (tmp_path / "job.yaml").write_text(re.sub("(?m)^train:.*", f"train:\n{train}", job))
    data = [f"--data={party}={CREDIT / party}.csv" for party in ("bank", "bureau")]
    result = cleave("--json", "simulate", "job.yaml", *data, "--out", "out", cwd=tmp_path)
    found = json.loads(result.stdout)
    assert found["comparison"]["helps"]
    assert len(found["epochs"]) == found["best_epoch"] + 5


def test_the_examples_of_networks_train(tmp_path):
    branches, sequences, optimizer = blocks("docs/reference/networks.md", "yaml")
    job = f"""
task: binary
parties:
  - {{name: bank, dataset: d, label: Status, positive: bad}}
  - name: bureau
    dataset: d
    columns: [Income, Assets]
    shape: [-1, 1]
    bottom:
{indent(sequences, " " * 6)}
top:
{branches}
optimizer:
{indent(optimizer, "  ")}
"""
    (tmp_path / "job.yaml").write_text(job)
    data = [f"--data={party}={CREDIT / party}.csv" for party in ("bank", "bureau")]
    result = cleave("--json", "simulate", "job.yaml", *data, "--out", "out", cwd=tmp_path)
    assert json.loads(result.stdout)["validation"]["auc"] > 0.6


def prose(page):
    """A page without its code blocks, in which `#` starts a comment and not a heading."""
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page, text):
    """The file and the anchor of each link in `text` that stays within the repository."""
    for target in re.findall(r"\]\(([^):]+)\)", text):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The anchors that GitHub gives a page's headings. A repeated one gets a number."""
    seen = Counter()
    for heading in re.findall(r"(?m)^#+ (.+)", prose(page)):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def test_every_link_leads_to_a_file_and_a_heading():
    found = [(page, *link) for page in PAGES for link in links(page, prose(page))]
    assert any(anchor for _, _, anchor in found)
    broken = [
        f"{page.relative_to(ROOT)}: {os.path.relpath(file, page.parent)}#{anchor}"
        for page, file, anchor in found
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    _, contents = prose(README).split("\n## Manual\n")
    assert sorted(file for file, _ in links(README, contents)) == MANUAL


def cited(page):
    return set(re.findall(r"`([^`]+)`", prose(page)))


def test_every_source_path_that_a_page_or_a_comment_cites_exists():
    sources = [file for folder in SOURCES for file in ROOT.glob(f"{folder}/**/*") if is_code(file)]
    path = r"(?<![\w/.-])(?:core|server|client|compat|proto|tests|bench|docs)/[\w/.-]*[\w/]"
    found = {
        (file, name) for file in [*PAGES, *sources] for name in re.findall(path, file.read_text())
    }
    assert len(found) > 100
    missing = [(file, name) for file, name in found if not (ROOT / name).exists()]
    assert [f"{file.relative_to(ROOT)}: {name}" for file, name in missing] == []


def is_code(file):
    return file.suffix in (".h", ".cc", ".proto", ".py")


def test_every_name_that_the_architecture_page_cites_exists():
    code = [
        re.sub(r"//.*", "", file.read_text())
        for folder in ("core", "server", "client", "proto")
        for file in ROOT.glob(f"{folder}/**/*")
        if is_code(file)
    ]

    def exists(name):
        owner, _, member = name.rpartition("::")
        # A member is defined as Owner::member, or within the body of its class.
        body = rf"(?ms)^(?:class|struct) {owner}\b[^;]*?{{(?:(?!^}}).)*\b{member}[(;]"
        return any(
            re.search(rf"\b{name}\b", text) or (owner and re.search(body, text)) for text in code
        )

    page = ROOT / "docs" / "internals" / "architecture.md"
    names = [name for name in cited(page) if re.fullmatch(r"\w+(::\w+)?", name)]
    assert len(names) > 50
    assert not exists("Schedule::Batches")
    assert [name for name in names if name != "cleaved" and not exists(name)] == []
