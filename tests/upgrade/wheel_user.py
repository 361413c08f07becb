"""A program that uses all of the Python package, and prints what it got as JSON.

Arguments: the leader's folder, the CLI, a job, a job that never ends, and the scoring address.
"""

import hashlib
import json
import sys
from pathlib import Path

import pandas as pd

import cleave


def rows(frame):
    """Without `reason`, which is prose."""
    return frame.drop(columns="reason", errors="ignore").to_csv()


def failure(call):
    try:
        call()
    except cleave.CleaveError as error:
        return error.code
    return None


def main(folder, program, job_file, endless_file, address):
    found = {"package": cleave.__file__}
    with cleave.Party(folder) as owner:
        job = owner.train(job_file, request_id="first").wait(quiet=True)
        found["repeated"] = owner.train(job_file, request_id="first").id == job.id
        found["metrics"] = job.metrics()
        found["epochs"] = rows(job.epochs().drop(columns="seconds"))
        found["export"] = hashlib.sha256(job.export()).hexdigest()
        found["module"] = {name: x.tolist() for name, x in job.module().state_dict().items()}
        found["predictions"] = rows(job.predict(threshold=0.3))

        later = owner.train(job_file, from_job=job.id).wait(quiet=True)
        for model in (job, later):
            owner.deploy(model.id, "credit")
        found["by id"] = rows(owner.score("credit", ["00001", "00050"], timeout=100))
        owner.roll_back("credit")
        applicants = pd.DataFrame({"id": ["00050", "00051"], "Age": [30, None]})
        found["by features"] = rows(owner.score("credit", applicants, timeout=100))
        with cleave.Application(address, Path(folder).with_name("keys")) as website:
            found["application"] = rows(website.score("credit", "00050", timeout=100))

        endless = owner.train(endless_file)
        endless.cancel()
        found["failures"] = [
            failure(lambda: endless.wait(quiet=True)),
            failure(job.resume),
            failure(owner.job("none").status),
            failure(lambda: owner.train({"task": "none"})),
        ]
        found["states"] = [listed.status().state for listed in owner.jobs()]

    people = pd.DataFrame({"id": range(50), "x": range(50), "y": [0, 1] * 25})
    alone = {"name": "bank", "dataset": "d", "label": "y", "bottom": [{"layer": "Tanh"}]}
    rehearsed = {"task": "binary", "parties": [alone], "top": []}
    simulation = cleave.simulate(rehearsed, {"bank": people}, quiet=True, program=program)
    found["simulation"] = rows(simulation.predictions)
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
