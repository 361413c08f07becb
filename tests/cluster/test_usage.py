"""The people that each peer has had, by day, for a bill."""

import csv
import io

import pytest

from tests.support.cluster import eventually
from tests.support.database import sql
from tests.support.loans import endless_job, loan_job
from tests.support.served import IDS, Served


@pytest.fixture
def served(cluster):
    made = Served(cluster)
    with made.owner:
        yield made


def counts(party, job, *options):
    """A test that passes midnight has two lines."""
    lines = [line for line in party.json("usage", *options)["days"] if line["model"] == job]
    keys = [key for line in lines[:1] for key, value in line.items() if isinstance(value, int)]
    return {key: total for key in keys if (total := sum(line[key] for line in lines))}


def test_it_counts_people_in_all_and_distinct_for_each_use(served):
    bank, bureau = served.bank, served.bureau
    served.batch_scores(served.job)
    # The bureau lacks the last one.
    served.score([*IDS[:10], *IDS[:5], "00001"])
    bureau.run("grant", "bank", "histories", "--private-lookups=100")
    bank.run("deploy", served.job, "--as", "hidden", "--private")
    bank.run("score", "hidden", *IDS[:7])
    want = {"trained": 260, "trained_distinct": 260, "predicted": 520, "predicted_distinct": 260}
    want |= {"scored": 15, "scored_distinct": 10, "private_lookups": 7}
    eventually(lambda: counts(bureau, served.job) == want, lambda: counts(bureau, served.job))

    bureau.kill()
    served.cluster.start(bureau)
    served.recover()
    served.score(IDS[9:12])
    want |= {"scored": 19, "scored_distinct": 12}
    eventually(lambda: counts(bureau, served.job) == want, lambda: counts(bureau, served.job))
    [total] = bureau.json("usage")["totals"]
    assert total == {"peer": "bank"} | {key: want[key] for key in want if "distinct" not in key}
    lines = list(csv.DictReader(io.StringIO(bureau.run("usage", "--csv").stdout)))
    assert lines == [{k: str(v) for k, v in day.items()} for day in bureau.json("usage")["days"]]
    assert "No peer has used" in bank.run("usage").stdout


def test_each_fit_counts_once_however_often_it_resumes(served):
    bank, bureau = served.bank, served.bureau
    folded = bank.train(loan_job(epochs=1, folds=2)).stdout.strip()
    assert counts(bureau, folded) == {"trained": 3 * 260, "trained_distinct": 260}
    job = bank.start_job(endless_job())
    bureau.await_state(job, "training")
    bureau.kill()
    served.cluster.start(bureau)
    bureau.await_state(job, "training")
    bank.run("cancel", job)
    assert counts(bureau, job) == {"trained": 260, "trained_distinct": 260}


def test_a_link_that_stays_open_is_counted_on_the_day_of_each_score(served):
    bureau = served.bureau
    served.score(IDS[:3])
    eventually(lambda: counts(bureau, served.job).get("scored") == 3)
    sql(bureau, "UPDATE usage SET day = '2021-01-31'")
    served.score(IDS[:2])
    eventually(lambda: len(bureau.json("usage")["days"]) == 2)
    then, now = bureau.json("usage")["days"]
    assert (then["scored"], then["scored_distinct"], now["scored"]) == (3, 3, 2)
    assert bureau.json("usage", "--month=2021-01")["days"] == [then]
    assert bureau.json("usage", "--month=2021-02")["days"] == []
    for month in ("2021-13", ""):
        assert "such as 2031-01" in bureau.run("usage", "--month", month, code=2).stderr
    assert "either" in bureau.run("--json", "usage", "--csv", code=2).stderr
    # Only the people who were trained on are kept for long.
    old = "SELECT use FROM usage JOIN usage_people ON usage = usage.number WHERE day < '2022'"
    assert sql(bureau, old) == [("train",)]
