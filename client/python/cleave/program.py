"""Runs the `cleave` program, which alone holds the JSON views and the report."""

import contextlib
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from cleave.connection import CleaveError, StrPath, admin_socket, not_running


def run(program: StrPath, arguments: Iterable[str], quiet: bool) -> Any:
    """Returns the command's JSON. Its progress and warnings go to stderr, unless `quiet`."""
    found = shutil.which(program)
    if found is None:
        raise CleaveError("NOT_FOUND", f"{program} is not on the PATH. Give its path as program=.")
    command = [found, "--json", *arguments]
    failure: list[str] = []
    last = ""
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            command, encoding="utf-8", stdout=output, stderr=subprocess.PIPE
        ) as process:
            try:
                for last in process.stderr or []:
                    if failure or last.startswith("error: "):
                        failure.append(last)
                    elif not quiet:
                        sys.stderr.write(last)
            except BaseException:
                process.terminate()
                raise
        if process.returncode == 0:
            output.seek(0)
            return json.load(output)
    message = "".join(failure) or f"{found} ended with the code {process.returncode}. {last}"
    code = "INVALID_ARGUMENT" if process.returncode == 2 else "UNKNOWN"
    raise CleaveError(code, message.removeprefix("error: ").strip())


def party_options(option: str, values: Mapping[str, str] | None) -> Iterator[str]:
    return (f"--{option}={party}={value}" for party, value in (values or {}).items())


class Commands:
    """`cleave -C folder`. Without `program`, it is the one beside the daemon, or on the PATH."""

    def __init__(self, folder: Path, program: StrPath | None) -> None:
        self.folder = folder.absolute()
        self.program = program

    def run(self, *arguments: str, quiet: bool = False) -> Any:
        """`quiet` drops the notes and warnings."""
        daemon = self.daemon()
        beside = daemon and program_beside(*daemon)
        try:
            return run(
                self.program or beside or "cleave", ["-C", str(self.folder), *arguments], quiet
            )
        except CleaveError:
            if self.daemon() is None:
                raise CleaveError("UNAVAILABLE", not_running(self.folder)) from None
            raise

    def daemon(self) -> tuple[int, int] | None:
        """The ids of the daemon's process and of its user, if it is running."""
        credentials = struct.Struct("iII")
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            descriptor = os.open(self.folder, os.O_PATH)
            stack.callback(os.close, descriptor)
            admin = stack.enter_context(socket.socket(socket.AF_UNIX))
            admin.connect(admin_socket(descriptor))
            peer = admin.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size)
            process, user, _ = credentials.unpack(peer)
            return process, user
        return None


def program_beside(process: int, user: int) -> str | None:
    # Another user's daemon must not choose what this user runs.
    if user == os.getuid():
        with contextlib.suppress(OSError):
            return shutil.which(Path(f"/proc/{process}/exe").readlink().with_name("cleave"))
    return None
