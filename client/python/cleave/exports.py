"""The metadata in a party's export. Reading it needs no PyTorch."""

import json
from typing import Any


def export_metadata(export: bytes, key: str) -> Any:
    """`key` is "facts" or "layers"."""
    header = json.loads(export[8 : 8 + int.from_bytes(export[:8], "little")])
    return json.loads(header["__metadata__"][f"cleave.{key}"])
