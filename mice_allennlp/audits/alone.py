"""How much the model gets right from a part of its inputs: of a pair, or of a question."""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log
from statistics import fmean

from mice_allennlp.audits.survey import Survey
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import Alone
from mice_allennlp.findings.intervals import share_interval
from mice_allennlp.probes import Variant
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks.text_pair import inference_label
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.trials.trial import Trial

_CHARACTERS = 300_000
# Many models fail on an empty text.
_BLANK = "."


def alone(survey: Survey) -> Iterator[tuple[Alone, list[Explanation]]]:
    """With each text blanked in turn; then with all of them, which leaves the options."""
    scoring, task, inputs = survey.scoring, survey.task, survey.sample[0].example.inputs
    texts = [key for key, value in inputs.items() if isinstance(value, str)]
    if len(inputs) == 1:
        return
    names = {key: key for key in inputs}
    if len(task.keys) == 2 and "entailment" in map(inference_label, task.labels):
        names = dict(zip(task.keys, ("premise", "hypothesis"), strict=True))
    labelled = [row for row in survey.sample if len(row.gold) == 1]
    rows = (labelled or survey.sample)[: survey.affordable(_CHARACTERS, 100, 1000)]
    full = sum(not row.errors for row in rows) / len(rows) if labelled else 1.0
    blanked = [[key] for key in texts] + [texts] * (1 < len(texts) < len(inputs))
    for keys in tracked("Blanking inputs", blanked):
        reader = copy.copy(task)
        reader.field = keys[0]
        usable = [row for row in rows if isinstance(row.example.inputs[keys[0]], str)]
        rest = dict.fromkeys(keys[1:], _BLANK)
        examples = [reader.example(row.row) for row in usable]
        examples = [replace(each, inputs={**each.inputs, **rest}) for each in examples]
        trials = [
            Trial(replace(row, example=each, answer=answer), _blanked(each.text), "blank")
            for row, each, answer in zip(usable, examples, scoring.predict(examples), strict=True)
            if answer
        ]
        if records := [each.record for each in scoring.results(trials)]:
            records.sort(key=lambda r: (r.flipped or r.is_mistake, -max(r.edited_probs.values())))  # type: ignore[union-attr]
            kept = [names[key] for key in inputs if key not in keys]
            yield measured(records, kept, [names[key] for key in keys], full), records


def _blanked(text: str) -> Variant:
    return Variant(Edit(text, (Change(0, len(text), _BLANK),)), "blank")


def measured(
    records: Sequence[Explanation], inputs: list[str], blanked: list[str], full: float
) -> Alone:
    """With no gold labels, the model's answer to the whole row stands in for them."""
    share = fmean(_right(records))
    low, high = share_interval(share, len(records))
    chance = max(Counter(map(_wanted, records)).values()) / len(records)
    return Alone(
        inputs=inputs,
        blanked=blanked,
        rows=len(records),
        against="gold" if records[0].gold_label else "model",
        accuracy=share,
        interval=(low, high),
        chance=chance,
        is_finding=low > chance,
        full=full,
    )


def _right(records: Sequence[Explanation]) -> list[bool]:
    """
    A blank is odd to a model, which then favours one label whatever else it reads. So each label's
    mean score is first set to what its frequency calls for.
    """
    if records[0].thresholds:
        return [not record.flipped for record in records]
    scores = [{x: log(p) for x, p in (r.edited_probs or {}).items()} for r in records]
    counts = Counter(map(_wanted, records))
    offsets = {
        label: log(counts[label] + 1) - fmean(row[label] for row in scores if label in row)
        for label in {label for row in scores for label in row}
    }
    answers = (max((score + offsets[x], x) for x, score in row.items())[1] for row in scores)
    return [answer == _wanted(record) for answer, record in zip(answers, records, strict=True)]


def _wanted(record: Explanation) -> str | None:
    return record.gold_label or record.original_label
