"""How much the model gets right from a part of its inputs: of a pair, or of a question."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from mice_allennlp.audits.errors import Finding
from mice_allennlp.audits.model import Model
from mice_allennlp.audits.survey import Survey
from mice_allennlp.audits.trials import tried
from mice_allennlp.explanation import Explanation
from mice_allennlp.probes import Variant
from mice_allennlp.probes.blank import BLANK, blanked
from mice_allennlp.reports.intervals import share_interval
from mice_allennlp.tasks import Task

_CHARACTERS = 300_000


def alone(
    survey: Survey, model: Model, task: Task, track: Callable[[Sequence], Iterable]
) -> Iterator[Finding]:
    """With each text blanked in turn; then with all of them, which leaves the options."""
    inputs = survey.sample[0].example.inputs
    texts = [key for key, value in inputs.items() if isinstance(value, str)]
    if len(inputs) == 1:
        return
    labelled = [row for row in survey.sample if len(row.gold) == 1]
    rows = (labelled or survey.sample)[: survey.affordable(_CHARACTERS, 100, 1000)]
    full = sum(not row.errors for row in rows) / len(rows) if labelled else 1.0
    for keys in track([[key] for key in texts] + [texts] * (1 < len(texts) < len(inputs))):
        reader = copy.copy(task)
        reader.field = keys[0]
        usable = [row for row in rows if isinstance(row.example.inputs[keys[0]], str)]
        rest = dict.fromkeys(keys[1:], BLANK)
        examples = [reader.example(row.row) for row in usable]
        examples = [replace(each, inputs={**each.inputs, **rest}) for each in examples]
        changes = [
            (replace(row, example=each, answer=answer), Variant(blanked(each.text), "blank"))
            for row, each, answer in zip(usable, examples, model.predict(examples), strict=True)
            if answer
        ]
        if records := [each.record for each in tried(model, changes, "blank")]:
            records.sort(key=lambda r: (not _is_right(r), -max((r.edited_probs or {}).values())))
            names = {"inputs": [key for key in inputs if key not in keys], "blanked": keys}
            yield {**names, **accuracy(records), "full": full}, records


def accuracy(records: Sequence[Explanation]) -> dict[str, Any]:
    """With no gold labels, the model's answer to the whole row stands in for them."""
    share = sum(map(_is_right, records)) / len(records)
    low, high = share_interval(share, len(records))
    chance = max(Counter(map(_wanted, records)).values()) / len(records)
    return {
        "rows": len(records),
        "against": "gold" if records[0].gold_label else "model",
        "accuracy": share,
        "interval": [low, high],
        "chance": chance,
        "is_finding": low > chance,
    }


def _wanted(record: Explanation) -> str | None:
    return record.gold_label or record.original_label


def _is_right(record: Explanation) -> bool:
    return (record.contrast_label if record.flipped else record.original_label) == _wanted(record)
