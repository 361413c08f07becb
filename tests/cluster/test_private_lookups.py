"""Live scores that hide from partners who is asked about."""

from collections import Counter

import pandas as pd
import pytest

from cleave import Party
from tests.support.cluster import eventually, read_csv
from tests.support.database import sql
from tests.support.id_tables import tapped_pair
from tests.support.loans import linear, loan_job, write_csv
from tests.support.people import automatic_job, people, write_people
from tests.support.served import IDS, Served

GRANT = ("grant", "bank", "histories")


class Private(Served):
    def deploy(self, *terms, lookups=100_000):
        self.bureau.run(*GRANT, f"--private-lookups={lookups}", *terms)
        return self.bank.json("deploy", self.job, "--as", "hidden", "--private")

    def hidden(self, ids, **options):
        return self.owner.score("hidden", ids, **options)

    def keys(self):
        return sql(self.bureau, "SELECT id FROM lookup_keys")

    def fetches(self):
        return sum(entry["action"] == "private_table" for entry in self.bureau.json("audit"))


@pytest.fixture
def served(cluster):
    made = Private(cluster)
    with made.owner:
        yield made


def test_scores_equal_predicts_and_survive_restarts_without_a_new_table(served):
    assert served.deploy()["private"]
    served.assert_right(served.hidden(IDS * 5))
    absent = served.hidden(["00001", IDS[0]], partial=True)
    assert list(absent["status"]) == ["partial", "ok"]
    assert absent["score"][0] == served.score("00001", partial=True)["score"][0]
    assert served.hidden("00001")["status"][0] == "unmatched"

    for party in (served.bank, served.bureau):
        party.kill()
    served.cluster.start(served.bank, served.bureau)
    served.assert_right(served.hidden(IDS))
    assert served.fetches() == 1
    told = served.bank.run("deploy", served.job, "--as", "hidden").stderr
    assert "was private. Its partners now see" in told
    assert served.bank.json("deploy", "--back", "--as", "hidden")["private"]


def test_a_damaged_table_or_key_is_replaced_and_never_gives_unmatched(served):
    served.deploy()
    [file] = (served.bank.folder / "private").glob("*/*")
    for damage in (
        lambda: file.write_bytes(file.read_bytes()[:-8] + bytes(8)),
        lambda: sql(served.bureau, "UPDATE lookup_keys SET key = randomblob(32)"),
    ):
        served.bank.stop()
        before = served.fetches()
        damage()
        served.cluster.start(served.bank)
        served.assert_right(served.hidden(IDS))
        assert served.fetches() == before + 1


def test_no_frame_links_two_requests_for_one_id(cluster):
    bank, bureau, tap = tapped_pair(cluster, range(300), range(100, 400))
    bureau.run(*GRANT, "--private-lookups=1000")
    cluster.start(bank, bureau)
    with Party(bank.folder) as owner:
        job = owner.train(automatic_job(train={"epochs": 1})).wait(quiet=True).id
        tap.frames.clear()
        owner.deploy(job, "hidden", private=True)
        # Held by both, by the leader alone, and with reasons.
        for person, reasons in [("person-150", 0), ("person-50", 0), ("person-150", 2)] * 5:
            owner.score("hidden", person, reasons=reasons)
    frames = list(tap.frames)
    assert b"person" not in b"".join(frame.SerializeToString() for frame in frames)
    kinds = {frame.WhichOneof("body") for frame in frames}
    table = {"encrypted_rows", "private_table", "records"}
    assert kinds == {"hello", "invitation", "cut_width", "private_lookup", "private_answer"} | table

    for kind in ("private_lookup", "private_answer"):
        messages = [message for message in tap.bodies(kind) if message.points]
        words = Counter(m.points[at : at + 8] for m in messages for at in range(0, 32, 8))
        assert len(messages) == 15
        assert (len(words), max(words.values())) == (60, 1)
        for message in messages:
            message.points = bytes(len(message.points))
        assert len({message.SerializeToString() for message in messages}) == 1


