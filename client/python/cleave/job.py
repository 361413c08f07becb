"""A job, as one party's daemon knows it."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import grpc
import pandas as pd

from cleave.cells import Time, time_text
from cleave.connection import CleaveError, Connection
from cleave.datasets import Datasets, lent_dataset, split_datasets
from cleave.exports import export_metadata
from cleave.predictions import predictions_frame, warn_of_drift
from cleave.program import Commands, party_options
from cleave.report import Report
from cleave.status import Status
from cleave.v1 import admin_pb2, job_pb2

if TYPE_CHECKING:
    from torch import nn

# How long `follow` waits for its daemon to start again.
RESTART_SECONDS = 600


class Job:
    def __init__(self, connection: Connection, commands: Commands, id: str) -> None:
        self._connection = connection
        self._commands = commands
        self.id = id

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def _get(self) -> admin_pb2.GetJobResponse:
        request = admin_pb2.GetJobRequest(job_id=self.id)
        return self._connection.call("GetJob", request, admin_pb2.GetJobResponse)

    def status(self) -> Status:
        """Has the keys of `cleave status --json`, and the attributes of the `Job` message."""
        return Status(self._get().job, self._commands)

    def report(self) -> Report:
        """This party's report. A notebook shows it inline."""
        with tempfile.TemporaryDirectory(prefix="cleave-") as folder:
            file = Path(folder, "report.html")
            self._commands.run("report", f"--out={file}", "--", self.id, quiet=True)
            return Report(file)

    def warnings(self) -> list[str]:
        """What a validator would object to in the finished model, such as bad calibration."""
        return list(self._get().warnings)

    def explain(self) -> pd.DataFrame:
        """The importance of each party, which has no `column`, then of each own column."""
        job = self._get().job
        if not job.HasField("importances"):
            raise CleaveError("FAILED_PRECONDITION", f"{self.id} has no explained model.")
        entries = [*job.importances.parties, *job.importances.columns]
        return pd.DataFrame(
            [(entry.party, entry.column or None, entry.importance) for entry in entries],
            columns=["party", "column", "importance"],
        )

    def follow(self) -> Iterator[job_pb2.Job]:
        """Yields the job a few times a second, with only new epochs, until it ends or pauses."""
        request = admin_pb2.WatchJobRequest(job_id=self.id)
        seen = None
        while True:
            try:
                for change in self._connection.stream(
                    "WatchJob", request, admin_pb2.WatchJobResponse
                ):
                    job = change.job
                    del job.epochs[: sum(epoch.epoch <= (seen or 0) for epoch in job.epochs)]
                    seen = job.epochs[-1].epoch if job.epochs else seen or 0
                    yield job
                return
            except CleaveError as error:
                if error.code != "UNAVAILABLE" or seen is None:
                    raise
                self._connection.await_daemon(RESTART_SECONDS)

    def wait(self, *, quiet: bool = False) -> Self:
        """Prints each epoch and note to stderr. Raises CleaveError unless the job succeeds."""
        said: set[str] = set()
        for job in self.follow():
            lines = [*job.cautions, *job.notes, job.timing.advice, job.hold.reason]
            lines += map(epoch_line, job.epochs)
            for line in [] if quiet else lines:
                if line and line not in said:
                    print(line, file=sys.stderr)
                    said.add(line)
        if job.state == job_pb2.JOB_STATE_PAUSED:
            raise CleaveError("ABORTED", f"{self.id} is paused: {job.hold.reason}")
        if job.HasField("failure"):
            [code] = [code for code in grpc.StatusCode if code.value[0] == job.failure.code]
            raise CleaveError(code.name, job.failure.message)
        for warning in [] if quiet else self.warnings():
            print("Warning:", warning, file=sys.stderr)
        return self

    def metrics(self) -> dict[str, float]:
        """The finished model's validation metrics. Only the leader knows them."""
        return {metric.name: metric.value for metric in self._get().job.validation}

    def epochs(self) -> pd.DataFrame:
        """A row for each epoch so far, with its seconds, training loss and validation metrics."""
        return pd.DataFrame(
            {"epoch": epoch.epoch, "seconds": epoch.seconds}
            | ({"train_loss": epoch.train_loss} if epoch.HasField("train_loss") else {})
            | {metric.name: metric.value for metric in epoch.validation}
            for epoch in self._get().job.epochs
        )

    def cancel(self) -> None:
        request = admin_pb2.CancelJobRequest(job_id=self.id)
        self._connection.call("CancelJob", request, admin_pb2.CancelJobResponse)

    def resume(self) -> None:
        request = admin_pb2.ResumeJobRequest(job_id=self.id)
        self._connection.call("ResumeJob", request, admin_pb2.ResumeJobResponse)

    def predict(
        self,
        datasets: Datasets = None,
        threshold: float | None = None,
        *,
        id: str | Sequence[str] | None = None,
        reasons: int = 0,
        as_of: Time = "",
        strict: bool = False,
    ) -> pd.DataFrame:
        """Scores the leader's whole table, a DataFrame in its place, or `datasets` by party name.

        A DataFrame is aligned privately, as any table is, and its index carries over to the result.
        `id` names its column or index of ids, if that is not named as in the leader's table.

        `reasons`, `as_of` and `strict` are as in `cleave predict`. The result's `attrs` name the
        parties whose data has `drifted`, and each of those also gets a warning on stderr.
        """
        request = admin_pb2.PredictRequest(
            job_id=self.id,
            threshold=threshold,
            reasons=reasons,
            as_of=time_text(as_of),
            strict=strict,
        )
        with self._named(datasets, id) as (names, index):
            request.datasets.update(names)
            pieces = list(self._connection.stream("Predict", request, admin_pb2.PredictResponse))
        frame = predictions_frame(
            [row for piece in pieces for row in piece.rows], pieces[0].score_names, reasons
        )
        if index is not None:
            # An index named "id" beside the column "id" would make that name ambiguous to pandas.
            frame.index = index.set_names([None if own in frame else own for own in index.names])
        frame.attrs = {
            "job": self.id,
            "notes": list(pieces[0].notes),
            "drifted": warn_of_drift(pieces[0].data_drift),
        }
        return frame

    def evaluate(
        self,
        datasets: Datasets = None,
        threshold: float | None = None,
        *,
        id: str | Sequence[str] | None = None,
        strict: bool = False,
    ) -> dict[str, Any]:
        """Judges the model on a labelled table, given as to `predict`. As `cleave evaluate`."""
        options = [] if threshold is None else [f"--threshold={threshold}"]
        options += ["--strict"] if strict else []
        with self._named(datasets, id) as (names, _):
            options += party_options("dataset", names)
            return dict(self._commands.run("evaluate", *options, "--", self.id))

    def drift(
        self, datasets: Datasets = None, *, id: str | Sequence[str] | None = None
    ) -> dict[str, Any]:
        """How a table, given as to `predict`, has moved since training. As `cleave drift`."""
        with self._named(datasets, id) as (names, _):
            options = party_options("dataset", names)
            return dict(self._commands.run("drift", *options, "--", self.id))

    @contextlib.contextmanager
    def _named(
        self, datasets: Datasets, id: str | Sequence[str] | None
    ) -> Iterator[tuple[dict[str, str], "pd.Index[Any] | None"]]:
        """Yields each dataset's name by party, and any index that suits the predictions."""
        names, frames = split_datasets(datasets)
        if not frames:
            yield names, None
            return
        facts = export_metadata(self.export(), "facts")
        leader = facts["parties"][facts["leader"]] if "parties" in facts else None
        if leader is None or frames.keys() not in ({""}, {leader["name"]}):
            raise CleaveError(
                "INVALID_ARGUMENT",
                "Only the leader can give a DataFrame, and only for its own table. "
                "For a partner's table, give the name of its dataset.",
            )
        [frame] = frames.values()
        with lent_dataset(self._commands, frame, leader["dataset"], id) as lent:
            yield names | {leader["name"]: lent.name}, None if lent.events else frame.index

    def export(self) -> bytes:
        """This party's part, as a safetensors file."""
        request = admin_pb2.ExportPartRequest(job_id=self.id)
        pieces = self._connection.stream("ExportPart", request, admin_pb2.ExportPartResponse)
        return b"".join(piece.data for piece in pieces)

    def module(self) -> "nn.ModuleDict":
        """This party's part in PyTorch, as `load_part` gives it."""
        from cleave.parts import load_part

        return load_part(self.export())


def epoch_line(epoch: job_pb2.Epoch) -> str:
    figures = [f"loss {epoch.train_loss:.4f}"] if epoch.HasField("train_loss") else []
    figures += [f"validation {metric.name} {metric.value:.4f}" for metric in epoch.validation[:2]]
    return f"Epoch {epoch.epoch}: {', '.join([*figures, f'{epoch.seconds:.2f} s'])}"
