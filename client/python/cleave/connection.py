"""Calls to a daemon, and how they fail."""

import os
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import grpc
from google.protobuf.message import Message

type StrPath = str | os.PathLike[str]

OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", -1),
    # Another folder may have had this descriptor's number, and so this address.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
]


class CleaveError(Exception):
    """`code` is a gRPC status name. INVALID_ARGUMENT and NOT_FOUND are the caller's mistakes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    def __init__(self, channel: grpc.Channel, absence: str) -> None:
        """`absence` is the error message for when the daemon cannot be reached."""
        self.channel, self.absence = channel, absence

    @classmethod
    def to_folder(cls, folder: Path) -> Self:
        if not (folder / "party.yaml").exists():
            raise CleaveError("NOT_FOUND", f"{folder} holds no party. Make one with `cleave init`.")
        descriptor = os.open(folder, os.O_PATH)
        channel = grpc.insecure_channel(f"unix:{admin_socket(descriptor)}", OPTIONS)
        connection = cls(channel, not_running(folder))
        weakref.finalize(connection, os.close, descriptor)
        return connection

    def await_daemon(self, seconds: float) -> None:
        check = self.channel.unary_unary("/grpc.health.v1.Health/Check")
        try:
            check(b"", seconds, wait_for_ready=True)
        except grpc.RpcError:
            raise CleaveError("UNAVAILABLE", self.absence) from None

    def call[R: Message](
        self,
        method: str,
        request: Message,
        response: type[R],
        timeout: float | None = None,
        *,
        await_start: bool = True,
    ) -> R:
        """With `await_start`, it waits up to 3 seconds for a daemon that cannot be reached."""
        send = self.channel.unary_unary(f"/cleave.v1.AdminService/{method}")
        try:
            try:
                return response.FromString(send(request.SerializeToString(), timeout))
            except grpc.RpcError as error:
                if not (await_start and never_sent(error)) or (timeout is not None and timeout < 1):
                    raise
            self.await_daemon(min(3, (timeout or 6) / 2))
            return response.FromString(send(request.SerializeToString(), timeout and timeout / 2))
        except grpc.RpcError as error:
            raise self.convert(error) from None

    def stream[R: Message](self, method: str, request: Message, response: type[R]) -> Iterator[R]:
        self.await_daemon(3)
        send = self.channel.unary_stream(f"/cleave.v1.AdminService/{method}")
        answers = send(request.SerializeToString())
        try:
            yield from map(response.FromString, answers)
        except grpc.RpcError as error:
            raise self.convert(error) from None
        finally:
            answers.cancel()

    def convert(self, error: grpc.RpcError) -> CleaveError:
        return CleaveError(
            error.code().name, self.absence if never_sent(error) else error.details()
        )


def admin_socket(folder: int) -> str:
    """Takes the folder's descriptor, because a socket's path holds only 107 bytes."""
    return f"/proc/self/fd/{folder}/admin.sock"


def not_running(folder: Path) -> str:
    return f"The daemon is not running. Start it with: cleaved {folder}"


def never_sent(error: grpc.RpcError) -> bool:
    return error.code() == grpc.StatusCode.UNAVAILABLE and "failed to connect" in error.details()
