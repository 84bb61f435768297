"""Stage 1 of the default editor: learning what the labels mean, and writing its notes."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from mice_allennlp.classifiers import Classifier
from mice_allennlp.components import resolved
from mice_allennlp.concurrency.lazy import Lazy
from mice_allennlp.config import parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.editors import Editor, RewriteEditor
from mice_allennlp.editors.rewrite.notes import Notes
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.files.digests import digest
from mice_allennlp.files.paths import shareable_config
from mice_allennlp.jobs.stage1 import Stage1
from mice_allennlp.judges import Claim
from mice_allennlp.judges.labels import label_words
from mice_allennlp.messages.advice import either, option, warn
from mice_allennlp.messages.errors import quoted
from mice_allennlp.messages.steps import announce
from mice_allennlp.tasks import Task
from mice_allennlp.training.label_notes import MOST_ROWS, IsReason, label_notes

logger = logging.getLogger(__name__)

# With fewer other rows than this, those to be explained are drawn from too.
_FEWEST_OTHERS = 100


@dataclass
class LabelLearning(Stage1):
    def __post_init__(self) -> None:
        self.draw(_FEWEST_OTHERS, MOST_ROWS)
        self.digests = {"Stage 1's rows": digest([each.all_inputs for each in self.examples])}

    def run(self, file: Path, models: LoadedModels) -> None:
        """The editor loads only if a label needs words."""
        announce(f"Stage 1: learning what the labels mean from {len(self.examples)} rows")
        task, describe = self.task, self.settings.describe
        described = {task.match(name, task.labels) or name for name in describe}
        editor = Lazy(lambda: cast(RewriteEditor, parts.editor(self.settings, task, models)))
        found = {}
        if self.examples:
            names = label_words(task, describe)
            found = label_notes(
                self.classifier,
                self.examples,
                names,
                described,
                lambda *note: editor().describe(*note),
                self._is_reason(models, tuple(names.values())),
            )
        file.parent.mkdir(parents=True, exist_ok=True)
        config = shareable_config(resolved(Editor, self.settings.editor, "editor"))
        notes = Notes(config["path"], found)
        notes.write(file)
        _tell_of(notes.descriptions)

    def _is_reason(self, models: LoadedModels, labels: tuple[str, ...]) -> IsReason | None:
        """By the first judge of meaning. A word is kept unless that says no."""
        if not self.settings.request.recipes[0].writes:  # Hints are not worth a judge's download.
            return None
        judges = parts.judges(self.settings, self.classifier, models).values()
        judge = next((each for each in judges if each.question == "meaning"), None)
        empty, language = self.examples[0].with_text(""), self.settings.language

        def is_reason(word: str, label: str) -> bool:
            claim = Claim(word, label, tuple(dict.fromkeys([label, *labels])), language)
            return not judge or judge.is_evidence(claim, empty) is not False

        return is_reason


def _tell_of(descriptions: dict[str, str]) -> None:
    if not descriptions:
        return
    first = next(iter(descriptions))
    warn(
        logger,
        "Stage 1 takes the labels to mean this: %s. The edits and their verdicts rest on that. If "
        "one is wrong, pass %s.",
        "; ".join(f"{quoted([label])} is {quoted([x])}" for label, x in descriptions.items()),
        either(f"--describe '{first}=a few words'", option("describe", {first: "a few words"})),
    )


def learns_labels(settings: Settings, classifier: Classifier, task: Task) -> bool:
    """Options need no words, and a chat model has them already, and would charge for each row."""
    return settings.lacks_notes and bool(task.labels) and not classifier.may_abstain
