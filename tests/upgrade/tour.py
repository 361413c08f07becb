"""Runs every command of the release with --json, on parties that are in every state."""

import json

from tests.support.cluster import ROOT, cleave, eventually, write_job
from tests.support.loans import endless_job, linear, loan_job
from tests.upgrade import jobs
from tests.upgrade.federation import tables


class Tour:
    def __init__(self, cluster):
        self.cluster, self.folder = cluster, cluster.folder
        self.tables = tables(self.folder)
        # The command and what it printed, in order.
        self.outputs = []

    def call(self, party, command, *args, code=0):
        where = ["-C", party.folder] if party else []
        options = {"code": code, "programs": self.cluster.programs, "cwd": self.folder}
        printed = cleave(*where, "--json", command, *args, **options).stdout
        self.outputs.append((command, json.loads(printed) if printed else None))
        return self.outputs[-1][1]

    def job_file(self, job):
        return write_job(self.folder, job)

    def run(self):
        self.rehearse()
        bank, bureau = self.set_up()
        self.use(bank, bureau, self.train(bank, bureau))
        self.interrupt(bank, bureau)
        self.take_down(bank, bureau)
        return self.outputs

    def rehearse(self):
        job = self.job_file(loan_job())
        data = [f"--data={party}={self.tables[party]}" for party in ("bank", "bureau")]
        self.call(None, "demo", "--out", "demo")
        self.call(None, "simulate", job, *data, "--out", "rehearsal")
        self.call(None, "check", job)
        self.call(None, "check", job, *data)
        self.call(None, "graph", job, "-o", "job.dot")
        self.call(None, "import", ROOT / "tests" / "support" / "fate_conf.json")
        self.call(None, "reference")
        cleave("completion", "bash", programs=self.cluster.programs)

    def set_up(self):
        self.call(None, "init", "bank", "--name", "bank")
        bank = self.cluster.adopt(self.folder / "bank")
        bureau = self.cluster.partner("bureau", relayed=True)
        self.call(bank, "certificate")
        self.cluster.start(bank, bureau)
        self.call(bank, "trust", bureau.card)
        self.call(bureau, "trust", bank.card)
        self.call(bank, "dataset", "add", "loans", self.tables["bank"])
        self.call(bureau, "dataset", "add", "histories", self.tables["bureau"])
        self.call(bureau, "dataset", "show", "histories")
        self.call(bureau, "weights", "add", "earlier", "rehearsal/weights/bureau.safetensors")
        terms = ["--columns", "Debt,Job", "--uses", "train", "--expires", "2999-01-01"]
        terms += ["--min-overlap", 5, "--max-cut", 9, "--max-parameters", 999, "--max-rate", 9]
        terms += ["--bottom", write_job(self.folder, [linear(2)], "bottom.json")]
        terms += ["--optimizer", write_job(self.folder, {"optimizer": "SGD"}, "optimizer.json")]
        terms += ["--weights", "earlier", "--approval", "--allow-exposure"]
        self.call(bureau, "grant", "bank", "histories", *terms)
        self.call(bureau, "grants")
        self.call(bank, "grants", "bureau")
        self.call(bureau, "grant", "bank", "histories")
        self.call(bank, "dataset", "mock", "bureau", "histories", "--ids", "loans", "-o", "m.csv")
        self.call(bank, "health")
        self.call(bank, "doctor")
        return bank, bureau

    def train(self, bank, bureau):
        job = loan_job(epochs=2, batch_size=128, folds=2, compare=True, party_dropout=0.2)
        job["train"]["early_stopping"] = True
        file = self.job_file(jobs.protected(job, {"label_epsilon": 3}, {"cut_noise": 0.1}))
        self.call(bank, "check", file)
        self.call(bank, "align", file)
        job_id = self.call(bank, "train", file)["job"]
        self.call(bank, "status", job_id)
        self.call(bureau, "status", job_id)

        later = loan_job(epochs=1, batch_size=128)
        later["parties"][0]["validation_dataset"] = "later"
        bank.run("dataset", "add", "later", self.tables["bank"])
        self.call(bank, "train", self.job_file(later), "--from", job_id)

        regression = loan_job(epochs=1) | {"task": "regression"}
        regression["parties"][0] = {"name": "bank", "dataset": "loans", "label": "Age"}
        regression_id = self.call(bank, "train", self.job_file(regression))["job"]
        self.call(bank, "evaluate", regression_id)
        self.call(bank, "score", regression_id, "00050", "--timeout", 100)

        # A job that mostly waits on the network gets advice.
        bureau.relay.delay = 0.05
        self.call(bank, "train", self.job_file(loan_job(epochs=3)))
        bureau.relay.delay = 0
        return job_id

    def use(self, bank, bureau, job_id):
        self.call(bank, "wait", job_id)
        self.call(bank, "predict", job_id, "-o", "scores.csv")
        self.call(bank, "evaluate", job_id)
        self.call(bank, "report", job_id, "-o", "report.html")
        self.call(bank, "export", job_id, "-o", "bank.safetensors")
        self.call(bank, "deploy", job_id, "--as", "credit", "--dataset", "bureau=histories")
        self.call(bank, "deploy", job_id, "--as", "credit", "--threshold", 0.3)
        self.call(bank, "deploy")
        self.call(bank, "score", "credit", "00050", "00001", "none", "--partial", "--timeout", 100)
        self.call(bank, "deploy", "--back", "--as", "credit")
        self.call(bank, "deploy", "--remove", "--as", "credit")
        self.call(bank, "application", "website", "--out", "keys")
        self.call(bank, "application")
        self.call(bank, "application", "website", "--remove")
        self.call(bureau, "delete", job_id)
        self.call(bureau, "status", job_id)

    def interrupt(self, bank, bureau):
        def propose():
            job_id = self.call(bank, "train", self.job_file(endless_job()), "--detach")["job"]
            bureau.await_state(job_id, "waiting")
            return job_id

        bank.stop()
        bank.configure(checkpoint="0s", retry="0s")
        self.cluster.start(bank)
        bureau.run("grant", "bank", "histories", "--approval")
        job_id = propose()
        self.call(bureau, "status", job_id)
        self.call(bureau, "check", job_id)
        self.call(bureau, "reject", job_id, "--reason", "Too long")
        self.call(bank, "wait", job_id, code=1)

        job_id = propose()
        self.call(bureau, "approve", job_id)
        eventually(lambda: bank.json("status", job_id)["epochs"])
        bureau.relay.cut()
        bank.await_state(job_id, "paused")
        self.call(bank, "status", job_id)
        self.call(bank, "resume", job_id, "--detach")
        self.call(bank, "cancel", job_id)
        bank.await_state(job_id, "cancelled")

    def take_down(self, bank, bureau):
        self.call(bank, "jobs")
        self.call(bureau, "audit")
        self.call(bureau, "revoke", "bank", "histories")
        self.call(bureau, "untrust", "bank")
        self.call(bank, "doctor", code=1)
