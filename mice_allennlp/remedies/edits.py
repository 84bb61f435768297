import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from mice_allennlp.explainer import Explainer
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.remedies.remedy import Remedy, Training, with_text
from mice_allennlp.remedies.remove import without
from mice_allennlp.remedies.spread import Spread
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks.case import Case

logger = logging.getLogger(__name__)


@Remedy.register("edits")
class CompleteEdits(Remedy):
    """
    Spreads the cues, and adds rows that the editor has rewritten to have another label. It takes
    only those to which the reader gives that label. Registered as `edits`.

    # Parameters

    rows : how many training rows are searched. Each takes seconds.
    """

    description = "add rows that were rewritten to have another label"
    is_slow = True

    def __init__(self, rows: int = 300) -> None:
        if rows < 1:
            raise ValueError(f"rows is {rows}, and not 1 or more")
        self.rows = rows

    def check(self, rows: Sequence[Case], explainer: Callable[[], Explainer]) -> None:
        if rows[0].gold_label is None or rows[0].example.options:
            raise MiceError("it needs one label a row, from a fixed set. Try another remedy.")
        explainer()

    def apply(self, training: Training, rng: Random) -> Sequence[Case] | None:
        explainer, rows = training.explainer, training.rows
        drawn = without(training.cues, rng.sample(list(rows), min(self.rows, len(rows))))
        of_label, added = {row.gold_label: row for row in rows}, []
        for row in tracked("Rewriting training rows", drawn):
            if (found := training.kept.get(question := ["edit", row.example.all_inputs])) is None:
                found = _rewritten(explainer(), row)
                training.kept.add([(question, found)])
            if found and found[1] != row.gold_label:
                key = explainer().task.gold.key(row.row).key
                added.append(_labelled_as(of_label[found[1]], with_text(row, found[0]), str(key)))
        logger.warning(
            "%d of %d rows were rewritten to have another label.", len(added), len(drawn)
        )
        return [*Spread().spread(training.cues, rows, rng), *added] if added else None


def _rewritten(explainer: Explainer, row: Case) -> list[str]:
    """The new text and its label. A row that the model gets wrong is edited toward its own."""
    found = explainer.explain(row.row, find="complete")
    is_read_so = found.edited is not None and found.reader_label == found.contrast_label
    return [str(found.edited), str(found.contrast_label)] if is_read_so else []


def _labelled_as(other: Case, row: Case, key: str) -> Case:
    """The label is spelled as the `other` row spells it."""
    return replace(row, row={**row.row, key: other.row[key]}, gold_label=other.gold_label)
