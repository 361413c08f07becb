"""A job's status, as the CLI's JSON and as the daemon's message."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from cleave.connection import CleaveError
from cleave.program import Commands
from cleave.v1 import job_pb2


class Status(Mapping[str, Any]):
    """Has the keys of `cleave status --json`, and the attributes of `message`, a `Job` message.

    Only the keys need the `cleave` program. For a job that has ended, they are read at first use.
    """

    def __init__(self, message: job_pb2.Job, commands: Commands) -> None:
        self.message = message
        self._commands = commands
        self._json: dict[str, Any] | None = None
        if not message.HasField("ended"):
            # If this fails, the first use of a key tries again and raises.
            with contextlib.suppress(CleaveError):
                self._read()

    def _read(self) -> dict[str, Any]:
        if self._json is None:
            self._json = self._commands.run("status", "--", self.message.id)
        return self._json

    def __getitem__(self, key: str) -> Any:
        return self._read()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._read())

    def __repr__(self) -> str:
        try:
            return repr(self._read())
        except CleaveError:
            return repr(self.message)

    # The rest lets it stand in for the message, whose class cannot be inherited from.

    def __getattr__(self, name: str) -> Any:
        return getattr(self.message, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in job_pb2.Job.DESCRIPTOR.fields_by_name:
            setattr(self.message, name, value)
        else:
            vars(self)[name] = value

    def __str__(self) -> str:
        return str(self.message)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Status):
            return bool(self.message == other.message)
        return bool(other == (self._read() if isinstance(other, Mapping) else self.message))

    def __reduce__(self) -> tuple[Any, ...]:
        return Status, (self.message, self._commands), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return job_pb2.Job
