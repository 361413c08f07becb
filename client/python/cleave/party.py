"""The client with which an owner controls its party's daemon."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cleave.connection import CleaveError, Connection, StrPath
from cleave.job import Job
from cleave.job_file import JobSource, job_file, job_file_name
from cleave.predictions import warn_of_drift
from cleave.program import Commands
from cleave.scoring import Scorer, model_name
from cleave.v1 import admin_pb2


class Party(Scorer):
    """The party in `folder`, whose daemon is running."""

    def __init__(self, folder: StrPath, *, program: StrPath | None = None) -> None:
        """`program` is the `cleave` to run. By default it is beside the daemon, or on the PATH."""
        self._connection = Connection.to_folder(Path(folder))
        self._commands = Commands(Path(folder), program)

    def close(self) -> None:
        self._connection.channel.close()

    def _score(self, request: admin_pb2.ScoreRequest, timeout: float) -> admin_pb2.ScoreResponse:
        return self._connection.call("Score", request, admin_pb2.ScoreResponse, timeout)

    def grants(self, peer: str) -> list[dict[str, Any]]:
        """The datasets that `peer` has granted to this party, with their levels and columns."""
        return list(self._commands.run("grants", "--", peer))

    def count_overlap(self, job: JobSource) -> pd.DataFrame:
        """A row for each partner: its `ids`, this party's `own_ids`, and how many are `shared`.

        Nobody learns which they are. The job needs only its parties' names and datasets.
        """
        request = admin_pb2.CountOverlapRequest(job=job_file(job), file_name=job_file_name(job))
        *_, last = self._connection.stream("CountOverlap", request, admin_pb2.CountOverlapResponse)
        return pd.DataFrame(
            [(own.party, own.ids, last.own_ids, own.shared) for own in last.overlaps],
            columns=["party", "ids", "own_ids", "shared"],
        )

    def check(self, job: JobSource) -> dict[str, Any]:
        """Checks a job against the real tables and grants, without training. As `cleave check`."""
        with tempfile.TemporaryDirectory(prefix="cleave-") as folder:
            file = Path(folder, "job")
            file.write_bytes(job_file(job))
            try:
                return dict(self._commands.run("check", str(file)))
            except CleaveError as error:
                message = str(error).replace(str(file), job_file_name(job))
                raise CleaveError(error.code, message) from None

    def train(self, job: JobSource, *, from_job: str = "", request_id: str = "") -> Job:
        """Starts a job, given as a dict or a file's path, and returns at once."""
        request = admin_pb2.TrainRequest(
            job=job_file(job),
            file_name=job_file_name(job),
            from_job_id=from_job,
            request_id=request_id,
        )
        return self.job(self._connection.call("Train", request, admin_pb2.TrainResponse).job_id)

    def job(self, id: str) -> Job:
        return Job(self._connection, self._commands, id)

    def jobs(self) -> list[Job]:
        """Oldest first."""
        request = admin_pb2.ListJobsRequest(page_size=200)
        jobs: list[Job] = []
        while True:
            page = self._connection.call("ListJobs", request, admin_pb2.ListJobsResponse)
            jobs += [self.job(job.id) for job in page.jobs]
            if not page.next_page_token:
                return jobs
            request.page_token = page.next_page_token

    def deploy(
        self,
        job: str,
        alias: str,
        datasets: Mapping[str, str] | None = None,
        threshold: float | None = None,
        private: bool = False,
        *,
        strict: bool = False,
    ) -> None:
        """As `cleave deploy`. It prints any warning about the model or about drift to stderr."""
        use = admin_pb2.Deployment(
            alias=alias,
            job_id=model_name(job),
            datasets=datasets,
            threshold=threshold,
            private_lookups=private,
        )
        self._deploy(admin_pb2.DeployRequest(deploy=use, strict=strict))

    def roll_back(self, alias: str, *, strict: bool = False) -> None:
        """As `cleave deploy --back`."""
        self._deploy(admin_pb2.DeployRequest(back=alias, strict=strict))

    def remove_alias(self, alias: str) -> None:
        """As `cleave deploy --remove`."""
        self._deploy(admin_pb2.DeployRequest(remove=alias))

    def aliases(self) -> list[dict[str, Any]]:
        """Each `alias`, with its `job`, its `datasets` and whether it is `private`."""
        return list(self._commands.run("deploy"))

    def live_drift(self, model: str) -> dict[str, Any]:
        """How a job's or an alias's latest live requests have moved. As `cleave drift --live`."""
        return dict(self._commands.run("drift", "--live", "--", model_name(model)))

    def _deploy(self, request: admin_pb2.DeployRequest) -> None:
        response = self._connection.call("Deploy", request, admin_pb2.DeployResponse)
        for warning in response.warnings:
            print("Warning:", warning, file=sys.stderr)
        warn_of_drift(response.data_drift)
