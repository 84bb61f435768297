"""Stage 1 of the default editor inside a run: choosing its rows, and writing its notes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

from mice_allennlp.classifiers import Classifier
from mice_allennlp.common.components import resolved
from mice_allennlp.common.errors import at
from mice_allennlp.common.lazy import Lazy
from mice_allennlp.common.steps import announce
from mice_allennlp.config import parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.editors import Editor, RewriteEditor
from mice_allennlp.editors.rewrite.notes import Notes
from mice_allennlp.files.digests import digest
from mice_allennlp.jobs import stage1_rows
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.judges.labels import label_words
from mice_allennlp.recording import refusal
from mice_allennlp.tasks import Example, Task
from mice_allennlp.training.label_notes import MOST_ROWS, label_notes

# With fewer other rows than this, those to be explained are drawn from too.
_FEWEST_OTHERS = 100


class LabelLearning:
    def __init__(
        self,
        settings: Settings,
        classifier: Classifier,
        task: Task,
        explained: Selection,
        train: Selection | None,
    ) -> None:
        self.settings, self.classifier, self.task = settings, classifier, task
        self.explained = explained
        self.examples = stage1_rows.drawn(
            self._usable,
            explained,
            train,
            seed=settings.seed,
            fewest=_FEWEST_OTHERS,
            most=MOST_ROWS,
        )

    def _usable(self, source: Iterable[PlacedRow]) -> Iterator[Example]:
        for place, row in source:
            with at(place):
                example = self.task.example(row)
            if not refusal(example):
                yield example

    @property
    def digests(self) -> dict[str, str]:
        return {"Stage 1's rows": digest([dict(each.inputs) for each in self.examples])}

    def overlap(self) -> int:
        return stage1_rows.overlap({each.text for each in self.examples}, self.explained, self.task)

    def run(self, file: Path) -> None:
        """The editor loads only if a label needs words."""
        announce(f"Stage 1: learning what the labels mean from {len(self.examples)} rows")
        task, describe = self.task, self.settings.describe
        described = {task.match(name, task.labels) or name for name in describe}
        editor = Lazy(lambda: cast(RewriteEditor, parts.editor(self.settings, task)))
        found = {}
        if self.examples:
            names = label_words(task, describe)
            found = label_notes(
                self.classifier,
                self.examples,
                names,
                described,
                lambda *note: editor().describe(*note),
            )
        file.parent.mkdir(parents=True, exist_ok=True)
        Notes(resolved(Editor, self.settings.editor, "editor")["path"], found).write(file)


def learns_labels(settings: Settings, classifier: Classifier, task: Task) -> bool:
    """Options need no words, and a chat model has them already, and would charge for each row."""
    return settings.lacks_notes and bool(task.labels) and not classifier.may_abstain


def with_notes(settings: Settings, file: Path) -> Settings:
    return replace(settings, editor={**settings.editor, "notes": str(file)})
