"""How every job over rows begins: it checks them with the predictor, and takes up its folder."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.self_check import check_on_rows
from mice_allennlp.components import Config
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.jobs.recheck import TRAINING_DATA, Recheck
from mice_allennlp.jobs.selection import Cases, Selection
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Task
from mice_allennlp.tasks.unread import UnreadTexts


@dataclass(frozen=True)
class Workload:
    """A predictor, and the rows to run it on. `training` are those that it learned from."""

    settings: Settings
    classifier: Classifier
    task: Task
    rows: Selection
    training: Selection | None = None

    @classmethod
    def checked(
        cls,
        settings: Settings,
        rows: Selection,
        classifier: Classifier | None = None,
        training: Selection | None = None,
    ) -> "Workload":
        """
        Loads the predictor unless it is given, and no other model. Before any long work starts,
        every row must suit its task, and it must pass the self-check on the first few.
        """
        classifier = classifier or parts.classifier(settings)
        settings = defaults.for_classifier(settings, classifier, rows.first_keys)
        work = cls(settings, classifier, parts.task(settings), rows, training)
        unread = UnreadTexts()
        for case in work.cases:
            unread.notice(rows.columns(case.row), case.example, work.task)
        check_on_rows(classifier, (case.example for case in work.cases), settings.row_timeout)
        return work

    @property
    def cases(self) -> Cases:
        return self.rows.cases(self.task)

    def texts(self) -> Iterator[str]:
        return (case.example.text for case in self.cases)

    def resume(
        self,
        folder: RunFolder,
        force: bool,
        keys: Collection[str],
        title: str,
        own: Config | None = None,
        **facts: Any,
    ) -> Recheck:
        """
        Keeps the folder's results if they are of this work, and describes the run there. They
        depend on the settings under `keys`, and on the job's `own`, which no config holds.
        """
        config = {key: value for key, value in self.settings.to_config().items() if key in keys}
        digests = dict(self.rows.digests)
        if self.training:
            digests[TRAINING_DATA] = self.training.digests["the data"]
        recheck = Recheck(folder, self.settings, self.classifier, self.task)
        recheck.prepare(Fingerprint(config | (own or {}), **digests), force)
        self.describe(folder, config, title, **facts)
        return recheck

    def describe(self, folder: RunFolder, config: Config, title: str, **facts: Any) -> None:
        """`title` may hold `{predictor}` and `{data}`."""
        predictor, data = Path(str(config["classifier"].get("path"))), Path(self.rows.name)
        title = title.format(predictor=predictor.name, data=data.name)
        folder.describe(config, title=title, **facts)
