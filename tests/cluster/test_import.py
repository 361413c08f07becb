"""FATE job confs, through `cleave import` and on to daemons."""

import json

import pytest
from sklearn import datasets

from tests.support.cluster import ROOT, cleave, read_csv, write_job
from tests.support.loans import write_csv

CONF = ROOT / "tests" / "support" / "fate_conf.json"


def imported(folder, change, code=0):
    conf = json.loads(CONF.read_text())
    parameters = conf["component_parameters"]
    change(parameters["common"]["hetero_nn_0"], parameters["role"]["guest"]["0"]["hetero_nn_0"])
    result = cleave("--json", "import", write_job(folder, conf), code=code)
    return result.stderr if code else json.loads(result.stdout)


def test_a_conf_becomes_a_job_that_trains_and_says_what_it_left_behind(tmp_path):
    result = cleave("import", CONF)
    # Every row goes backward here, so that six epochs give confident scores.
    (tmp_path / "job.yaml").write_text(result.stdout.replace("method: relative", "min_prob: 1"))
    lines = result.stderr.splitlines()
    assert {line.split(" = ")[0].split(".")[-1] for line in lines if " = " in line} == {
        "role",
        "party_id",
        "early_stop",
        "tol",
        "threshold",
        "name",
        "namespace",
        "missing_fill",
    }
    assert '"wine b", which cannot name a dataset' in result.stderr

    x, y = datasets.load_wine(return_X_y=True)
    x = (x - x.mean(0)) / x.std(0)
    data = []
    for party, columns in {"guest": range(4), "host": range(4, 9), "host1": range(9, 13)}.items():
        rows = [
            {"id": i}
            | ({"y": int(y[i] == 1)} if party == "guest" else {})
            | {f"x{c}": x[i, c] for c in columns}
            for i in range(len(y))
        ]
        data.append(f"--data={party}={write_csv(tmp_path / f'{party}.csv', rows)}")
    run = cleave("--json", "simulate", "job.yaml", *data, "--out", "out", cwd=tmp_path)
    assert json.loads(run.stdout)["validation"]["auc"] > 0.95
    # A second sigmoid would keep them all between 0.5 and 0.73.
    scores = [float(row["score"]) for row in read_csv(tmp_path / "out" / "predictions.csv")]
    assert min(scores) < 0.1
    assert max(scores) > 0.9


def test_every_setting_that_a_job_has_is_carried_over(tmp_path):
    job = imported(tmp_path, lambda *_: None)
    assert [(party["name"], party["dataset"], party.get("label")) for party in job["parties"]] == [
        ("guest", "wine_guest", "y"),
        ("host", "wine_a", None),
        ("host1", "host1", None),
    ]
    assert job["merge"] == {
        "kind": "interactive",
        "out_dim": 8,
        "activation": "tanh",
        "bias": [True, False, False],
        "lr": 0.15,
        "encryption": "paillier",
    }
    longer = imported(tmp_path, lambda common, _: common.update(encrypt_param={"key_length": 3072}))
    assert longer["merge"]["key_bits"] == 3072
    shorter = imported(
        tmp_path, lambda common, _: common.update(encrypt_param={"key_length": 1024})
    )
    assert shorter["merge"] == job["merge"]
    assert "too short to be safe" in cleave("import", tmp_path / "job.json").stderr
    assert (job["task"], job["seed"], job["train"]) == (
        "binary",
        100,
        {"epochs": 6, "batch_size": 32, "selector_param": {"method": "relative", "beta": 1}},
    )
    assert (job["optimizer"]["lr"], job["loss"]["loss_fn"]) == (0.02, "BCELoss")
    assert [entry["layer"] for entry in job["top"]] == ["Linear", "Sigmoid"]
    assert job["parties"][0]["bottom"][0]["initializer"]["weight"]["init_func"] == "xavier_uniform"


def test_the_tops_width_and_the_task_type_give_the_task(tmp_path):
    def classes(common, guest):
        guest["top_nn_define"] = {
            "0-0": {"layer": "Linear", "out_features": 4},
            "1-1": {"layer": "Softmax", "dim": None},
        }
        guest["bottom_nn_define"] = None
        common["loss"] = {"loss_fn": "CrossEntropyLoss"}

    job = imported(tmp_path, classes)
    assert (job["task"], "bottom" in job["parties"][0]) == ("multiclass", False)
    job = imported(tmp_path, lambda common, _: common.update(task_type="regression", loss=None))
    assert job["task"] == "regression"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, guest: guest.update(top_nn_define=None), "not a FATE job conf"),
        (lambda _, guest: guest.update(top_nn_define={"0-0": {"layer": "CustModel"}}), "no code"),
        (lambda common, _: common.update(loss={"loss_fn": "CustLoss"}), "no code"),
        (lambda common, _: common.update(interactive_layer_define=[]), "InteractiveLayer"),
    ],
)
def test_a_conf_that_cannot_be_a_job_is_refused(tmp_path, change, message):
    assert message in imported(tmp_path, change, code=2)
