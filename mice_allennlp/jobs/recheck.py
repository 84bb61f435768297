"""A model can change while its name or its function's code does not. Its scores tell."""

from collections.abc import Mapping
from itertools import islice

from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.classifiers.chat import ChatClassifier
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Example, Task

_ROWS = 3
# Another machine or a GPU moves a probability by less.
_TOLERANCE = 1e-3
# A server's scores move with the other requests in its batch, and now and then its answer does.
_SERVER_TOLERANCE, _SERVER_TRIES = 0.05, 3


def changed_scores(folder: RunFolder, classifier: Classifier, task: Task) -> list[str]:
    """Scores the first stored rows again. Returns the difference, if there is one."""
    for record in islice((r for r in folder.edits.readable() if r.original_probs), _ROWS):
        assert record.original is not None and record.original_probs is not None
        labels = task.labels or tuple(record.original_probs)
        key = next((key for key in task.keys if key not in record.context), task.keys[0])
        inputs = {name: record.context.get(name, record.original) for name in task.keys}
        if not _repeats(classifier, Example(inputs, key, key, labels), record.original_probs):
            return ["classifier (its scores for the rows that are done)"]
    return []


def _repeats(classifier: Classifier, example: Example, stored: Mapping[str, float]) -> bool:
    is_served = isinstance(classifier, ChatClassifier)
    tolerance, tries = (_SERVER_TOLERANCE, _SERVER_TRIES) if is_served else (_TOLERANCE, 1)
    if isinstance(classifier, ChatClassifier):
        classifier = classifier.uncached()
    for _ in range(tries):
        now = Scorer(classifier, example).prediction(example.text).probs
        if all(abs(now.get(label, 2) - p) <= tolerance for label, p in stored.items()):
            return True
    return False
