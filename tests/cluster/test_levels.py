"""Grants' levels and limits, the sealed scorecard, and the refit, between real daemons."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from cleave import Party
from cleave.parts import bin_numbers
from tests.support.cluster import eventually, read_csv, simulate, write_job
from tests.support.frames import values_of
from tests.support.hostile import Rivals
from tests.support.loans import linear
from tests.support.people import automatic_job, exported, people, write_people
from tests.support.report import Page

PEOPLE = people(2000).drop(columns=["id", "Account"])
PEOPLE["Town"] = np.where(PEOPLE.index % 9 == 0, None, (PEOPLE.index % 4).astype(str) + "th")
THEIRS = ["Debt", "Late", "Shoe", "Town"]
IDS = [f"{row:07}" for row in range(30)]


def rivals_in(cluster):
    return Rivals(cluster, PEOPLE.drop(columns=THEIRS), PEOPLE[THEIRS], known=0)


@pytest.fixture(scope="module")
def pair(shared_cluster):
    return rivals_in(shared_cluster)


def job(bank=None, bureau=None, **train):
    return automatic_job(bank, bureau, train={"stratify": False, **train})


def at_epsilon(epsilon, **protect):
    return {"protect": {"label_epsilon": epsilon, **protect}}


def fresh_grant(pair, name, *terms, rows=400):
    """A dataset that nothing has been counted against, and a quick job on it."""
    pair.add(pair.bureau, name, pair.theirs[:rows])
    pair.bureau.run("grant", "bank", name, *terms)
    return job(None, {"dataset": name}, epochs=1)


def test_one_job_runs_at_every_level_and_says_what_is_in_force(pair):
    found = {}
    for level in ("open", "guarded", "sealed"):
        pair.grant(level)
        pair.bank.run("check", write_job(pair.folder, job()))
        found[level] = status = pair.train(job())
        assert status["levels"] == pair.bureau.json("status", status["job"])["levels"]
        assert f"Protection: bureau: {level}" in pair.bank.run("status", status["job"]).stdout
        assert ("cautions" in status) == (level != "sealed")
        assert ("labels_from_errors" in status.get("leakage", {})) == (level != "sealed")
    aucs = {level: status["validation"]["auc"] for level, status in found.items()}
    assert aucs["open"] > 0.8
    assert aucs["guarded"] > aucs["open"] - 0.02
    # Each job draws new noise, which moves this AUC by about 0.012.
    sealed = [pair.train(job())["validation"]["auc"] for _ in range(9)]
    assert np.mean([aucs["sealed"], *sealed]) > aucs["open"] - 0.04
    assert found["sealed"]["label_privacy"]["epsilon"] == 1


@pytest.mark.parametrize("level", ["open", "guarded", "sealed"])
def test_gradients_are_shown_only_where_they_are_sent(pair, level):
    pair.grant(level)
    file = write_job(pair.folder, job())
    crossings = [crossing["what"] for crossing in pair.bank.json("check", file)["crossings"]]
    assert crossings == (["cut"] if level == "sealed" else ["cut", "error"])
    assert ("no gradients" in pair.bank.run("check", file).stdout) == (level == "sealed")
    graph, report = pair.folder / "job.svg", pair.folder / "report.html"
    pair.bank.run("graph", file, "-o", graph)
    pair.bank.run("report", pair.train(job(epochs=1))["job"], "-o", report)
    for drawing in (graph.read_text(), Page(report).drawing()):
        assert ("gradients" in drawing) == (level != "sealed")
        assert ("noisy sums of labels" in drawing) == (level == "sealed")


def test_a_scorecard_is_the_logistic_regression_of_its_bins(pair):
    pair.grant("sealed")
    status = pair.train(job(at_epsilon(30), validation=0, epochs=1))
    part = exported(pair.bureau, status["job"])
    features = part.facts["preprocessing"]["features"]
    bins = torch.cat([bin_numbers(own, pair.theirs[own["column"]]) for own in features], 1)
    sizes = bins.flatten().bincount()
    assert sizes[sizes > 0].min() >= 100
    assert [len(column.unique()) for column in bins.T] == [11, 3, 10, 5]
    assert part["bottom"](bins).numpy() == pytest.approx(pair.released(status), abs=1e-5)

    weights = torch.zeros(49, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")
    labels = torch.tensor(pair.own.y.to_numpy())

    def loss():
        optimizer.zero_grad()
        scores = weights[bins].sum(1) + weights[-1]
        value = (torch.nn.functional.softplus(scores) - scores * labels).sum()
        value = value + (10 + 4 * 5 / 30) / 2 * weights[:-1].square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    points = part["bottom"][0].weight[bins].sum((1, 2))
    assert np.corrcoef(points.detach(), weights[bins].sum(1).detach())[0, 1] > 0.999


def test_a_sealed_model_compares_predicts_evaluates_scores_and_gives_reasons(pair):
    pair.grant("sealed")
    status = pair.train(job(at_epsilon(2), compare=True, folds=2))
    model = status["job"]
    assert status["comparison"]["joint"] > status["comparison"]["alone"] + 0.03
    assert status["label_privacy"]["epsilon"] == 2 * 3
    assert pair.bank.json("evaluate", model)["metrics"]["auc"] > 0.78

    def predicted():
        pair.bank.run("predict", model, "--reasons=8", "-o", pair.folder / "reasons.csv")
        table = pd.read_csv(pair.folder / "reasons.csv")
        return table, set(table.filter(regex=r"reason_\d$").stack().dropna())

    table, reasons = predicted()
    assert reasons == {"Age", "Home", "Noise", "bureau"}
    with Party(pair.bank.folder) as owner:
        live = owner.score(model, IDS, timeout=60)
    assert list(live["score"]) == pytest.approx(list(table["score"][:30]), abs=1e-6)

    pair.grant("sealed", "--reasons")
    pair.tap.frames.clear()
    assert any("Debt" in reason for reason in predicted()[1])
    sent = np.concatenate([np.frombuffer(c.values, "f4") for c in pair.tap.bodies("contributions")])
    assert len(np.unique(sent)) <= 33
    assert np.count_nonzero(sent) <= len(PEOPLE)


@pytest.mark.parametrize(
    ("task", "metric", "protect"),
    [
        ("multiclass", "accuracy", {}),
        ("regression", "r2", {}),
        ("regression", "r2", {"label_range": [5000, 11000]}),
    ],
)
def test_a_scorecard_helps_with_classes_and_with_numbers(pair, task, metric, protect):
    size = 1000 * np.log(PEOPLE.Debt.fillna(3000)) + 10 * PEOPLE.Age
    label = size if task == "regression" else pd.qcut(size, 3, ["low", "mid", "high"]).astype(str)
    pair.add(pair.bank, task, pair.own.assign(y=label))
    pair.grant("sealed")
    status = pair.train(job({"dataset": task} | at_epsilon(3, **protect)) | {"task": task})
    assert status["validation"][metric] > 0.7
    assert status["label_privacy"]["epsilon"] == 3
    widths = {batch.shape[1] for batch in pair.tap.bodies("scoring_cut")}
    assert widths == {3 if task == "multiclass" else 1}


@pytest.mark.parametrize("merge", ["concat", "sum"])
def test_partners_at_different_levels_in_a_simulation(tmp_path, merge):
    table = people()
    files = write_people(tmp_path, table)
    for name, column in [("shop", "Late"), ("telco", "Shoe")]:
        files[name] = tmp_path / f"{name}.csv"
        table[["id", column]].to_csv(files[name], index=False)
    made = automatic_job(at_epsilon(3), merge={"kind": merge}, train={"epochs": 8})
    made["parties"] += [{"name": name, "dataset": "d"} for name in ("shop", "telco")]
    simulate(tmp_path, made, files, "--level=bureau=sealed", "--level=shop=guarded")
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert metrics["levels"] == {"bureau": "sealed", "shop": "guarded", "telco": "open"}
    assert metrics["protections"]["bank"] == {"label_epsilon": 3}
    assert metrics["label_privacy"]["epsilon"] == 3 + 3
    assert metrics["validation"]["auc"] > 0.8
    assert {test["party"] for test in metrics["leakage"]["tests"]} == {"shop", "telco"}
    floors = metrics["leakage"]["column_floors"]["bureau"]
    assert floors["Shoe"] < 0.02 < floors["Debt"] < 0.5


def test_a_guarded_owner_may_bring_its_own_bottom(pair):
    pair.grant("guarded", "--bottom", write_job(pair.folder, [linear(2)], "bottom.json"))
    assert pair.released(pair.train(job(epochs=1))).shape == (len(PEOPLE), 2)


def test_a_model_from_a_lower_level_is_of_no_use_at_a_higher_one(pair):
    pair.grant("open")
    model = pair.train(job(epochs=0))["job"]
    pair.grant("guarded")
    for result in (
        pair.bank.run("predict", model, "-o", pair.folder / "p.csv", code=1),
        pair.bank.train(job(), "--from", model, code=1),
    ):
        assert "this model was trained at the level open" in result.stderr


def test_a_grant_says_what_it_leaves_open_and_what_it_widens(pair):
    def grant(*terms):
        return pair.bureau.run("grant", "bank", "histories", *terms).stderr

    grant("--level=sealed", "--columns=Debt", "--approval", "--max-models=3")
    assert grant("--max-rate=10", "--amend") == ""
    said = grant("--max-rate=10")
    for widened in ("--level: open", "--columns: all", "--approval", "--max-models: no limit"):
        assert widened in said
    assert "--max-rate" not in said
    assert "Caution: this grant is open" in said
    assert grant("--level=open", "--max-rate=5") == ""
    assert pair.bureau.json("grant", "bank", "histories", "--max-rate=6")["widens"] == [
        "--max-rate: 6, where it was 5"
    ]


def test_folds_and_comparisons_count_as_models_and_a_restart_forgets_none(pair):
    made = fresh_grant(pair, "counted", "--level=guarded", "--max-models=4")
    made["train"]["folds"] = 4
    assert "This needs 5, with its folds" in pair.bank.train(made, code=1).stderr
    made["train"]["folds"] = 2
    pair.train(made)
    pair.bureau.kill()
    pair.bureau.start()
    pair.bureau.await_ready()
    assert "and 3 have been used" in pair.bank.train(made, code=1).stderr
    assert "So far: 3 models" in pair.bureau.run("grants").stdout


def test_people_are_counted_once_in_training_predicting_and_scoring(pair):
    made = fresh_grant(pair, "few", "--level=guarded", "--max-people=320")
    assert "allows 320 people, but this would make 400" in pair.bank.train(made, code=1).stderr
    pair.add(pair.bank, "earlier", pair.own[:300])
    made["parties"][0]["dataset"] = "earlier"
    model = pair.train(made)["job"]
    pair.bank.run("predict", model, "-o", pair.folder / "p.csv")
    everyone = ["--dataset=bank=loans", "-o", pair.folder / "p.csv"]
    assert "would make 400" in pair.bank.run("predict", model, *everyone, code=1).stderr

    pair.add(pair.bank, "earlier", pair.own)
    ids = [f"{row:07}" for row in [0, 1000, *range(300, 330)]]
    with Party(pair.bank.folder) as owner:
        eventually(lambda: owner.score(model, ids[2], timeout=60)["status"][0] == "ok")
        for _ in range(2):
            statuses = list(owner.score(model, ids, timeout=60)["status"])
            assert statuses == ["ok", "unmatched"] + ["ok"] * 20 + ["unavailable"] * 10


def test_approval_also_covers_a_models_first_use_on_each_dataset(pair):
    made = fresh_grant(pair, "approved", "--level=guarded", "--approval")
    fresh_grant(pair, "rejected", "--level=guarded", "--approval")
    model = pair.bank.start_job(made)
    pair.bureau.await_state(model, "waiting")
    pair.bureau.run("approve", model)
    pair.bank.run("wait", model)

    def predict(dataset, code):
        options = [f"--dataset=bureau={dataset}", "-o", pair.folder / "p.csv"]
        return pair.bank.run("predict", model, *options, code=code).stderr

    assert f"approve {model}" in predict("approved", 1)
    pair.bureau.run("approve", model)
    predict("approved", 0)
    assert "needs approval" in predict("rejected", 1)
    pair.bureau.run("reject", model)
    assert "the owner rejected" in predict("rejected", 1)
    uses = pair.bureau.json("status", model)["uses"]
    assert uses == {"approved": "approved", "rejected": "rejected"}


def test_party_yaml_sets_the_least_level_and_the_budget_of_the_labels(cluster):
    pair = rivals_in(cluster)
    pair.grant("open")
    pair.bureau.configure(protect={"level": "sealed"})
    pair.bank.configure(protect={"label_budget": 2.5})
    for party in (pair.bank, pair.bureau):
        party.reload()
    refusal = pair.bureau.run("grant", "bank", "histories", "--level=guarded", code=2).stderr
    assert "requires at least sealed" in refusal

    assert pair.train(job(epochs=1))["levels"] == {"bureau": "sealed"}
    pair.tap.frames.clear()
    assert "would reach ε = 4" in pair.bank.train(job(folds=2), code=1).stderr
    assert not pair.tap.bodies("operands")
    status = pair.train(job(epochs=1))
    assert status["label_privacy"] == {"epsilon": 1, "total_epsilon": 2}
    pair.bank.run("delete", status["job"])
    pair.bank.kill()
    cluster.start(pair.bank)
    assert "above party.yaml's label_budget of 2.5" in pair.bank.train(job(), code=1).stderr

    pair.bureau.configure(protect=None)
    pair.bureau.reload()
    pair.grant("guarded")
    assert "Add label_epsilon" in pair.bank.train(job(), code=1).stderr


@pytest.mark.parametrize("victim", ["bank", "bureau"])
def test_a_kill_at_each_stage_of_a_scorecard_costs_no_more_epsilon_or_models(cluster, victim):
    pair = rivals_in(cluster)
    party = getattr(pair, victim)
    pair.bureau.run("grant", "bank", "histories", "--level=sealed", "--max-models=1")
    stages = ["operands", "masked", "opened", "scoring_cut", "saved"]

    def kill_before(frame):
        if stages and frame.HasField(stages[0]):
            stages.pop(0)
            party.kill()
            raise ConnectionError

    pair.tap.edit = kill_before
    model = pair.bank.start_job(job(epochs=2))
    for _ in range(len(stages)):
        eventually(lambda: party.daemon is None)
        cluster.start(party)
        pair.bank.run("resume", model, "--detach", code=None)
    status = pair.bank.json("wait", model)
    assert status["label_privacy"]["total_epsilon"] == 1
    assert len(set(pair.tap.bodies("opened"))) == 1
    bands = [values_of(batch).tobytes() for batch in pair.tap.bodies("scoring_cut")]
    assert len(set(bands)) < len(bands)
    assert status["validation"]["auc"] > 0.7


def test_a_refit_improves_the_model_and_sends_nothing_that_depends_on_the_labels(pair):
    pair.grant("guarded")
    found = {}
    for refit in (False, True):
        status = pair.train(job(at_epsilon(0.5), refit=refit, shuffle=False))
        found[refit] = status["validation"], [b.data for b in pair.tap.bodies("cut_error")]
    assert found[True][1] == found[False][1]
    assert found[True][0]["log_loss"] < found[False][0]["log_loss"]

    written = job(at_epsilon(0.5), refit=True, epochs=3) | {"top": [linear(1)]}
    pair.bank.run("predict", pair.train(written)["job"], "-o", pair.folder / "p.csv")
    assert len(read_csv(pair.folder / "p.csv")) == len(PEOPLE)
