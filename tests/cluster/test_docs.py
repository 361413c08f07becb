"""The manual's examples, run as they are written."""

import json
import os
import re
import shutil
import signal
import subprocess
from textwrap import indent

from tests.support.cluster import BIN, PATIENCE, ROOT, cleave, read_csv

CREDIT = ROOT / "examples" / "credit"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_tutorial_ends_with_scores_and_weights_that_pytorch_loads(cluster, monkeypatch):
    shutil.copytree(CREDIT, cluster.folder, dirs_exist_ok=True)
    monkeypatch.chdir(cluster.folder)
    script = "".join(blocks("docs/tutorial.md", "sh")) + "wait"
    script = script.replace("127.0.0.1:7443", cluster.reserve_address())
    path = {"PATH": f"{BIN}:{os.defpath}"}
    with subprocess.Popen(["bash", "-ec", script], env=path, start_new_session=True) as shell:
        try:
            assert shell.wait(PATIENCE) == 0
        finally:
            if shell.returncode != 0:
                os.killpg(shell.pid, signal.SIGKILL)
    assert sum(row["status"] == "ok" for row in read_csv(cluster.folder / "scores.csv")) == 3800
    [example] = blocks("docs/formats.md", "python")
    names = {}
    exec(example, names)
    assert names["model"]["top"][2].weight.equal(names["weights"]["top.2.weight"])


def test_the_reference_job_trains(tmp_path):
    [job] = blocks("docs/jobs.md", "yaml")
    (tmp_path / "job.yaml").write_text(job)
    data = [f"--data={party}={CREDIT / party}.csv" for party in ("bank", "bureau")]
    result = cleave("--json", "simulate", "job.yaml", *data, "--out", "out", cwd=tmp_path)
    assert json.loads(result.stdout)["validation"]["auc"] > 0.7


def test_the_example_of_judging_trains(tmp_path):
    [job], [train] = blocks("docs/jobs.md", "yaml"), blocks("docs/judging.md", "yaml")
    train = indent(train.replace("Customer", "Age"), "  ")
    (tmp_path / "job.yaml").write_text(re.sub("(?m)^train:.*", f"train:\n{train}", job))
    data = [f"--data={party}={CREDIT / party}.csv" for party in ("bank", "bureau")]
    result = cleave("--json", "simulate", "job.yaml", *data, "--out", "out", cwd=tmp_path)
    found = json.loads(result.stdout)
    assert found["comparison"]["helps"]
    assert len(found["epochs"]) == found["best_epoch"] + 5


def test_the_examples_of_networks_train(tmp_path):
    branches, sequences, optimizer = blocks("docs/networks.md", "yaml")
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


def test_every_link_leads_to_a_file():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text())
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
