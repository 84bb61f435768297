"""The public names. Importing this module registers everything."""

from mice_allennlp import compat  # noqa: F401  (It must come before anything imports AllenNLP.)

# isort: split
from mice_allennlp import dataset_readers, probes, training  # noqa: F401
from mice_allennlp.attacker import MiceAttacker
from mice_allennlp.commands import plugin  # noqa: F401
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.explainer import Explainer
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs.auditing import audit
from mice_allennlp.jobs.comparing import compare
from mice_allennlp.jobs.probing import probe
from mice_allennlp.jobs.repairing import repair
from mice_allennlp.jobs.tuning import tune_editor
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.audits import Audit
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.repairs import Repair
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.words import Span

__all__ = [
    "Audit",
    "Change",
    "Edit",
    "Explainer",
    "Explanation",
    "Explanations",
    "MiceAttacker",
    "MiceError",
    "Repair",
    "Span",
    "Watch",
    "audit",
    "compare",
    "probe",
    "repair",
    "tune_editor",
]
