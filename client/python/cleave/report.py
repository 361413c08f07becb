"""A model's report, which a notebook shows inline."""

import html
from pathlib import Path

from cleave.connection import StrPath


class Report:
    """`html` is the whole page, as `cleave report` writes it."""

    def __init__(self, file: Path) -> None:
        self.html = file.read_text("utf-8")

    def __repr__(self) -> str:
        return "<Report: show it in a notebook, or write it with .save(path)>"

    def save(self, path: StrPath) -> None:
        Path(path).write_text(self.html, "utf-8")

    def _repr_html_(self) -> str:
        # The empty sandbox runs no script, and the frame keeps the two pages' styles apart.
        return (
            '<iframe sandbox="" title="Cleave report" style="width: 100%; height: 720px; border: 0"'
            f' srcdoc="{html.escape(self.html)}"></iframe>'
        )
