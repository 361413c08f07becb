"""`cleave simulate`, for DataFrames."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cleave.connection import StrPath
from cleave.job_file import JobSource, job_file
from cleave.program import party_options, run
from cleave.report import Report

if TYPE_CHECKING:
    from torch import nn


class Simulation:
    """The results that a simulation wrote to `folder`. A notebook shows their report inline."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.report = folder / "report.html"
        self.metrics: dict[str, Any] = json.loads((folder / "metrics.json").read_text("utf-8"))
        text = ["id", "status", "split"] + ["prediction"] * (self.metrics["task"] != "regression")
        self.predictions = pd.read_csv(
            folder / "predictions.csv",
            dtype=dict.fromkeys(text, str),
            keep_default_na=False,
            na_values=[""],
        )

    def _repr_html_(self) -> str:
        return Report(self.report)._repr_html_()

    def module(self, party: str) -> "nn.ModuleDict":
        """That party's part in PyTorch, as `load_part` gives it."""
        from cleave.parts import load_part

        return load_part((self.folder / "weights" / f"{party}.safetensors").read_bytes())


def simulate(
    job: JobSource,
    data: Mapping[str, pd.DataFrame],
    *,
    id: str = "id",
    levels: Mapping[str, str] | None = None,
    events: Mapping[str, str] | None = None,
    out: StrPath | None = None,
    quiet: bool = False,
    program: StrPath = "cleave",
) -> Simulation:
    """Simulates a job on this machine, with one real daemon for each party in `data`.

    The tables stay on this machine, and `id` names their column or index of ids. `levels` gives
    partners' grants a level other than open, and `events` names the column of times in a party's
    table of events. Without `out`, the files last as long as the result.
    """
    folder = Path(out if out is not None else tempfile.mkdtemp(prefix="cleave-")).absolute()
    try:
        arguments = write_inputs(folder, job, data, id)
        arguments += [*party_options("level", levels), *party_options("events", events)]
        run(program, ["simulate", *arguments, f"--out={folder}"], quiet)
    except BaseException:
        if out is None:
            shutil.rmtree(folder)
        raise
    simulation = Simulation(folder)
    if out is None:
        weakref.finalize(simulation, shutil.rmtree, folder)
    return simulation


def write_inputs(
    folder: Path, job: JobSource, data: Mapping[str, pd.DataFrame], id: str
) -> list[str]:
    """Returns the command's arguments. The parties' folders keep pointing to these files."""
    inputs = folder / "inputs"
    inputs.mkdir(parents=True, exist_ok=True)
    (inputs / "job").write_bytes(job_file(job))
    arguments = [str(inputs / "job")]
    for number, (party, table) in enumerate(data.items()):
        file = inputs / f"{number}.parquet"
        table.rename(columns=str).to_parquet(file, index=id not in table and id == table.index.name)
        arguments += [f"--data={party}={file}", f"--id={party}={id}"]
    return arguments
