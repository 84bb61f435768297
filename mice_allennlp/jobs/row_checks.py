from mice_allennlp.classifiers import Classifier
from mice_allennlp.config.settings import Settings
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.tasks import Task


def checked(
    settings: Settings, classifier: Classifier, rows: Selection, request: object = None
) -> tuple[Settings, Classifier, Task]:
    work = Workload.checked(settings, rows, classifier)
    return work.settings, work.classifier, work.task
