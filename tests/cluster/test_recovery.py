"""Jobs whose daemons, links, data or disks fail."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cluster import BIN, PATIENCE, cleave, eventually, write_job
from tests.support.loans import endless_job, linear, loan_job, loan_tables
from tests.support.recovery import DELAY, JOB, assert_as_unbroken, started, weights


@pytest.fixture
def pair(cluster):
    return cluster.bank_and_bureau(loan_tables(cluster.folder), relayed=True, checkpoint="0s")


def test_a_job_waits_for_whoever_goes_and_train_rides_through(cluster, pair):
    bank, bureau = pair
    bureau.relay.delay = DELAY
    command = [BIN / "cleave", "-C", bank.folder, "train", write_job(cluster.folder, JOB)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as train:
        try:
            job_id = train.stdout.readline().strip()
            for gone, other, stop, reason in [
                (bureau, bank, bureau.kill, "the connection to bureau was lost"),
                (bureau, bank, bureau.stop, "bureau says: the daemon stopped"),
                (bank, bureau, bank.kill, "the connection to bank was lost"),
                (bank, bureau, bank.stop, "bank says: the daemon stopped"),
            ]:
                bureau.await_state(job_id, "training")
                stop()
                other.await_state(job_id, "waiting")
                assert other.json("status", job_id)["waiting_for"] == gone.folder.name
                assert reason in other.log.read_text()
                assert (
                    "still running" in other.run("export", job_id, "-o", "/dev/null", code=1).stderr
                )
                gone.configure(threads=2)
                cluster.start(gone)
            bureau.relay.delay = 0
            shown = train.communicate(timeout=PATIENCE)[1]
            assert train.returncode == 0, shown
        finally:
            train.kill()
    assert "Waiting for bureau" in shown
    assert [line.split("/")[0] for line in shown.splitlines() if line.startswith("Epoch")] == [
        f"Epoch {n}" for n in range(1, 31)
    ]
    for party in pair:
        party.stop()
        party.configure(threads=1)
    cluster.start(*pair)
    assert_as_unbroken(pair, job_id)


@pytest.mark.parametrize("fault", ["frozen", "dropped"])
def test_a_silent_partner_is_named_and_the_job_goes_on(pair, fault):
    bank, bureau = pair
    job_id = started(pair)
    if fault == "dropped":
        bureau.relay.drop()
    with bureau.frozen() if fault == "frozen" else contextlib.nullcontext():
        eventually(lambda: "bureau has been silent for 20 seconds" in bank.log.read_text())
    assert_as_unbroken(pair, job_id)


@pytest.mark.parametrize("who", [0, 1])
def test_a_party_shows_who_fell_silent_while_its_own_work_goes_on(cluster, pair, who):
    busy, other = pair[who], pair[1 - who]
    job_id = started(pair)
    other.kill()
    busy.await_state(job_id, "waiting")
    # A pipe in place of a checkpoint makes resuming last for as long as the test likes.
    slow = busy.folder / "checkpoints" / "1-0-1.safetensors"
    os.mkfifo(slow)
    cluster.start(other)

    def opened():
        with contextlib.suppress(OSError):
            return os.fdopen(os.open(slow, os.O_WRONLY | os.O_NONBLOCK), "wb")

    with eventually(opened):
        slow.unlink()
        pair[1].relay.drop()
        busy.await_state(job_id, "waiting")
        assert f"{other.folder.name} has been silent" in busy.run("status", job_id).stdout
        assert busy.json("status", job_id)["waiting_for"] == other.folder.name
    assert_as_unbroken(pair, job_id)


@pytest.mark.parametrize("sent", [0.25, 0.75], ids=["cut", "error"])
def test_a_link_that_drops_within_a_large_frame_holds_up_neither_side(pair, sent):
    bank, bureau = pair
    job = loan_job(epochs=1, batch_size=-1, validation=0)
    job["parties"][1]["bottom"] = [linear(40_000)]
    rows = bank.json("wait", bank.start_job(loan_job(epochs=0)))["rows"]["matched"]
    bureau.relay.drop_at = sent * 2 * rows * 40_000 * 4
    job_id = bank.start_job(job)
    for party in pair:
        party.await_state(job_id, "done")
    assert f"{job_id}: waiting" in bank.log.read_text()


def test_a_frame_that_takes_longer_than_the_silence_is_waited_for(pair):
    bank, bureau = pair
    bureau.relay.bits_per_second = 2e6
    # One cut of 6.2 MB, which is 25 seconds' worth.
    job = loan_job(epochs=0, validation=0.99)
    job["parties"][1]["bottom"] = [linear(6000)]
    shown = bank.train(job).stderr
    assert "Waiting" not in shown


def test_a_job_pauses_after_its_retries_until_it_is_resumed(cluster, pair):
    bank, bureau = pair
    job_id = started(pair)
    bureau.kill()
    bank.kill()
    bank.configure(retry="1s")
    cluster.start(bank)
    assert f"resume {job_id}" in bank.run("wait", job_id, code=1).stderr
    bank.kill()
    cluster.start(bank, bureau)
    status = bank.json("status", job_id)
    assert (status["state"], status["waiting_for"]) == ("paused", "bureau")
    assert "Retried for 1s" in bank.run("status", job_id).stdout
    assert f"resume {job_id}" in bank.run("status", job_id).stdout
    assert "is paused" in bank.run("export", job_id, "-o", "/dev/null", code=1).stderr
    assert "Run this at bank" in bureau.run("resume", job_id, code=1).stderr
    assert_as_unbroken(pair, job_id, "resume")
    assert "has ended, as done" in bank.run("resume", job_id, code=1).stderr


@pytest.mark.parametrize("who", [0, 1])
def test_changed_data_is_refused_and_a_damaged_checkpoint_passed_over(cluster, pair, who):
    bank, party = pair[0], pair[who]
    name = party.folder.name
    job_id = started(pair)
    party.kill()
    table = cluster.folder / f"{name}.csv"
    original = table.read_bytes()
    table.write_bytes(original.replace(b"good,3", b"good,4").replace(b"fixed", b"other", 1))
    cluster.start(party)
    assert f"the data of {name} has changed" in bank.run("wait", job_id, code=1).stderr
    table.unlink()
    assert f"the data of {name} has changed" in bank.run("resume", job_id, code=1).stderr

    table.write_bytes(original)
    files = (party.folder / "checkpoints").iterdir()
    newest = max(files, key=lambda file: int(file.stem.split("-")[-1]))
    newest.write_bytes(newest.read_bytes()[:-9])
    assert_as_unbroken(pair, job_id, "resume")
    assert "is not used. The blob is damaged" in party.run("status", job_id).stdout


@pytest.mark.parametrize("who", [0, 1])
def test_a_folder_that_cannot_be_used_pauses_the_job_and_costs_no_checkpoint(cluster, pair, who):
    bank, party = pair[0], pair[who]
    job_id = started(pair)
    folder, aside = party.folder / "checkpoints", cluster.folder / "aside"
    folder.rename(aside)
    assert "is paused" in bank.run("wait", job_id, code=1).stderr
    assert str(folder) in party.run("status", job_id).stdout
    aside.rename(folder)
    # A write that the move cut short, which only the daemon's next start would remove.
    for partial in set(folder.iterdir()) - set(folder.glob("*.safetensors")):
        partial.unlink()

    unreadable = min(folder.glob("*.safetensors"))
    unreadable.rename(aside)
    unreadable.mkdir()
    assert "is paused" in bank.run("resume", job_id, code=1).stderr
    assert str(unreadable) in party.run("status", job_id).stdout
    unreadable.rmdir()
    assert_as_unbroken(pair, job_id, "resume")


@pytest.mark.parametrize("who", [0, 1])
def test_a_lowered_limit_pauses_the_job_and_costs_no_checkpoint(pair, who):
    bank, party = pair[0], pair[who]
    job_id = started(pair)
    command = "wait"
    for limit, value in [
        ("activations", 1000),
        ("parameters", 30),
        ("ids", 100),
        ("line_bytes", 5),
        ("tensor_bytes", 200),
    ]:
        party.configure(limits={limit: value})
        party.reload()
        pair[1].relay.cut()
        assert "is paused" in bank.run(command, job_id, code=1).stderr
        assert f"(limits.{limit} in party.yaml)" in party.log.read_text()
        command = "resume"
    party.configure(limits={})
    party.reload()
    assert_as_unbroken(pair, job_id, "resume")


def test_a_cancellation_reaches_a_party_that_was_away(cluster, pair):
    bank, bureau = pair
    for here, away in (pair, pair[::-1]):
        job_id = bank.start_job(endless_job())
        bank.await_checkpoint(job_id)
        away.kill()
        here.run("cancel", job_id)
        here.kill()
        cluster.start(bank, bureau)
        away.await_state(job_id, "cancelled")
        assert list((away.folder / "checkpoints").iterdir()) == []


def test_a_job_is_approved_once_and_waits_through_a_restart(cluster, pair):
    bank, bureau = pair
    bureau.run("grant", "bank", "histories", "--approval")
    bureau.relay.delay = DELAY
    job_id = bank.start_job(JOB)
    bureau.await_state(job_id, "waiting")
    bureau.kill()
    cluster.start(bureau)
    eventually(lambda: bureau.json("status", job_id).get("needs_approval"))
    bureau.run("approve", job_id)
    bank.await_checkpoint(job_id, 5)
    bureau.kill()
    bureau.relay.delay = 0
    cluster.start(bureau)
    bank.run("wait", job_id)
    assert "Resumed from step" in bank.run("status", job_id).stdout


def test_one_request_id_makes_one_job(cluster, pair):
    bank, _ = pair
    command = ["-C", bank.folder, "train", write_job(cluster.folder, loan_job()), "--request-id=a"]
    runs = [
        subprocess.Popen([BIN / "cleave", *command, "--detach"], stdout=subprocess.PIPE, text=True)
        for _ in range(4)
    ]
    ids = {run.communicate(timeout=PATIENCE)[0] for run in runs}
    bank.kill()
    cluster.start(bank)
    assert ids == {cleave(*command).stdout}
    assert len(bank.json("jobs")) == 1
    assert "another job" in bank.train(loan_job(seed=2), "--request-id=a", code=2).stderr


def test_a_part_of_another_job_is_refused(cluster, pair):
    bank, bureau = pair
    first, _ = (bank.train(loan_job()).stdout.strip() for _ in range(2))
    own, other = sorted((bureau.folder / "blobs").iterdir())
    shutil.copy(other, own)
    scores = cluster.folder / "scores.csv"
    assert "cannot be read" in bank.run("predict", first, "-o", scores, code=1).stderr
    assert f"not of {first}" in bureau.run("export", first, "-o", scores, code=1).stderr


def move_to_a_small_disk(cluster, party):
    if subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("a small disk needs a mount namespace")
    # The daemon alone sees its folder on a disk of 8 MB, which is reached through /proc.
    party.stop()
    shutil.copytree(party.folder, cluster.folder / "copy")
    mount = 'mount -t tmpfs -o size=8m none "$2" && cp -a "$0/." "$2" && exec "$@"'
    party.launcher = ["unshare", "-rm", "sh", "-c", mount, cluster.folder / "copy"]
    cluster.start(party)
    party.folder = Path(f"/proc/{party.daemon.pid}/root{party.folder}")


def fill_disk(party):
    filler = party.folder / "filler"
    subprocess.run(
        ["dd", "if=/dev/zero", f"of={filler}", "bs=4k", "oflag=append", "conv=notrunc"],
        capture_output=True,
    )
    return filler


def test_a_full_disk_pauses_the_job_which_goes_on_once_there_is_room(cluster, pair):
    bank, bureau = pair
    earlier = bank.train(loan_job()).stdout.strip()
    before = weights(pair, earlier)
    move_to_a_small_disk(cluster, bureau)
    job_id = started(pair)
    while bank.json("status", job_id)["state"] == "training":
        filler = fill_disk(bureau)
    assert "bureau says: its disk is full" in bank.run("wait", job_id, code=1).stderr
    assert [party.json("status", job_id)["cause"] for party in pair] == ["disk_full"] * 2
    assert "Free some disk space" in json.dumps(bureau.json("status", job_id))
    filler.unlink()
    assert_as_unbroken(pair, job_id, "resume")
    assert weights(pair, earlier) == before


def test_deleting_a_job_after_a_full_disk_ends_it_at_a_partner_that_missed_that(cluster, pair):
    bank, bureau = pair
    job_id = started(pair)
    bureau.kill()
    move_to_a_small_disk(cluster, bank)
    bank.await_state(job_id, "waiting")
    filler = fill_disk(bank)
    cluster.start(bureau)
    assert "Free some disk space" in bank.run("wait", job_id, code=1).stderr
    assert bureau.json("status", job_id)["state"] == "waiting"
    filler.unlink()
    bank.run("delete", job_id)
    bureau.await_state(job_id, "cancelled")


def test_sigterm_ends_a_daemon_in_the_middle_of_a_long_step(cluster, pair):
    bank, bureau = pair
    job = loan_job(epochs=1, batch_size=-1)
    # Minutes of work, on few weights and values.
    window = {"layer": "MaxPool1d", "kernel_size": 50_001, "stride": 1, "padding": 25_000}
    rows = {"layer": "Unflatten", "dim": 1, "unflattened_size": [1, 100_000]}
    job["parties"][1]["bottom"] = [linear(100_000), rows, window, {"layer": "Flatten"}, linear(2)]
    job_id = bank.start_job(job)
    eventually(lambda: "pipeline" in bank.json("status", job_id))
    times = Path(f"/proc/{bureau.daemon.pid}/stat")

    def ticks():
        return int(times.read_text().split()[13])

    before = ticks()
    eventually(lambda: ticks() > before + 100)
    bureau.stop()
    assert "stopping" in bureau.log.read_text()
    bank.await_state(job_id, "waiting")
