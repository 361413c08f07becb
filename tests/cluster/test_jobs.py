"""A job's life, on two daemons that stay up through all of these."""

import contextlib
import os
import pty
import re
import signal
import subprocess

import pytest

from tests.support.cluster import BIN, cleave, eventually, read_csv, write_job
from tests.support.loans import endless_job, linear, loan_job, loan_tables, write_csv


@pytest.fixture(scope="module")
def pair(shared_cluster):
    return shared_cluster.bank_and_bureau(loan_tables(shared_cluster.folder))


def test_train_prints_only_the_id_on_stdout_and_a_line_an_epoch_on_stderr(pair):
    bank, bureau = pair
    result = bank.train(loan_job())
    assert re.fullmatch(r"job-\w+\n", result.stdout)
    lines = result.stderr.splitlines()
    assert lines[:2] == ["Features (1): Age", "Positive class: bad (against good)"]
    assert lines[2].startswith("Caution: Labels are unprotected")
    assert lines[3].startswith("Overlap: 260 of this party's 300 rows")
    epochs = [line for line in lines if line.startswith("Epoch")]
    assert [line.split(":")[0] for line in epochs] == [f"Epoch {n}/5" for n in range(1, 6)]
    assert all(re.search(r"loss \d.*auc \d", line) for line in epochs)

    job_id = result.stdout.strip()
    assert "State: done" in bank.run("status", job_id).stdout
    assert re.search(rf"{job_id} +done .* bank +auc 0\.\d+ +loans", bank.run("jobs").stdout)
    seen = bureau.json("status", job_id)
    assert (seen["state"], seen["role"], seen["features"]) == ("done", "partner", ["Debt", "Job"])
    assert seen["validation"] == {}
    assert "classes" not in seen


def test_train_draws_a_bar_on_a_terminal(pair, tmp_path):
    screen, terminal = pty.openpty()
    command = [BIN / "cleave", "-C", pair[0].folder, "train", write_job(tmp_path, loan_job())]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal, env={}) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # How a terminal says that its last writer has gone.
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    assert process.returncode == 0
    assert re.search(rb"\rEpoch 5/5 \[#+\] 100%  loss [\d.]+  auc [\d.]+  0:00 left", shown)
    assert b"Epoch 1/5:" not in shown


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_job_outlives_the_cli_that_started_it(pair, tmp_path, how):
    bank, _ = pair
    command = [BIN / "cleave", "-C", bank.folder, "train", write_job(tmp_path, endless_job())]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as cli:
        job_id = cli.stdout.readline().strip()
        assert any(line.startswith("Epoch") for line in cli.stderr)
        cli.send_signal(how)
        assert (f"wait {job_id}" in cli.stderr.read()) == (how == signal.SIGINT)
    epochs = len(bank.json("status", job_id)["epochs"])
    eventually(lambda: len(bank.json("status", job_id)["epochs"]) > epochs)
    bank.run("cancel", job_id)


@pytest.mark.parametrize("canceller", [0, 1])
def test_either_side_can_cancel(pair, tmp_path, canceller):
    bank, bureau = pair
    job_id = bank.start_job(endless_job())
    bureau.await_state(job_id, "training")
    assert "still running" in bank.run("export", job_id, "-o", tmp_path / "x", code=1).stderr
    pair[canceller].run("cancel", job_id)
    for party in pair:
        assert party.json("wait", job_id, code=1)["state"] == "cancelled"
    assert "has no model" in bank.run("predict", job_id, "-o", tmp_path / "x", code=1).stderr
    assert not (tmp_path / "x").exists()


