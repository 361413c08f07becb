"""Fair comparisons, calibration, and the warnings about a model."""

import statistics

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.support.cluster import write_job
from tests.support.loans import linear
from tests.support.people import automatic_job, people, write_people

PEOPLE = people(3000)


@pytest.fixture(scope="module")
def bank(shared_cluster):
    return shared_cluster.bank_and_bureau(write_people(shared_cluster.folder, PEOPLE))[0]


def train(bank, job, *args):
    return bank.json("train", write_job(bank.folder.parent, job), *args)


def linear_job(lr, own=None, **settings):
    columns = {"columns": ["Age", "Home", "Noise"], "bottom": [linear(2)]} | (own or {})
    optimizer = {"optimizer": "Adam", "lr": lr}
    return automatic_job(
        columns, {"bottom": [linear(2)]}, top=[linear(1)], optimizer=optimizer, train=settings
    )


def add_table(bank, name, table):
    table.drop(columns=["Debt", "Late", "Shoe"]).to_csv(
        bank.folder.parent / f"{name}.csv", index=False
    )
    bank.run("dataset", "add", name, bank.folder.parent / f"{name}.csv")


def test_the_leader_alone_is_as_good_whatever_the_joint_model_is(bank):
    poor, good = (train(bank, linear_job(lr, compare=True))["comparison"] for lr in (1e-5, 0.05))
    ideal = roc_auc_score(PEOPLE.y, 2.5 * (PEOPLE.Age < 30) + 0.8 * (PEOPLE.Home == "rent"))
    assert poor["alone"] == good["alone"] == pytest.approx(ideal, abs=0.05)
    assert (poor["helps"], good["helps"]) == (False, True)
    assert good["alone"] == pytest.approx(statistics.mean(good["seeds"]["alone"]))
    assert len(set(poor["seeds"]["joint"])) == len(set(poor["seeds"]["alone"])) == 3
    # Barely trained, the joint model depends on its seed more than on the rows.
    gains = [joint - poor["alone"] for joint in poor["seeds"]["joint"]]
    assert poor["low"] < min(gains) < max(gains) < poor["high"]


def test_a_useless_partner_gains_nothing_from_calibration_or_a_validation_table(bank):
    add_table(bank, "most", PEOPLE[:2600])
    add_table(bank, "rest", PEOPLE[2600:])
    own = {"dataset": "most", "validation_dataset": "rest", "class_weight": "balanced"}
    for calibrate, rows in ((True, 200), (False, 400)):
        settings = {
            "compare": {"seeds": 1},
            "early_stopping": False,
            "calibrate": calibrate,
            "epochs": 5,
        }
        job = automatic_job(
            own | {"label": "Home"}, {"columns": ["Shoe"]}, task="multiclass", train=settings
        )
        found = train(bank, job)["comparison"]
        assert found["rows"] == rows
        # One interval in forty lies just above 0 by chance.
        assert found["low"] < 0.04


def test_compare_takes_todays_score_and_the_report_names_its_rows(bank, tmp_path):
    points = (500 + 4 * PEOPLE.Age).where(PEOPLE.id % 10 > 0)
    add_table(bank, "scored", PEOPLE.assign(Points=points))
    found = train(
        bank,
        automatic_job({"dataset": "scored"}, train={"compare": {"score": "Points", "seeds": 1}}),
    )
    assert "Points" not in found["features"]
    score = found["comparison"]["score"]
    assert score["reversed"]
    assert score["helps"]
    assert 0.8 * 300 < score["rows"] < found["comparison"]["rows"] == 300
    assert score["existing"] == pytest.approx(roc_auc_score(PEOPLE.y, -PEOPLE.Age), abs=0.1)
    bank.run("report", found["job"], "-o", tmp_path / "report.html")
    tile = f"<b>{found['comparison']['joint']:.4f}</b><small>AUC on 300 test rows"
    assert tile in (tmp_path / "report.html").read_text()


def test_weights_spoil_calibration_unless_it_is_fitted_and_that_is_said(bank, tmp_path):
    weights = {"class_weight": {"1": 8}}
    plain, fitted = (train(bank, linear_job(0.05, weights, calibrate=on)) for on in (False, True))
    [warning] = plain["warnings"]
    assert "badly calibrated" in warning
    assert warning in bank.run("deploy", plain["job"], "--as", "live").stderr
    assert fitted["validation"]["auc"] == pytest.approx(plain["validation"]["auc"], abs=1e-4)
    assert fitted["validation"]["log_loss"] < 0.8 * plain["validation"]["log_loss"]

    for label, task in (("y", "binary"), ("Home", "multiclass")):
        found = train(bank, automatic_job({"label": label, "class_weight": "balanced"}, task=task))
        assert not any("calibrated" in warning for warning in found["warnings"])
        bank.run("predict", found["job"], "-o", tmp_path / "scores.csv")
        means = pd.read_csv(tmp_path / "scores.csv").filter(like="score").mean()
        shares = PEOPLE[label].value_counts(normalize=True).sort_index()[-len(means) :]
        np.testing.assert_allclose(means, shares, atol=0.03)


def test_a_useless_or_unfinished_model_is_warned_of(bank):
    assert (
        "Warning: The model was still improving" in bank.train(linear_job(0.003, epochs=3)).stderr
    )
    assert not any("improving" in warning for warning in train(bank, linear_job(0.05))["warnings"])
    add_table(bank, "shuffled", PEOPLE.assign(y=np.random.default_rng(1).permutation(PEOPLE.y)))
    for label, task in (("y", "binary"), ("Home", "multiclass"), ("Noise", "regression")):
        job = automatic_job({"dataset": "shuffled", "label": label}, task=task, train={"epochs": 3})
        job_id = bank.train(job).stdout.strip()
        assert "no better than a constant" in bank.run("deploy", job_id, "--as", "live").stderr


def test_a_warm_start_by_time_holds_out_the_latest_rows(bank):
    for name, rows in (("earlier", 1000), ("later", 2000)):
        add_table(bank, name, PEOPLE.assign(Day=PEOPLE.id)[:rows])
    first = train(bank, linear_job(0.05, {"dataset": "earlier"}, split_by="Day", epochs=1))
    job = linear_job(0.05, {"dataset": "later"}, split_by="Day", epochs=1)
    second = train(bank, job, "--from", first["job"])
    assert (second["rows"]["train"], second["rows"]["validation"]) == (1600, 400)
    assert any(
        "trains on 200 rows that the earlier job held out" in note for note in second["notes"]
    )
    third = train(bank, job, "--from", second["job"])
    assert (third["rows"], third["notes"]) == (second["rows"], [])
