"""Building a classifier, and the task that goes with it, from settings that may leave out types."""

from collections.abc import Collection, Mapping
from typing import Any

from mice_allennlp.archives import is_archive
from mice_allennlp.classifiers.classifier import Classifier
from mice_allennlp.errors import MiceError


def classifier_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Adds the `type` that `path` implies."""
    if "type" in given:
        return dict(given)
    if "path" not in given:
        raise MiceError("classifier.path is not set. Give an archive or a Hugging Face model.")
    return {"type": "archive" if is_archive(str(given["path"])) else "huggingface", **given}


def task_settings(
    given: Mapping[str, Any], classifier: Classifier, row_keys: Collection[str]
) -> dict[str, Any]:
    """Adds what the classifier knows about its task."""
    signature = classifier.signature([*row_keys, *(given.get("keys") or ())])
    known = {"type": signature.task, "keys": signature.keys, "labels": signature.labels}
    return {**known, **{key: value for key, value in given.items() if value is not None}}
