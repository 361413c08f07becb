"""Importances and reasons, against exact Shapley values of the exported model in PyTorch."""

import io
import itertools
import math

import numpy as np
import pandas as pd
import pytest
import torch

from cleave import Party
from tests.support.cluster import simulate
from tests.support.loans import linear
from tests.support.people import automatic_job, cuts_of, exported, people, write_people

PEOPLE = people()
OWN = ["Age", "Home", "Noise"]
THEIRS = ["Debt", "Late", "Shoe"]
HIDDEN = [linear(8), {"layer": "Tanh"}]
WRITTEN = automatic_job(
    {"columns": OWN, "bottom": HIDDEN},
    {"bottom": [linear(3)]},
    top=[*HIDDEN, linear(1)],
    optimizer={"optimizer": "Adam", "lr": 0.02},
    train={"validation": 0},
)


@pytest.fixture(scope="module")
def pair(shared_cluster):
    return shared_cluster.bank_and_bureau(write_people(shared_cluster.folder, PEOPLE))


@pytest.fixture(scope="module")
def model(pair):
    return pair[0].train(automatic_job()).stdout.strip()


@pytest.fixture
def reasons_granted(pair):
    pair[1].run("grant", "bank", "histories", "--reasons")
    yield
    pair[1].run("grant", "bank", "histories")


def effects_in(csv):
    """A row for each id, and a column for each reason."""
    table = pd.read_csv(csv, index_col="id")
    names = table.filter(regex=r"reason_\d+$").dropna(axis=1).columns
    effects = table[names + "_effect"]
    assert (effects.diff(axis=1).dropna(axis=1) <= 0).all(axis=None)
    rows = zip(table[names].to_numpy(), effects.to_numpy(), strict=True)
    return pd.DataFrame([dict(zip(*row, strict=True)) for row in rows], table.index), table


def predicted_effects(bank, job_id):
    bank.run("predict", job_id, "--reasons=8", "-o", bank.folder.parent / "reasons.csv")
    return effects_in(bank.folder.parent / "reasons.csv")


def exact_shapley(players, game):
    values = dict.fromkeys(players, 0)
    for order in itertools.permutations(players):
        for i, player in enumerate(order):
            gain = game(frozenset(order[: i + 1])) - game(frozenset(order[:i]))
            values[player] += gain / math.factorial(len(players))
    return pd.DataFrame(values)


def exact_effects(pair, job_id, players):
    bank, bureau = (exported(party, job_id) for party in pair)
    typical = {
        name: PEOPLE[name].quantile(0.5, interpolation="lower")
        for name in ("Age", "Noise", "Late", "Shoe")
    }
    typical |= {
        "Home": "own",
        "Debt": PEOPLE.Debt.fillna(PEOPLE.Debt.mean()).quantile(0.5, interpolation="lower"),
    }
    known = {}

    def game(members):
        if members not in known:
            kept = {name.removeprefix("bureau.") for name in members} | set(
                THEIRS * ("bureau" in players)
            )
            rows = PEOPLE.assign(
                **{name: value for name, value in typical.items() if name not in kept}
            )
            theirs = cuts_of(bureau, rows)
            if "bureau" in players and "bureau" not in members:
                theirs = theirs.mean(0).expand_as(theirs)
            known[members] = bank["top"](torch.cat([cuts_of(bank, rows), theirs], 1))[:, 0].numpy()
        return known[members]

    with torch.no_grad():
        return exact_shapley(players, game)


def test_reasons_are_the_exact_shapley_values_of_a_small_written_model(pair, request):
    job_id = pair[0].train(WRITTEN).stdout.strip()
    for players in ([*OWN, "bureau"], [*OWN, *(f"bureau.{name}" for name in THEIRS)]):
        found, _ = predicted_effects(pair[0], job_id)
        assert sorted(found) == sorted(players)
        want = exact_effects(pair, job_id, players)
        np.testing.assert_allclose(found[players], want, atol=1e-4)
        request.getfixturevalue("reasons_granted")


@pytest.mark.parametrize("granted", [False, True])
def test_effects_add_up_and_are_the_same_live_and_in_batch(pair, model, granted, request):
    bank, bureau = pair
    if granted:
        request.getfixturevalue("reasons_granted")
    batch, table = predicted_effects(bank, model)
    assert ("bureau.Debt" in batch, "bureau" in batch) == (granted, not granted)
    assert ("with reasons" in bureau.json("audit")[-1]["detail"]) == granted
    # An open connection sees a new grant at its next check.
    bank.run("deploy", model, "--as", "live")
    [row] = bank.json("score", model, 5, "--reasons=1")["rows"]
    assert row["reason_1"] == batch.loc[5].idxmax()
    likely = table.score.between(0.001, 0.999)
    odds = np.log(table.score / (1 - table.score))[likely]
    np.testing.assert_allclose(batch.sum(axis=1)[likely] + row["baseline"], odds, atol=1e-3)

    live, _ = effects_in(io.StringIO(bank.run("score", model, *range(20), "--reasons=8").stdout))
    np.testing.assert_allclose(live, batch.loc[live.index, live.columns], atol=1e-4)
    features = [f"--feature={name}={PEOPLE[name][5]}" for name in OWN]
    given, _ = effects_in(io.StringIO(bank.run("score", model, 5, *features, "--reasons=8").stdout))
    np.testing.assert_allclose(given, batch.loc[[5], given.columns], atol=1e-4)
    assert "reason_1" not in bank.json("score", model, "nobody", "--reasons=1")["rows"][0]