def test_the_quota_holds_through_a_crash_and_starts_again_the_next_day(served):
    served.deploy(lookups=200)
    assert set(served.hidden(IDS[:150])["status"]) == {"ok"}
    served.bureau.kill()
    served.cluster.start(served.bureau)
    served.bank.run("deploy", served.job, "--as", "hidden", "--private")
    rest = served.hidden(IDS)
    # The crash has cost the two that were reserved ahead.
    assert list(rest["status"]) == ["ok"] * 48 + ["unavailable"] * 212
    assert rest["reason"][48] == "bureau's grant allows no more private lookups today."
    served.assert_right(rest[:48])
    sql(served.bureau, "UPDATE released_lookups SET day = day - 1")
    assert (served.hidden(IDS)["status"] == "ok").sum() == 200


def test_a_new_table_gets_a_new_key_and_the_old_one_is_destroyed(served):
    served.deploy()
    [old] = served.keys()
    rows = [
        row | {"Debt": 9000} for row in read_csv(served.tables["bureau"]) if row["id"] != IDS[0]
    ]
    write_csv(served.folder / "new.csv", rows).replace(served.tables["bureau"])
    # Nobody is scoring meanwhile.
    eventually(lambda: len(keys := served.keys()) == 1 and keys != [old])
    assert served.hidden(IDS[0])["status"][0] == "unmatched"
    served.assert_right(served.hidden(IDS[1:]), served.batch_scores(served.job))


def test_a_key_that_was_put_by_gets_no_grace_when_it_is_used(served):
    served.deploy()
    served.bank.stop()
    rows = [row for row in read_csv(served.tables["bureau"]) if row["id"] != IDS[0]]
    write_csv(served.tables["bureau"], rows)
    sql(served.bureau, "UPDATE lookup_keys SET confirmed = confirmed - 3600 * 1000")
    served.cluster.start(served.bank)
    assert list(served.hidden(IDS[:2])["status"]) == ["unmatched", "ok"]


def test_deploy_waits_for_the_newest_table_within_each_partys_limit(served):
    served.deploy()
    rows = [row for row in read_csv(served.tables["bureau"]) if row["id"] != IDS[0]]
    write_csv(served.folder / "new.csv", rows).replace(served.tables["bureau"])
    served.deploy()
    assert served.hidden(IDS[0])["status"][0] == "unmatched"
    for party in (served.bureau, served.bank):
        party.configure(limits={"private_table_bytes": 10_000})
        party.reload()
        served.bureau.run(*GRANT)
        served.bureau.run(*GRANT, "--private-lookups=10")
        refusal = served.bank.run("deploy", served.job, "--as=other", "--private", code=1).stderr
        assert "limits.private_table_bytes" in refusal
        party.configure(limits={})
        party.reload()


def test_a_leader_that_keeps_its_old_table_loses_the_key_after_max_stale(cluster):
    bank, bureau, tap = tapped_pair(cluster, range(300), range(300))
    file = cluster.folder / "bureau-histories.csv"
    bureau.run("dataset", "add", "histories", file, "--replace", "--max-stale=1s")
    bureau.run(*GRANT, "--private-lookups=100000")
    cluster.start(bank, bureau)
    states = []

    def never_refetch(frame):
        if frame.HasField("private_answer"):
            states.append((frame.private_answer.key_state, len(frame.private_answer.points)))
            frame.private_answer.key_state = tap.messages.KEY_STATE_CURRENT

    with Party(bank.folder) as owner:
        owner.deploy(
            owner.train(automatic_job(train={"epochs": 1})).wait(quiet=True).id, "m", private=True
        )
        tap.edit = never_refetch
        write_csv(cluster.folder / "new.csv", read_csv(file)[1:]).replace(file)
        eventually(lambda: owner.score("m", "person-0")["status"][0] != "ok")
    assert states[-1] == (tap.messages.KEY_STATE_DESTROYED, 0)


