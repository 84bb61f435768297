"""Blanking a part of the inputs of a pair, or of a question."""

import copy
from collections.abc import Iterator
from dataclasses import replace

from mice_allennlp.audits.survey import Survey
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.alone import Alone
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
        rest, cases = dict.fromkeys(keys[1:], _BLANK), []
        for row in (row for row in rows if isinstance(row.example.inputs[keys[0]], str)):
            example = reader.example(row.row)
            cases.append(replace(row, example=replace(example, inputs={**example.inputs, **rest})))
        trials = (Trial(row, _blanked(row.text), "blank") for row in scoring.rows(cases))
        if records := [each.record for each in scoring.results(trials)]:
            records.sort(key=lambda r: (r.flipped or r.is_mistake, -max(r.edited_probs.values())))  # type: ignore[union-attr]
            kept = [names[key] for key in inputs if key not in keys]
            yield Alone.measured(records, kept, [names[key] for key in keys], full), records


def _blanked(text: str) -> Variant:
    return Variant(Edit(text, (Change(0, len(text), _BLANK),)), "blank")
