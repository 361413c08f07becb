import json
import random
import signal
import subprocess

import pytest
from safetensors.numpy import load_file

from tests.support.cluster import BIN, daemons_in, eventually, read_csv, simulate, write_job
from tests.support.loans import endless_job, linear, loan_job, loan_tables, write_csv


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return loan_tables(tmp_path_factory.mktemp("tables"))


@pytest.fixture(scope="module")
def out(tmp_path_factory, tables):
    # A socket's path could hold neither this length nor the '#'.
    folder = tmp_path_factory.mktemp("run") / ("a #1 é " + "long" * 30)
    simulate(folder, loan_job(), tables)
    return folder / "out"


def results(out):
    files = [out / "predictions.csv", *(out / "weights").iterdir()]
    return {file.name: file.read_bytes() for file in files}


def test_metrics_have_the_documented_shape(out):
    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics["job"].startswith("job-")
    assert metrics["rows"] == {"matched": 260, "train": 208, "validation": 52}
    assert list(metrics["validation"]) == [
        "loss",
        "auc",
        "ks",
        "pr_auc",
        "accuracy",
        "log_loss",
        "precision",
        "recall",
        "f1",
    ]
    assert metrics["validation"]["auc"] > 0.9
    epochs = metrics["epochs"]
    assert [(epoch["epoch"], epoch["steps"]) for epoch in epochs] == [(n, 7) for n in range(1, 6)]
    assert epochs[-1]["validation"] == metrics["validation"]
    assert epochs[-1]["train_loss"] < epochs[0]["train_loss"]
    assert epochs[0]["seconds"] > 0
    # 8 activations come for every row, and gradients go back for the training rows.
    assert epochs[0]["bytes_received"] == pytest.approx(260 * 32, rel=0.05)
    assert epochs[0]["bytes_sent"] == pytest.approx(208 * 32, rel=0.05)


def test_predictions_have_a_row_for_each_of_the_leaders(out, tables):
    rows = read_csv(out / "predictions.csv")
    assert list(rows[0]) == ["id", "status", "split", "prediction", "score"]
    assert [row["id"] for row in rows] == [row["id"] for row in read_csv(tables["bank"])]
    for row in rows[:40]:
        assert list(row.values())[1:] == ["unmatched", "", "", ""]
    for row in rows[40:]:
        assert row["status"] == "ok"
        assert row["prediction"] == ("bad" if float(row["score"]) >= 0.5 else "good")
    assert sum(row["split"] == "validation" for row in rows) == 52


def test_each_party_keeps_only_its_own_weights_and_its_optimizer_state(out):
    bureau = load_file(out / "weights" / "bureau.safetensors")
    assert bureau["bottom.0.weight"].shape == (8, 4)
    assert all(name.startswith("bottom.") for name in bureau)
    assert "top.1.bias" in load_file(out / "weights" / "bank.safetensors")
    [blob] = (out / "parties" / "bureau" / "blobs").iterdir()
    saved = load_file(blob)
    assert (saved["bottom.0.weight"] == bureau["bottom.0.weight"]).all()
    assert saved["optimizer.bottom.0.weight.exp_avg_sq"].all()


@pytest.mark.parametrize("party", ["bureau", "bank"])
def test_reordering_a_partys_rows_changes_nothing(tmp_path, tables, out, party):
    rows = read_csv(tables[party])
    random.Random(2).shuffle(rows)
    simulate(tmp_path, loan_job(), {**tables, party: write_csv(tmp_path / "shuffled.csv", rows)})
    shuffled, original = results(tmp_path / "out"), results(out)
    if party == "bank":
        for files in (shuffled, original):
            files["predictions.csv"] = sorted(files["predictions.csv"].splitlines())
    assert shuffled == original


def test_the_party_folders_are_ready_for_cleaved(cluster, out):
    bank, bureau = (cluster.adopt(out / "parties" / name) for name in ("bank", "bureau"))
    bank.log, bureau.log = cluster.folder / "bank.log", cluster.folder / "bureau.log"
    cluster.start(bank, bureau)
    job_id = json.loads((out / "metrics.json").read_text())["job"]
    bank.run("predict", job_id, "-o", cluster.folder / "again.csv")
    scores = [
        [row["score"] for row in read_csv(file)]
        for file in (cluster.folder / "again.csv", out / "predictions.csv")
    ]
    assert scores[0] == scores[1]


def test_a_rerun_replaces_its_own_output_only_on_success(tmp_path, tables, out):
    simulate(tmp_path, loan_job(seed=2), tables)
    (tmp_path / "out" / "weights" / "mine.txt").write_text("keep")
    first = results(tmp_path / "out")
    assert first["bureau.safetensors"] != results(out)["bureau.safetensors"]

    job = loan_job()
    job["parties"][1]["columns"] = ["Nope"]
    simulate(tmp_path, job, tables, code=2)
    assert results(tmp_path / "out") == first

    del job["parties"][1]
    simulate(tmp_path, job, {"bank": tables["bank"]})
    assert set(results(tmp_path / "out")) == {"predictions.csv", "bank.safetensors", "mine.txt"}