@pytest.mark.parametrize("ending", [("revoke", "bank", "histories"), GRANT, ("untrust", "bank")])
def test_the_end_of_a_grant_destroys_its_keys_and_nothing_falls_back(served, ending):
    served.deploy()
    served.bureau.run(*ending)
    assert served.keys() == []
    eventually(lambda: served.hidden(IDS[0], timeout=2)["status"][0] == "unavailable")
    scoring = [entry for entry in served.bureau.json("audit") if entry["action"] == "score"]
    assert {entry["detail"].split(";")[0] for entry in scoring} == {"private"}

    served.bureau.run("trust", served.bank.card)
    served.deploy()
    served.assert_right(served.hidden(IDS))
    served.bank.run("deploy", "--remove", "--as", "hidden")
    for party in (served.bank, served.bureau):
        party.run("delete", served.job)
    assert served.keys() == list((served.bank.folder / "private").iterdir()) == []


def test_what_cannot_work_is_refused_at_deploy(served):
    def refusal(job, code):
        return served.bank.run("deploy", job, "--as", "hidden", "--private", code=code).stderr

    assert "grant bank histories --private-lookups=N --amend" in refusal(served.job, 1)
    served.bureau.run(*GRANT, "--private-lookups=10", "--max-people=1000")
    assert "--max-people=0 --amend" in refusal(served.job, 1)
    job = loan_job(epochs=0) | {
        "merge": {"kind": "interactive", "out_dim": 1, "encryption": "paillier"}
    }
    job["parties"][1]["bottom"] = [linear(1)]
    assert "has encryption: paillier" in refusal(served.bank.train(job).stdout.strip(), 2)

    events = [{"id": id, "at": "2020-01-31", "amount": int(id) % 7} for id in IDS]
    served.bureau.run(
        "dataset", "add", "events", write_csv(served.folder / "e.csv", events), "--events=at"
    )
    served.bureau.run("grant", "bank", "events", "--private-lookups=10")
    job = automatic_job(
        {"label": "Status", "positive": "bad", "as_of": "now"},
        {"dataset": "events"},
        train={"epochs": 1},
    )
    assert "a table of events" in refusal(served.bank.train(job).stdout.strip(), 2)
    assert served.bank.json("deploy") == []


def test_a_sealed_and_a_guarded_partner_give_predicts_scores_and_granted_reasons(cluster):
    table = people()
    bank, bureau = cluster.bank_and_bureau(write_people(cluster.folder, table), grant=False)
    shop = cluster.partner("shop")
    bank.run("trust", shop.card)
    shop.run("trust", bank.card)
    table[["id", "Late", "Noise"]][20:].to_csv(cluster.folder / "shop.csv", index=False)
    shop.run("dataset", "add", "visits", cluster.folder / "shop.csv")
    terms = ["--private-lookups=10000", "--reasons"]
    bureau.run(*GRANT, "--level=sealed", *terms)
    shop.run("grant", "bank", "visits", "--level=guarded", *terms)
    cluster.start(shop)
    job = automatic_job(train={"epochs": 3})
    job["parties"].append({"name": "shop", "dataset": "visits"})
    with Party(bank.folder) as owner:
        model = owner.train(job).wait(quiet=True)
        owner.deploy(model.id, "hidden", private=True)

        def assert_as_predicted():
            batch = model.predict(reasons=3)[:200]
            live = owner.score("hidden", batch["id"], reasons=3)
            pd.testing.assert_frame_equal(live[batch.columns], batch, atol=1e-5)
            return " ".join(live.filter(regex=r"reason_\d$").stack().dropna())

        assert "Debt" in assert_as_predicted()
        bureau.run(*GRANT, "--level=sealed", terms[0])
        assert "Debt" not in assert_as_predicted()