@pytest.mark.usefixtures("reasons_granted")
def test_a_partner_with_noise_names_no_columns_whatever_its_grant_says(pair):
    job = automatic_job(None, {"protect": {"cut_clip": 1, "cut_noise": 0.1}}, train={"epochs": 1})
    found, _ = predicted_effects(pair[0], pair[0].train(job).stdout.strip())
    assert sorted(found) == [*OWN, "bureau"]


def test_each_party_sees_the_importance_of_its_own_columns(pair, model, tmp_path):
    bank, bureau = pair
    found = bank.json("explain", model)
    own = {entry["column"]: entry["importance"] for entry in found["columns"]}
    assert sorted(own) == OWN
    assert found["columns"][0]["column"] == "Age"
    assert {entry["party"] for entry in found["columns"]} == {"bank"}
    assert [entry["party"] for entry in found["parties"]] == ["bureau", "bank"]
    effects, _ = predicted_effects(bank, model)
    measured = own | {"bureau": found["parties"][0]["importance"]}
    assert measured == pytest.approx(effects.abs().mean().to_dict(), rel=0.3, abs=0.02)
    shares = {
        entry["column"]: entry["importance"] for entry in bureau.json("explain", model)["columns"]
    }
    assert sorted(shares) == THEIRS
    assert shares["Debt"] > 2 * shares["Shoe"]
    assert sum(shares.values()) == pytest.approx(1)
    for party, shown, other in ((bank, "Age", "Debt"), (bureau, "Debt", "Age")):
        party.run("report", model, "-o", tmp_path / "report.html")
        page = (
            (tmp_path / "report.html")
            .read_text()
            .split("What moves the scores")[1]
            .split("</section>")[0]
        )
        assert shown in page
        assert other not in page + party.run("explain", model).stdout


def test_python_gives_reasons_and_importances(pair, model):
    with Party(pair[0].folder) as bank:
        live = bank.score(model, [1, "nobody"], reasons=2)
        batch = bank.job(model).predict(reasons=2)
        assert sorted(bank.job(model).explain().column.dropna()) == OWN
    assert live.reason_2[0] == batch.reason_2[1]
    assert live.reason_1_effect[0] == pytest.approx(batch.reason_1_effect[1], abs=1e-4)
    assert pd.isna(live.reason_1_effect[1])


@pytest.mark.parametrize(("task", "label"), [("multiclass", "Home"), ("regression", "Age")])
def test_effects_add_up_in_the_other_tasks(pair, task, label):
    job_id = (
        pair[0]
        .train(automatic_job({"label": label}, task=task, train={"epochs": 3}))
        .stdout.strip()
    )
    for row in pair[0].json("score", job_id, *range(10), "--reasons=9")["rows"]:
        total = row["baseline"] + sum(
            value for key, value in row.items() if key.endswith("_effect")
        )
        score = row.get(f"score_{row['prediction']}")
        assert total == pytest.approx(
            math.log(score / (1 - score)) if score else row["prediction"], abs=1e-3
        )


def test_a_sequence_is_one_reason_and_masked_partners_are_another(cluster):
    steps = PEOPLE[["id", "y"]].assign(a1=PEOPLE.Age, a2=PEOPLE.Debt)[:200]
    tables = write_people(cluster.folder, PEOPLE[:200])
    steps.to_csv(tables["bank"], index=False)
    bottom = [
        {"layer": "GRU", "hidden_size": 16, "batch_first": True},
        {"op": "Index", "index": 0},
        {"op": "Mean", "dim": 1},
    ]
    job = automatic_job(
        {"shape": [-1, 1], "bottom": bottom},
        merge={"kind": "sum", "encryption": "masks"},
        train={"epochs": 2},
    )
    job["parties"].append({"name": "shop", "dataset": "sales"})
    simulate(cluster.folder, job, tables | {"shop": tables["bureau"]})
    bank, *others = (
        cluster.adopt(cluster.folder / "out" / "parties" / party["name"])
        for party in job["parties"]
    )
    cluster.start(bank, *others)
    job_id = bank.json("jobs")[0]["job"]
    batch, _ = predicted_effects(bank, job_id)
    assert sorted(batch) == ["a1..a2", "bureau+shop"]
    live, _ = effects_in(io.StringIO(bank.run("score", job_id, 0, 1, "--reasons=2").stdout))
    np.testing.assert_allclose(live, batch.loc[[0, 1], live.columns], atol=1e-4)
