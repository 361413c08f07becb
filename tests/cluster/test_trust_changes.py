"""An owner's changes of trust reach conversations that are already open."""

import datetime

import pytest

from tests.support.cluster import eventually
from tests.support.keys import own_identity
from tests.support.loans import endless_job, loan_job, loan_tables


class Busy:
    """A bank and a bureau with a job that is training, and a model that is loaded for scoring."""

    def __init__(self, bank, bureau):
        self.bank, self.bureau = bank, bureau
        self.model = bank.train(loan_job(epochs=1)).stdout.strip()
        assert self.scores()
        self.job = bank.start_job(endless_job())
        bank.await_checkpoint(self.job)

    def scores(self):
        [row] = self.bank.json("score", self.model, "00100", "--timeout=1")["rows"]
        return row["status"] == "ok"

    def await_stopped(self, noticed_by, reason):
        for party in (self.bank, self.bureau):
            eventually(lambda party=party: party.json("status", self.job)["state"] != "training")
            assert party.json("status", self.job)["state"] in ("waiting", "paused")
            assert list((party.folder / "checkpoints").iterdir())
        assert reason in noticed_by.log.read_text()
        eventually(lambda: not self.scores())

    def await_running(self):
        self.bank.run("resume", self.job, "--detach")
        self.bureau.await_state(self.job, "training")
        assert "Resumed from step" in self.bank.run("status", self.job).stdout
        eventually(self.scores)


@pytest.fixture
def pair(cluster):
    return cluster.bank_and_bureau(loan_tables(cluster.folder))


@pytest.mark.parametrize(
    ("who", "reason"), [(0, "has changed the certificate"), (1, "now pins another certificate")]
)
def test_a_replaced_key_stops_training_and_scoring(cluster, pair, who, reason):
    party, other = pair[who], pair[1 - who]
    successor = cluster.init(other.folder.name, other.address, folder="successor")
    busy = Busy(*pair)
    party.run("trust", successor.card, "--replace")
    busy.await_stopped(party, reason)
    party.run("trust", other.card, "--replace")
    busy.await_running()


def test_untrust_at_the_leader_pauses_training_and_stops_scoring(pair):
    bank, bureau = pair
    busy = Busy(*pair)
    bank.run("untrust", "bureau")
    busy.await_stopped(bank, "bank no longer trusts bureau")
    assert "cleave -C DIR trust CARD" in bank.run("wait", busy.job, code=1).stderr
    bank.run("trust", bureau.card)
    busy.await_running()


def test_training_and_scoring_move_to_a_new_proxy(pair, proxy):
    bank, bureau = pair
    busy = Busy(*pair)
    bank.run("trust", bureau.card, "--proxy", proxy.address)
    eventually(lambda: busy.scores() and len(proxy.asked) == 2)
    eventually(lambda: "Resumed from step" in bank.run("status", busy.job).stdout)


def test_an_expired_certificate_stops_training_and_scoring_until_it_is_renewed(cluster, pair):
    bank, bureau = pair

    def renew(*options):
        bank.run("certificate", *options)
        bank.reload()
        bureau.run("trust", bank.card, "--replace")

    end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=12)
    renew(*own_identity(cluster.folder, "P-256", "-not_after", f"{end:%Y%m%d%H%M%S}Z"))
    busy = Busy(*pair)
    busy.await_stopped(bank, "bank's certificate has expired")
    renew()
    busy.await_running()


def test_masks_stop_when_a_partner_replaces_another_partners_key(cluster, pair):
    bank, bureau = pair
    shop = cluster.partner("shop")
    cluster.start(shop)
    for party, other in [(bank, shop), (shop, bank), (bureau, shop), (shop, bureau)]:
        party.run("trust", other.card)
    shop.run("dataset", "add", "histories", cluster.folder / "bureau.csv")
    shop.run("grant", "bank", "histories")
    job = endless_job() | {"merge": {"kind": "sum", "encryption": "masks"}}
    job["parties"].append(job["parties"][1] | {"name": "shop"})
    job_id = bank.start_job(job)
    bank.await_checkpoint(job_id)
    bureau.run("trust", cluster.init("shop", folder="successor").card, "--replace")
    assert "exchange cards again" in bank.run("wait", job_id, code=1).stderr
    assert bank.json("status", job_id)["state"] == "paused"
