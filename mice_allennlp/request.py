"""What is asked about a row."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.common.advice import either
from mice_allennlp.common.errors import MiceError, quoted
from mice_allennlp.common.json_values import is_missing
from mice_allennlp.common.multi_label import NOT, opposite
from mice_allennlp.explanation import CONTRASTS, FINDS, Explanation
from mice_allennlp.judges.panel import Panel
from mice_allennlp.searchers.goal import Goal, goal_for
from mice_allennlp.tasks import Example, Row, Task
from mice_allennlp.tasks.task import find_key
from mice_allennlp.text.protection import Protection, all_but
from mice_allennlp.text.words import Span

logger = logging.getLogger(__name__)

NEEDS_REWRITES = (
    'find "complete" rewrites whole sentences, which takes an instruction model as the editor, and '
    'the searcher "rewrite". Leave both at their defaults, or name such a model.'
)


@dataclass(frozen=True)
class Request:
    """All that may differ from call to call. Where one is `None`, the searcher's own holds."""

    contrast: str = "second"
    contrast_label: str | int | None = None
    protections: tuple[Protection, ...] = ()
    max_calls: int | None = None
    find: str = "meaningful"
    allow_offensive: bool = False
    only: tuple[Protection, ...] = ()
    avoid: tuple[str, ...] = ()
    alternatives: int | None = None

    def __post_init__(self) -> None:
        if self.contrast not in CONTRASTS:
            raise MiceError(f'contrast is "{self.contrast}". Use one of {quoted(CONTRASTS)}.')
        if self.contrast_label is not None and self.contrast != "second":
            both = either("--contrast and --contrast-label", "contrast and contrast_label")
            raise MiceError(f"{both} both choose the label. Give only one.")
        if self.find not in FINDS:
            raise MiceError(f'find is "{self.find}". Use one of {quoted(FINDS)}.')
        if not all(isinstance(word, str) for word in self.avoid):
            raise MiceError(f'avoid is {list(self.avoid)}. Give words, as in ["not", "very good"].')
        if self.alternatives is not None and self.alternatives < 0:
            raise MiceError(f"alternatives is {self.alternatives}. Use 0 or more.")
        if self.max_calls is not None and self.max_calls < 2:
            raise MiceError(f"max_calls is {self.max_calls}. Use 2 or more.")

    def overridden(
        self,
        contrast_label: str | int | None = None,
        protect: Any = None,
        only: Any = None,
        avoid: str | Sequence[str] = (),
        find: str | None = None,
        contrast: str | None = None,
        max_calls: int | None = None,
        alternatives: int | None = None,
    ) -> "Request":
        """With one call's options. `protect`, `only` and `avoid` add to what is there."""
        request = self
        if contrast is not None or contrast_label is not None:
            request = replace(self, contrast=contrast or "second", contrast_label=contrast_label)
        return replace(
            request,
            protections=(*self.protections, Protection(protect)),
            only=(*self.only, Protection(only, "only")),
            avoid=(*self.avoid, *([avoid] if isinstance(avoid, str) else avoid or ())),
            find=find or self.find,
            max_calls=max_calls,
            alternatives=alternatives,
        )

    def contrast_labels(
        self, record: Explanation, before: Prediction, task: Task, example: Example
    ) -> list[str] | str:
        """The labels to edit toward, or why there are none."""
        if record.thresholds:
            return self._switches(record, before, task, example)
        if self.contrast_label is not None:
            wanted = task.label(self.contrast_label, example)
            already = f'the predictor already gives "{wanted}".'
            return already if wanted == record.original_label else [wanted]
        if self.contrast == "gold":
            if record.gold_label is None:
                return "the row has no gold label."
            right = "the predictor got it right."
            return right if record.gold_label == record.original_label else [record.gold_label]
        return before.others if self.contrast == "all" else before.others[:1]

    def _switches(
        self, record: Explanation, before: Prediction, task: Task, example: Example
    ) -> list[str] | str:
        """Multi-label. By default the surest label goes off; if none is on, the nearest goes on."""
        switches = before.others
        if self.contrast_label is not None:
            wanted = task.label(self.contrast_label, example)
            if before.gives(wanted):
                other = opposite(wanted, example.labels)
                return f'the predictor already gives "{wanted}". To ask why, aim at "{other}".'
            return [wanted]
        if self.contrast != "gold":
            return switches if self.contrast == "all" else switches[:1]
        if (gold := task.gold_labels(record.input, example)) is None:
            return "the row has no gold label."
        right = {label if label in gold else NOT + label for label in example.labels}
        return [label for label in switches if label in right][:1] or "the predictor got it right."

    def goal(self, label: str, panel: Panel | None, thresholds: dict[str, float] | None) -> Goal:
        """Where meaning is not judged, the most that can be asked is that an edit reads well."""
        if self.find == "brittle" and not (panel and panel.asks("meaning")):
            _warn_of_no_judge()
        verdict = None
        if panel and self.find != "any":
            wanted = "brittle" if self.find == "brittle" else "meaningful"
            verdict = wanted if panel.asks("meaning") else "readable"
        return replace(goal_for(label, thresholds, verdict), find=self.find)

    def protected(self, row: Row, text: str) -> list[Span]:
        """What may not change: what is protected, and all that is not aimed at."""
        protections = [*self.protections, named_in(row, "protect")]
        barred = [span for each in protections for span in each.spans_in(text)]
        if aims := [each for each in (*self.only, named_in(row, "only")) if each]:
            barred += all_but(text, [span for each in aims for span in each.spans_in(text)])
        return barred

    def nothing_to_edit(self, row: Row) -> str:
        if any((*self.only, named_in(row, "only"))):
            return 'the text has no word that "only" names and that may change. Aim at more.'
        return "every word is protected, or unread by the predictor. Protect less."


def named_in(row: Row, name: str) -> Protection:
    """A row's own `protect` or `only`."""
    key = find_key(row, [name])
    return Protection(None if key is None or is_missing(row[key]) else row[key], name)


@cache
def _warn_of_no_judge() -> None:
    logger.warning(
        "No edit can be called brittle without a judge of meaning, and words for the labels."
    )
