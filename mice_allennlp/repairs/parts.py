"""The training rows, and the two parts of the held-out rows: one chooses, and the other proves."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from mice_allennlp.findings.repair import RowCounts
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials import recording

FEWEST_ROWS = 60
# Every remedy is measured on these. More rows do more good in the proof.
_MOST_CHOOSING = 2000


class Parts(NamedTuple):
    training: list[Case]
    choosing: list[Case]
    proving: list[Case]
    counts: RowCounts

    @classmethod
    def of(cls, held_out: Sequence[Case], learned: Sequence[Case], seed: int) -> "Parts":
        """Copies of a text stay in one part, and a row that the model learned is in neither."""
        seen = {_wording(case.example) for case in learned}
        usable = [case for case in held_out if case.gold and not recording.refusal(case.example)]
        new = [case for case in usable if _wording(case.example) not in seen]
        wordings = sorted({_wording(case.example) for case in new})
        if len(wordings) < FEWEST_ROWS:
            raise MiceError(_why_so_few(len(held_out), len(usable), len(new), len(wordings)))
        first = set(Random(seed).sample(wordings, min(len(wordings) // 2, _MOST_CHOOSING)))
        choosing = [case for case in new if _wording(case.example) in first]
        proving = [case for case in new if _wording(case.example) not in first]
        training = [case for case in learned if case.gold]
        counts = RowCounts(
            choosing=len(choosing),
            proving=len(proving),
            in_training=len(usable) - len(new),
            unusable=len(held_out) - len(usable),
            training=len(training),
            unlabelled_training=len(learned) - len(training),
        )
        return cls(training, choosing, proving, counts)


def require_labels(learned: Sequence[Case], labels: Sequence[str]) -> None:
    if not (taught := {label for row in learned for label in row.gold}):
        raise MiceError(
            "no training row has a label. Name its key, which must be the same as in the held-out "
            f"rows: {option('task.label_field', 'KEY')}."
        )
    if missing := [label for label in labels if label not in taught]:
        raise MiceError(
            f"no training row has the label {quoted(missing[:5])}, so a new model would never give "
            "it. Give all the rows that the model learned from."
        )


def _wording(example: Example) -> str:
    """The same for copies that differ only in their spaces and letter case."""
    return " ".join(" ".join(map(str, example.inputs.values())).casefold().split())


def _why_so_few(rows: int, usable: int, new: int, different: int) -> str:
    needs = f"A repair needs {FEWEST_ROWS} that the model never saw, and hundreds are better."
    if not usable:
        return f"no row has a text and a label. Name its key: {option('task.label_field', 'KEY')}."
    if new < usable:
        return f"{usable - new:,} of its {rows:,} rows are also training rows. {needs}"
    return f"it has {different:,} different rows with a text and a label. {needs}"
