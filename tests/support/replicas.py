"""A bank and a bureau, each with a primary and replicas, and a model that they serve."""

import contextlib
import http.client
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from cleave import Application, Party
from tests.support.cluster import PATIENCE, eventually
from tests.support.database import sql
from tests.support.loans import loan_job, loan_tables
from tests.support.served import IDS

ALIAS = "credit@production"
GRANT = ("grant", "bank", "histories")


def daemons(cluster, name, replicas, ports, max_lag="1h"):
    """A primary and its replicas, which are not running. Each has its own address for `ports`."""
    primary, address = cluster.init(name), cluster.reserve_address()
    primary.configure(replication={"listen": address, "max_lag": max_lag})
    made = [primary]
    for number in range(1, replicas + 1):
        replica = cluster.adopt(cluster.folder / f"{name}-{number}")
        replica.folder.mkdir(mode=0o700)
        (replica.folder / "party.yaml").write_text(f"name: {name}\n")
        replica.configure(replication={"primary": address, "name": replica.folder.name})
        made.append(replica)
    for daemon in made:
        daemon.ports = {port: cluster.reserve_address() for port in ports}
        daemon.configure(**daemon.ports)
    if "listen" in ports:
        primary.configure(advertise=[daemon.ports["listen"] for daemon in made])
    return made


def start_parties(cluster, *parties):
    cluster.start(*(party[0] for party in parties))
    for primary, *replicas in parties:
        for replica in replicas:
            shutil.copy(primary.folder / "replication.key", replica.folder)
    cluster.start(*(replica for party in parties for replica in party[1:]))


def over_http(daemon, path, body=None, token=""):
    """The status and the JSON."""
    connection = http.client.HTTPConnection(daemon.ports["http"], timeout=PATIENCE)
    with contextlib.closing(connection):
        headers = {"Authorization": f"Bearer {token}"}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, json.load(response)


def await_ready(daemon):
    if "http" in daemon.ports:
        eventually(lambda: over_http(daemon, "/readyz")[0] == 200, daemon.log.read_text)
    else:
        eventually(lambda: daemon.run("health", "--warm", code=None).returncode == 0)


def row_of(daemon, person=IDS[0], model=ALIAS):
    """Nothing if the request failed as a whole."""
    printed = daemon.run("--json", "score", model, person, code=None).stdout
    return json.loads(printed)["rows"][0] if printed else {}


def await_status(daemon, status, person=IDS[0]):
    return eventually(
        lambda: (row := row_of(daemon, person)).get("status") == status and row,
        lambda: f"{row_of(daemon, person)}\n{daemon.log.read_text()}",
    )


class Replicated:
    def __init__(self, cluster, replicas=(2, 2), outbound=False, max_lag="1h"):
        self.cluster = cluster
        self.tables = loan_tables(cluster.folder)
        bank_ports = ["scoring", "http", *["listen"] * outbound]
        self.banks = daemons(cluster, "bank", replicas[0], bank_ports, max_lag)
        self.bureaus = daemons(cluster, "bureau", replicas[1], ["listen"] * (not outbound), max_lag)
        self.bank, self.bureau = self.banks[0], self.bureaus[0]
        start_parties(cluster, self.banks, self.bureaus)
        self.bank.run("trust", self.bureau.card)
        self.bureau.run("trust", self.bank.card)
        self.bank.run("dataset", "add", "loans", self.tables["bank"])
        self.bureau.run("dataset", "add", "histories", self.tables["bureau"])
        self.bureau.run(*GRANT)
        self.keys = cluster.folder / "keys"
        self.bank.run("application", "website", "--out", self.keys)
        self.batches = {}
        self.job = self.train(loan_job())

    def grant(self, *terms):
        """Returns once the bureau's replicas have the new grant."""
        self.bureau.run(*GRANT, *terms)
        stored = sql(self.bureau, "SELECT * FROM grants")
        for replica in self.bureaus[1:]:
            eventually(lambda own=replica: sql(own, "SELECT * FROM grants") == stored)

    def train(self, job):
        """Returns once the bureau's replicas have the model."""
        with Party(self.bank.folder) as owner:
            model = owner.train(job).wait(quiet=True)
            self.batches[model.id] = model.predict().set_index("id")["score"]
        for replica in self.bureaus[1:]:
            replica.await_state(model.id, "done")
        return model.id

    def deploy(self, *options):
        self.bank.run("deploy", self.job, "--as", ALIAS, *options)
        for daemon in self.banks:
            await_status(daemon, "ok")

    def assert_right(self, frame):
        assert set(frame["status"]) == {"ok"}, list(frame["reason"])
        want = self.batches[frame.attrs["job"]][frame["id"]]
        assert list(frame["score"]) == pytest.approx(list(want), abs=1e-6)

    @contextlib.contextmanager
    def load(self, retries_rows=False):
        """Keeps a caller at each of the bank's daemons busy, and checks every score. A caller whose
        daemon fails tries the next one, once. It yields a function that waits for more answers."""
        stop = threading.Event()
        addresses = [daemon.ports["scoring"] for daemon in self.banks]
        answers = [0] * len(addresses)

        def call(caller):
            people = pd.Series(IDS).sample(8, random_state=caller).tolist()
            while not stop.is_set():
                # A new one starts at its own daemon again.
                with Application(addresses[caller:] + addresses[:caller], self.keys) as website:
                    for _ in range(10):
                        frame = website.score(ALIAS, people, timeout=PATIENCE)
                        if retries_rows and set(frame["status"]) == {"unavailable"}:
                            frame = website.score(ALIAS, people, timeout=PATIENCE)
                        self.assert_right(frame)
                        answers[caller] += 1

        def await_answers():
            before = list(answers)
            for caller, future in enumerate(callers):
                eventually(lambda c=caller, f=future: answers[c] > before[c] + 12 or f.done())
                if future.done():
                    future.result()

        with ThreadPoolExecutor(len(addresses)) as pool:
            callers = [pool.submit(call, caller) for caller in range(len(addresses))]
            try:
                await_answers()
                yield await_answers
            finally:
                stop.set()
            for future in callers:
                future.result()

    def strike_each(self, victims, await_answers, how):
        """Ends each daemon in turn with `how`, and starts it again."""
        for victim in victims:
            getattr(victim, how)()
            await_answers()
            self.cluster.start(victim)
            await_ready(victim)
