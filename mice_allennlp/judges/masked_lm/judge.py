import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Optional

import numpy as np
from scipy.special import expit

from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.engines.masked_language_model import (
    DEFAULT_MASKED_MODEL,
    MaskedLanguageModel,
    States,
)
from mice_allennlp.judges.judge import Aim, Judge
from mice_allennlp.judges.masked_lm.features import (
    Masks,
    around_changes,
    masked_features,
    state_features,
)
from mice_allennlp.judges.masked_lm.rules import breaks_a_rule
from mice_allennlp.text.edits import Edit

# Logistic regressions, each ending in its bias, as `benchmarks/masked_judge.py --fit` writes them:
# on the `masked` features alone, and on `both` those and the hidden states.
WEIGHTS = Path(__file__).with_name("weights.json")
_ROBERTA_BASE = {"model_type": "roberta", "num_hidden_layers": 12, "vocab_size": 50265}


@Judge.register("masked_lm")
class MaskedLmJudge(Judge):
    """
    Whether a sentence reads well: how likely a masked language model finds its new words, how much
    less likely they make the others, and for roberta-base what its hidden states show.
    Registered as `masked_lm`.

    # Parameters

    path : the model's name or folder.
    """

    question = "reads"

    def __init__(
        self,
        path: str = DEFAULT_MASKED_MODEL,
        threshold: float = 0.6,
        cuda_device: int = -1,
        loaded_models: Optional[LoadedModels] = None,
    ) -> None:
        super().__init__(threshold)
        self.path, self.model = (
            path,
            (loaded_models or LoadedModels()).get(MaskedLanguageModel, path, cuda_device),
        )
        self.weights = json.loads(WEIGHTS.read_text("ascii"))
        self._knows_states = _ROBERTA_BASE.items() <= self.model.config.to_dict().items()
        self.english_only = self._knows_states
        # By text. The rewrites of one sentence share the passes over its original.
        self._known: Callable[[str], dict] = lru_cache(maxsize=512)(lambda text: {})

    def score(self, sentences: Sequence[Edit], aim: Aim) -> list[float]:
        masked = self.masked_features(sentences)
        if not self._knows_states:
            return self._scores("masked", masked, sentences)
        return self._scores("both", np.hstack([masked, self.state_features(sentences)]), sentences)

    def _scores(self, kind: str, features: np.ndarray, sentences: Sequence[Edit]) -> list[float]:
        *weights, bias = self.weights[kind]
        return [
            0.0
            if self.english_only and breaks_a_rule(sentence)
            else float(expit(row @ weights + bias))
            for sentence, row in zip(sentences, features, strict=True)
        ]

    def masked_features(self, sentences: Sequence[Edit]) -> np.ndarray:
        return np.array([masked_features(around_changes(s), self._log_probs) for s in sentences])

    def state_features(self, sentences: Sequence[Edit]) -> np.ndarray:
        edits = [around_changes(sentence) for sentence in sentences]
        texts = list(dict.fromkeys(text for edit in edits for text in (edit.original, edit.text)))
        states: dict[str, States] = {text: self._known(text).get("states") for text in texts}  # type: ignore[misc]
        new = [text for text in texts if states[text] is None]
        for text, found in zip(new, self.model.states(new), strict=True):
            states[text] = self._known(text)["states"] = found
        return np.array([state_features(e, states[e.original], states[e.text]) for e in edits])

    def _log_probs(self, masks: Sequence[Masks]) -> list[list[float]]:
        known = self._known(masks[0][0])
        new = [each for each in masks if each not in known]
        known.update(zip(new, self.model.log_probs(new), strict=True))
        return [known[each] for each in masks]
