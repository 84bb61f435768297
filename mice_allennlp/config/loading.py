"""Settings and a classifier, from a Python caller's arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

from mice_allennlp.classifiers import Classifier
from mice_allennlp.components import registered
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.keywords import ExplainKeywords, keyword_layers
from mice_allennlp.config.layers import merged, read_config
from mice_allennlp.config.settings import Settings
from mice_allennlp.editors import Editor
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.messages.errors import MiceError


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
    for each in filter(None, overrides):
        if not isinstance(each, Mapping):
            raise MiceError(f'overrides is {each!r}. Give a dict, as {{"searcher.type": "paper"}}.')
        layers.append(dict(each))
    layers += [{"classifier.path": str(predictor)}] if named else []
    settings = Settings.from_config(merged(*layers))
    return settings, parts.classifier(settings, None if named else predictor, labels)


@dataclass(frozen=True)
class Origin:
    """What an `Explainer` is made from, before any default is settled."""

    settings: Settings
    classifier: Classifier
    row_keys: Sequence[str] = ()
    models: LoadedModels = field(default_factory=LoadedModels)

    def parts(self) -> dict[str, Any]:
        """The explainer's arguments."""
        model = self.classifier
        own = defaults.for_classifier(defaults.for_editor(self.settings), model, self.row_keys)
        own = defaults.with_models(own, model, parts.task(own))
        return parts.of_a_search(own, model, self.models)

    def under(self, keywords: Mapping[str, Any], row_keys: Sequence[str]) -> "Origin":
        """For a call with these keywords, whose row has these keys."""
        config = merged(self.settings.as_given(), *keyword_layers(keywords, ExplainKeywords))
        return replace(self, settings=Settings.from_config(config), row_keys=row_keys)

    def rewrites(self) -> bool:
        kind = defaults.for_editor(self.settings).editor["type"]
        return registered(Editor, kind, "editor")[0].rewrites

    def inputs_for(self, row_keys: Sequence[str]) -> Sequence[str]:
        """The model's inputs for such a row. It has no say if the user has chosen them."""
        is_chosen = self.settings.task.keys() & {"type", "keys"}
        return () if is_chosen else self.classifier.signature(row_keys).keys
