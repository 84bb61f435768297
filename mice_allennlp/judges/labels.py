"""Labels in words, which is all that a judge of meaning knows of them."""

import re
from collections.abc import Mapping

from mice_allennlp.judges.judge import Aim, Judge
from mice_allennlp.judges.panel import Panel
from mice_allennlp.labels.multi_label import off
from mice_allennlp.messages.errors import at
from mice_allennlp.tasks import Example, MultipleChoiceTask, Task

_OPAQUE = re.compile(
    r"(?i)\W*(?:label|class|category)?[\W_]*(?:[\d.]+|[a-z])?\W*|(?:below|above) [-\d.e+]+"
)


def label_words(task: Task, describe: Mapping[str, str]) -> dict[str, str]:
    """The words for each label that has some: its description, or else a name that is not `0`."""
    names = {label: _best_name(task, label) for label in task.labels}
    words = {
        label: (name.lower() if name.isupper() else name).replace("_", " ")
        for label, name in names.items()
        if not _OPAQUE.fullmatch(name)
    }
    with at("describe"):
        example = Example({}, "", "", task.labels)
        words |= {task.label(name, example): text for name, text in describe.items()}
    if task.multi_label:
        return {off(label): off(words[label]) for label in task.labels if label in words} | words
    return words


def label_names(task: Task) -> list[str]:
    """Each label's name and its longer words, in the singular and the plural."""
    names = [label.replace("_", " ").casefold() for label in task.labels]
    names += [word for name in names for word in name.split() if len(word) > 3]
    return [*names, *(name[:-1] if name.endswith("s") else name + "s" for name in names)]


def _best_name(task: Task, label: str) -> str:
    """`label_map` may lead from a name to a number as well as from a number to a name."""
    others = [name for name in task.label_map if task.match(name, task.labels) == label]
    return next(
        (n for n in (task.display_name(label), label, *others) if not _OPAQUE.fullmatch(n)), label
    )


def words_in(task: Task, words: Mapping[str, str], example: Example) -> Mapping[str, str]:
    """Options speak for themselves."""
    if isinstance(task, MultipleChoiceTask):
        return dict(zip(example.labels, example.inputs[task.options_key], strict=True))
    return words


def panel_for(
    judges: Mapping[str, Judge],
    task: Task,
    words: Mapping[str, str],
    example: Example,
    original_label: str,
    contrast_label: str,
) -> Panel | None:
    """Without the judges of meaning, if either label has no words."""
    words = words_in(task, words, example)
    away, toward = (words.get(label, "").strip() for label in (original_label, contrast_label))
    if not (away and toward) or away == toward:
        judges = {name: judge for name, judge in judges.items() if judge.question != "meaning"}
    return Panel(judges, Aim(example, away, toward)) if judges else None
