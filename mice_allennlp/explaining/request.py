"""What is asked about a row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.explaining.recipes import RECIPES, Recipe, recipe_for
from mice_allennlp.explanation import CONTRASTS
from mice_allennlp.labels.multi_label import opposite
from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks import Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.protection import Protection, all_but
from mice_allennlp.text.words import Span
from mice_allennlp.trials.recording import already_gives

OPTIONS = (
    *("contrast", "contrast_label", "find", "allow_offensive", "max_calls", "alternatives"),
    *("protect", "protect_pattern", "only", "only_pattern", "avoid"),
)


@dataclass(frozen=True)
class Request:
    """All that may differ from call to call. For a limit that is `None`, the searcher's holds."""

    contrast: str = "second"
    contrast_label: str | int | None = None
    protections: tuple[Protection, ...] = ()
    max_calls: int | None = None
    find: str | None = None
    allow_offensive: bool = False
    only: tuple[Protection, ...] = ()
    avoid: tuple[str, ...] = ()
    alternatives: int | None = None
    unlike: tuple[str, ...] = ()  # edited texts, none of whose changes may be made again

    def __post_init__(self) -> None:
        if self.contrast not in CONTRASTS:
            raise MiceError(f'contrast is "{self.contrast}". Use one of {quoted(CONTRASTS)}.')
        if self.contrast_label is not None and self.contrast != "second":
            both = either("--contrast and --contrast-label", "contrast and contrast_label")
            raise MiceError(f"{both} both choose the label. Give only one.")
        recipe_for(self.find)
        if not all(isinstance(word, str) for word in self.avoid):
            raise MiceError(f'avoid is {list(self.avoid)}. Give words, as in ["not", "very good"].')
        for name, least in (("alternatives", 0), ("max_calls", 2)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise MiceError(f"{name} is {value!r}. Use {least} or more.")

    def overridden(self, **options: Any) -> "Request":
        """With one call's `OPTIONS`. What it protects, aims at and avoids is added."""

        def added(name: str) -> list[Protection]:
            given = options.pop(name, None), {"patterns": options.pop(f"{name}_pattern", ())}
            return [Protection(each, name) for each in given]

        avoid = options.pop("avoid", ())
        is_several = isinstance(avoid, Iterable) and not isinstance(avoid, str)
        more: dict[str, Any] = {
            "protections": (*self.protections, *added("protect")),
            "only": (*self.only, *added("only")),
            "avoid": (*self.avoid, *(avoid if is_several else [avoid])),
        }
        if options.keys() & {"contrast", "contrast_label"}:  # Either one sets the other aside.
            options = {"contrast": "second", "contrast_label": None, **options}
        return replace(self, **options | more)

    @property
    def recipes(self) -> tuple[Recipe, ...]:
        """What to look for, in turn, until one flips. A mistake's cause says more than an edit."""
        is_of_mistakes = self.contrast == "gold" and not self.find
        return (RECIPES["cause"],) * is_of_mistakes + (recipe_for(self.find),)

    def contrast_labels(self, case: Case, before: Prediction, task: Task) -> list[str] | str:
        """
        The labels to edit toward, or why there are none. In a multi-label model, the surest label
        goes off by default; if none is on, the nearest goes on.
        """
        labels = case.example.labels
        if self.contrast_label is not None:
            wanted = task.label(self.contrast_label, case.example)
            if not before.gives(wanted):
                return [wanted]
            why = f' To ask why, aim at "{opposite(wanted, labels)}".' if task.multi_label else ""
            return already_gives(wanted) + why
        if self.contrast != "gold":
            return before.others if self.contrast == "all" else before.others[:1]
        if not case.gold:
            return "the row has no gold label."
        return [x for x in before.others if x in case.gold][:1] or "the predictor got it right."

    def protected(self, case: Case) -> list[Span]:
        """What may not change: what is protected, and all that is not aimed at."""
        text = case.example.text
        barred = [s for each in (*self.protections, case.protect) for s in each.spans_in(text)]
        if aims := [each for each in (*self.only, case.only) if each]:
            barred += all_but(text, [span for each in aims for span in each.spans_in(text)])
        return barred

    def nothing_to_edit(self, case: Case) -> str:
        if any((*self.only, case.only)):
            return 'the text has no word that "only" names and that may change. Aim at more.'
        return "every word is protected, or unread by the predictor. Protect less."
