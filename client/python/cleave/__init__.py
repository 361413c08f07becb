"""Drives a Cleave daemon over its admin API. All training happens in the daemons."""

from cleave.connection import CleaveError
from cleave.job import Job
from cleave.party import Party
from cleave.scoring import Application
from cleave.simulation import Simulation, simulate

__all__ = ["Application", "CleaveError", "Job", "Party", "Simulation", "simulate"]
