"""Adds the admin API's messages to the wheel, as cleave.v1."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Messages(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        out = Path(self.folder.name)
        protos = Path(self.root).parents[1] / "proto"
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}"]
        command += [f"--python_out={out}", f"--pyi_out={out}"]
        command += [f"cleave/v1/{name}.proto" for name in ("admin", "job", "offer")]
        subprocess.run(command, check=True)
        (out / "cleave" / "v1" / "__init__.py").touch()
        build_data["force_include"][str(out / "cleave" / "v1")] = "cleave/v1"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
