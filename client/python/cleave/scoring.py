"""Live scoring, by a party's owner or by an application."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import Self

import grpc
import pandas as pd

from cleave.cells import Time, time_text
from cleave.connection import OPTIONS, CleaveError, Connection, StrPath
from cleave.people import People, add_people
from cleave.predictions import predictions_frame
from cleave.v1 import admin_pb2, job_pb2

# A firewall may drop a connection without telling either side. These notice that, idle or not.
KEEPALIVE = [
    ("grpc.keepalive_time_ms", 5000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
]

# The failures that say nothing about a request, so that another replica may well answer it.
OUTAGES = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED"}


def model_name(model: object) -> str:
    """Protobuf's own error for a `Job` in place of its id would not say which argument is wrong."""
    if not isinstance(model, str):
        raise TypeError(f"Expected a job's id or an alias, but found {model!r}. A Job has `.id`.")
    return model


class Scorer(ABC):
    """What a party's owner and an application can both do."""

    @abstractmethod
    def _score(
        self, request: admin_pb2.ScoreRequest, timeout: float
    ) -> admin_pb2.ScoreResponse: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def score(
        self,
        model: str,
        people: People,
        *,
        id: str | Sequence[str] = "id",
        partial: bool = False,
        timeout: float = 10,
        reasons: int = 0,
        as_of: Time = "",
    ) -> pd.DataFrame:
        """Scores ids, or dicts or a DataFrame that have ids and the leader's own features.

        `model` is a job's id or an alias. Partners see the ids, unless the alias is private.
        `id` names the key, column or index that holds the ids, or several for a composite id.
        `reasons` and `as_of` are as in `cleave score`.

        The result has a row for each person, in order and numbered from 0. Beside predict's
        columns, `parties` and `reason` explain each row that is not ok. `attrs` has the `job`, the
        versions of its `tables`, and the parties whose table has `drifted`.
        """
        request = admin_pb2.ScoreRequest(
            model=model_name(model), allow_partial=partial, reasons=reasons, as_of=time_text(as_of)
        )
        add_people(request, people, id)
        response = self._score(request, timeout)
        frame = predictions_frame(response.rows, response.score_names, reasons)
        frame["parties"] = pd.Series([list(row.parties) for row in response.rows], dtype=object)
        frame["reason"] = [row.reason for row in response.rows]
        frame.attrs = {
            "job": response.job_id,
            "tables": {table.party: table.version for table in response.tables},
            "drifted": [
                table.party
                for table in response.tables
                if table.drift == job_pb2.DRIFT_STATE_DRIFTED
            ],
        }
        return frame


class Application(Scorer):
    """Scores from another host, with the folder that `cleave application NAME --out` wrote."""

    def __init__(
        self, address: str | Sequence[str], folder: StrPath, server_name: str = "cleave"
    ) -> None:
        """`address` is the scoring port's HOST:PORT, or a list with one for each replica.

        `server_name` is a name in the daemon's certificate, if that is from an authority.
        """
        addresses = [address] if isinstance(address, str) else list(address)
        if not addresses or not all(isinstance(own, str) and own for own in addresses):
            raise ValueError(f"Expected HOST:PORT, or a list of those, but found {address!r}.")
        files = (Path(folder, name) for name in ("server.pem", "key.pem", "certificate.pem"))
        credentials = grpc.ssl_channel_credentials(*(file.read_bytes() for file in files))
        options = [*OPTIONS, *KEEPALIVE, ("grpc.ssl_target_name_override", server_name)]
        self._replicas = [
            Connection(
                grpc.secure_channel(own, credentials, options),
                f"{own} cannot be reached, or does not take this application's certificate.",
            )
            for own in addresses
        ]
        self._current = 0

    def close(self) -> None:
        for replica in self._replicas:
            replica.channel.close()

    def _score(self, request: admin_pb2.ScoreRequest, timeout: float) -> admin_pb2.ScoreResponse:
        if len(self._replicas) == 1:
            return self._replicas[0].call("Score", request, admin_pb2.ScoreResponse, timeout)
        deadline = time.monotonic() + timeout
        place = self._current
        outages: list[str] = []
        while True:
            # A replica that hangs gets half of the time, which leaves the other half for the next.
            seconds = deadline - time.monotonic() if outages else timeout / 2
            try:
                return self._replicas[place].call(
                    "Score", request, admin_pb2.ScoreResponse, seconds, await_start=False
                )
            except CleaveError as error:
                if error.code not in OUTAGES:
                    raise
                place = self._current = (place + 1) % len(self._replicas)
                outages.append(str(error))
                if len(outages) == 2:
                    raise CleaveError(error.code, "\nThe next replica: ".join(outages)) from None