def test_concurrent_jobs_with_dropout_each_equal_their_solo_run(pair):
    bank, _ = pair
    jobs = [loan_job(seed, epochs=60, batch_size=4) for seed in (1, 2)]

    def weights(job_id):
        bank.run("wait", job_id)
        return [party.export(job_id).read_bytes() for party in pair]

    solo = [weights(bank.start_job(job)) for job in jobs]
    assert solo[0] != solo[1]
    # Whatever the timing of the two, a third that never ends draws dropout masks beside both.
    noise = bank.start_job(endless_job())
    bank.await_state(noise, "training")
    together = [bank.start_job(job) for job in jobs]
    assert [weights(job_id) for job_id in together] == solo
    bank.run("cancel", noise)


def test_a_cut_above_grpcs_message_cap_crosses(pair):
    job = loan_job(epochs=2, batch_size=-1, validation=0)
    job["parties"][1]["bottom"] = [linear(5000)]
    done = pair[0].json("wait", pair[0].start_job(job))
    assert done["epochs"][0]["bytes_received"] > 4 << 20
    assert done["validation"] == {}


def test_a_partners_bad_table_is_explained_to_its_owner_alone(pair, tmp_path):
    bank, bureau = pair
    rows = read_csv(bureau.folder.parent / "bureau.csv")
    table = write_csv(tmp_path / "private.csv", rows)
    bureau.run("dataset", "add", "changing", table)
    bureau.run("grant", "bank", "changing")
    job = loan_job()
    job["parties"][1]["dataset"] = "changing"

    for edited, public, private in [
        ([*rows, rows[0]], "has repeated ids", rows[0]["id"]),
        (
            [{**row, "Debt": "sealed"} if row["id"] == "00101" else row for row in rows],
            '"Debt"',
            "sealed",
        ),
        (None, "cannot be read", "No such file"),
    ]:
        write_csv(table, edited) if edited else table.unlink()
        result = bank.train(job, code=2)
        assert "bureau says: " in result.stderr
        assert public in result.stderr
        assert private not in result.stderr
        assert "private.csv" not in result.stderr
        own = bureau.json("status", result.stdout.strip())["error"]
        assert private in own
        assert str(table) in own
    bank.train(loan_job())


@pytest.mark.parametrize(
    ("party", "change", "wanted"),
    [
        (0, {"dataset": "laons"}, 'parties[0].dataset: there is no dataset "laons". Did you mean'),
        (0, {"name": "insurer"}, "this party is bank"),
        (0, {"positive": None}, "positive: "),
        (0, {"bottom": [{"layer": "Conv9d"}]}, "parties[0].bottom[0].layer"),
        (1, {"name": "stranger"}, 'parties[1].name: there is no trusted peer "stranger"'),
    ],
)
def test_a_job_that_is_wrong_here_is_never_started(pair, party, change, wanted):
    job = loan_job()
    job["parties"][party].update(change)
    result = pair[0].train(job, "--detach", code=2)
    assert "job.json: " in result.stderr
    assert wanted in result.stderr
    assert result.stdout == ""


def test_bad_usage_is_exit_code_2(pair, tmp_path):
    bank, bureau = pair
    assert 'Did you mean "train"?' in cleave("trian", code=2).stderr
    assert "cleave train --help" in cleave("train", code=2).stderr
    assert "cleave init" in cleave("-C", tmp_path, "jobs", code=2).stderr
    assert "no job" in bank.run("status", "job-0", code=2).stderr
    assert "gone.yaml" in bank.run("train", tmp_path / "gone.yaml", code=2).stderr
    assert "never overwritten" in cleave("init", bank.folder, "--name", "x", code=2).stderr
    assert (
        "HOST:PORT"
        in cleave("init", tmp_path / "p", "--name", "x", "--listen", "80", code=2).stderr
    )
    assert "own name" in bank.run("trust", bank.card, code=2).stderr
    assert "not a card" in bank.run("trust", bank.folder / "party.yaml", code=2).stderr
    assert '"Debt"?' in bureau.run("grant", "bank", "histories", "--columns=Dept", code=2).stderr
    other = bank.folder.parent / "bureau.csv"
    assert "--replace" in bank.run("dataset", "add", "loans", other, code=2).stderr