def test_a_real_party_in_the_output_folder_is_never_replaced(cluster, tables):
    bank = cluster.init("bank", folder="out/parties/bank")
    key = (bank.folder / "key.pem").read_text()
    assert (
        "not from an earlier simulation"
        in simulate(cluster.folder, loan_job(), tables, code=2).stderr
    )
    assert (bank.folder / "key.pem").read_text() == key


def rename_id(tables, party, folder):
    rows = [{"key": row.pop("id"), **row} for row in read_csv(tables[party])]
    return write_csv(folder / f"{party}-key.csv", rows)


def test_id_columns_can_be_named_for_all_and_for_one(tmp_path, tables, out):
    keyed = {**tables, "bureau": rename_id(tables, "bureau", tmp_path)}
    simulate(tmp_path, loan_job(), keyed, "--id", "key", "--id", "bank=id")
    assert results(tmp_path / "out") == results(out)


def edit_job(party, **changes):
    return lambda job, rows: job["parties"][party].update(changes)


def edit_rows(change):
    return lambda job, rows: [row.update(change(n, row)) for n, row in enumerate(rows)]


BAD_INPUT = {
    "unknown key": (edit_job(1, colums=[]), ["job.json: parties[1].colums", '"columns"?']),
    "unknown layer": (
        edit_job(1, bottom=[{"layer": "Linaer"}]),
        ["job.json: parties[1].bottom[0].layer", '"Linear"?'],
    ),
    "sizes that do not chain": (
        edit_job(1, bottom=[{**linear(8), "in_features": 2}]),
        [
            "job.json: parties[1].bottom[0]: Linear has in_features 2",
            "gives 4",
            "Leave in_features",
        ],
    ),
    "a loss that does not fit": (
        lambda job, rows: job.update(loss={"loss_fn": "MSELoss"}),
        ["job.json: loss: MSELoss", "Use BCEWithLogitsLoss"],
    ),
    "missing label": (edit_job(0, label="Statos"), ["parties[0].label", "bank.csv", '"Status"?']),
    "missing column": (
        edit_job(1, columns=["Job", "Dept"]),
        ["job.json: parties[1].columns[1]", "edited.csv", '"Debt"?'],
    ),
    "repeated ids": (
        edit_rows(lambda n, row: {"id": "x"} if n in (3, 9) else {}),
        ["edited.csv: line 11", "from line 5", "Keep one row"],
    ),
    "no shared ids": (
        edit_rows(lambda n, row: {"id": int(row["id"])}),
        ["bank.csv: no shared ids", "leading zeros"],
    ),
    "a word among numbers": (
        edit_rows(lambda n, row: {"Debt": "lots"} if row["id"] == "00101" else {}),
        ["edited.csv: line", 'column "Debt": "lots"', "exclude the column"],
    ),
}


@pytest.mark.parametrize("case", BAD_INPUT)
def test_bad_input_gets_the_file_the_place_and_the_fix(tmp_path, tables, case):
    edit, wanted = BAD_INPUT[case]
    job, rows = loan_job(), read_csv(tables["bureau"])
    edit(job, rows)
    result = simulate(
        tmp_path, job, {**tables, "bureau": write_csv(tmp_path / "edited.csv", rows)}, code=2
    )
    for text in wanted:
        assert text in result.stderr
    assert "Epoch" not in result.stderr
    assert not (tmp_path / "out").exists()
    assert daemons_in(tmp_path) == []


@pytest.mark.parametrize(
    ("bureau", "wanted"),
    [
        ({"bureau": "gone.csv"}, "gone.csv: No such file"),
        ({}, "Add --data bureau=FILE"),
        ({"buraeu": "x.csv"}, 'Did you mean "bureau"?'),
    ],
)
def test_every_party_needs_its_file(tmp_path, tables, bureau, wanted):
    assert (
        wanted in simulate(tmp_path, loan_job(), {"bank": tables["bank"], **bureau}, code=2).stderr
    )


def test_divergence_fails_the_job_and_says_what_to_change(tmp_path, tables):
    job = loan_job()
    job["optimizer"] = {"optimizer": "SGD", "lr": 1e30}
    assert "Lower the optimizer's lr" in simulate(tmp_path, job, tables, code=1).stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_daemon_outlives_an_interrupted_simulation(tmp_path, tables, how):
    data = [f"--data={party}={file}" for party, file in tables.items()]
    command = [
        BIN / "cleave",
        "simulate",
        write_job(tmp_path, endless_job()),
        *data,
        "--out",
        tmp_path,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("Epoch") for line in process.stderr)
            assert len(daemons_in(tmp_path)) == 2
            process.send_signal(how)
            eventually(lambda: daemons_in(tmp_path) == [])
        finally:
            process.kill()
