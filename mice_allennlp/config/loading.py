"""Settings and a classifier, from a Python caller's arguments."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from mice_allennlp.classifiers import Classifier
from mice_allennlp.config import parts
from mice_allennlp.config.layers import merged, read_config
from mice_allennlp.config.settings import Settings


def settings_and_classifier(
    predictor: Any,
    labels: Sequence[str] | None,
    config: str | PathLike | None,
    *overrides: Mapping[str, Any] | None,
) -> tuple[Settings, Classifier]:
    """`predictor` is what `Explainer.load` takes, or an `Explainer`."""
    if isinstance(getattr(predictor, "classifier", None), Classifier):
        predictor = predictor.classifier
    named = isinstance(predictor, (str, PathLike))
    # In Python, the caller can interrupt a row, so it has no time limit unless one is given.
    layers = [{"row_timeout": 0}, read_config(str(config)) if config else {}]
    layers += [dict(each or {}) for each in overrides]
    layers += [{"classifier.path": str(predictor)}] if named else []
    settings = Settings.from_config(merged(*layers))
    return settings, parts.classifier(settings, None if named else predictor, labels)
