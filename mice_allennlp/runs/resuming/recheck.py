"""A function can change while its code does not, as when it loads weights. Its scores tell."""

from itertools import islice

from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.runs.folder import RunFolder
from mice_allennlp.tasks import Example, Task

_ROWS = 3
# Another machine or a GPU moves a probability by less.
_TOLERANCE = 1e-3


def changed_scores(folder: RunFolder, classifier: Classifier, task: Task) -> list[str]:
    """Scores the first stored rows again. Returns the difference, if there is one."""
    for record in islice((r for r in folder.edits.readable() if r.original_probs), _ROWS):
        assert record.original is not None and record.original_probs is not None
        labels = task.labels or tuple(record.original_probs)
        key = next((key for key in task.keys if key not in record.context), task.keys[0])
        inputs = {name: record.context.get(name, record.original) for name in task.keys}
        scorer = Scorer(classifier, Example(inputs, key, key, labels))
        now = scorer.prediction(record.original).probs
        if any(
            abs(now.get(label, 2) - p) > _TOLERANCE for label, p in record.original_probs.items()
        ):
            return ["classifier (its scores for the rows that are done)"]
    return []
