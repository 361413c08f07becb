"""Drives a Cleave daemon over its admin API. All training happens in the daemons."""

from cleave.connection import CleaveError
from cleave.job import Job
from cleave.party import Party
from cleave.report import Report
from cleave.scoring import Application
from cleave.simulation import Simulation, simulate
from cleave.status import Status

__all__ = [
    "Application",
    "CleaveError",
    "Job",
    "Party",
    "Report",
    "Simulation",
    "Status",
    "simulate",
]
