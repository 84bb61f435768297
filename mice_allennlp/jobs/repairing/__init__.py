"""Repairing a model: an audit, some refits and a comparison. For the command and for Python."""

from mice_allennlp.jobs.repairing.in_python import repair
from mice_allennlp.jobs.repairing.run import RepairRun

__all__ = ["RepairRun", "repair"]
