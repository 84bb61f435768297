"""A model can change while its name or its function's code does not. Its scores tell."""

from collections.abc import Iterable, Mapping
from itertools import islice

from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.classifiers.chat import ChatClassifier
from mice_allennlp.explanation import Explanation
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Example, Task

_ROWS = 3
# Another machine or a GPU moves a probability by less.
_TOLERANCE = 1e-3
# A server's scores move with the other requests in its batch, and now and then its answer does.
_SERVER_TOLERANCE, _SERVER_TRIES = 0.05, 3


def has_changed(classifier: Classifier, known: Iterable[tuple[Example, dict[str, float]]]) -> bool:
    """Scores the first of the examples again, whose probabilities are `known`."""
    return not all(_repeats(classifier, *each) for each in islice(known, _ROWS))


def changed_scores(folder: RunFolder, classifier: Classifier, task: Task) -> list[str]:
    """The difference from the folder's records, if there is one."""

    def example(record: Explanation) -> Example:
        key = next((key for key in task.keys if key not in record.context), task.keys[0])
        inputs = {name: record.context.get(name, record.original) for name in task.keys}
        return Example(inputs, key, key, task.labels or tuple(record.original_probs or ()))

    known = ((example(r), r.original_probs) for r in folder.edits.readable() if r.original_probs)
    return ["classifier (its scores for the rows that are done)"] * has_changed(classifier, known)


def _repeats(classifier: Classifier, example: Example, stored: Mapping[str, float]) -> bool:
    tolerance, tries = _TOLERANCE, 1
    if isinstance(classifier, ChatClassifier):
        classifier, tolerance, tries = classifier.uncached(), _SERVER_TOLERANCE, _SERVER_TRIES
    for _ in range(tries):
        now = Scorer(classifier, example).prediction(example.text).probs
        if all(abs(now.get(label, 2) - p) <= tolerance for label, p in stored.items()):
            return True
    return False
