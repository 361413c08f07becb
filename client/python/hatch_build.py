"""Adds the admin API's messages to the wheel, as cleave.v1, and requires what they need."""

import importlib.metadata
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def find_protos(project: Path) -> Path:
    """An sdist has its own copy. A checkout has them at its top."""
    own = project / "proto"
    return own if own.is_dir() else project.parents[1] / "proto"


def requirements(generated: Path) -> list[str]:
    """Generated code refuses a Protobuf that is older than the one that its header names."""
    found = re.search(r"^# Protobuf Python Version: (\S+)$", generated.read_text(), re.MULTILINE)
    if not found:
        raise RuntimeError(f"{generated.name} does not name the Protobuf version that it needs.")
    return [f"grpcio>={importlib.metadata.version('grpcio-tools')}", f"protobuf>={found[1]}"]


class Messages(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        out = Path(self.folder.name)
        protos = find_protos(Path(self.root))
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}"]
        command += [f"--python_out={out}", f"--pyi_out={out}"]
        command += [f"cleave/v1/{name}.proto" for name in ("admin", "job", "offer")]
        subprocess.run(command, check=True)
        (out / "cleave" / "v1" / "__init__.py").touch()
        build_data["force_include"][str(out / "cleave" / "v1")] = "cleave/v1"
        build_data["dependencies"] += requirements(out / "cleave" / "v1" / "admin_pb2.py")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
