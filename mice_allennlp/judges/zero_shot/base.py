import json
from pathlib import Path
from typing import Optional

import numpy as np
from scipy.special import expit

from mice_allennlp.engines.entailment import DEFAULT_ENTAILMENT_MODEL, EntailmentModel
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.judges.judge import Judge

# A logistic regression for each question, ending in its bias, as `benchmarks/judges.py` fits it.
WEIGHTS = Path(__file__).with_name("weights.json")


class ZeroShotJudge(Judge):
    """
    # Parameters

    path : the name or folder of a model of entailment.
    """

    def __init__(
        self,
        path: str = DEFAULT_ENTAILMENT_MODEL,
        threshold: float = 0.5,
        cuda_device: int = -1,
        loaded_models: Optional[LoadedModels] = None,
    ) -> None:
        super().__init__(threshold)
        self.path, self._weights = path, json.loads(WEIGHTS.read_bytes())
        self.model = (loaded_models or LoadedModels()).get(EntailmentModel, path, cuda_device)

    def _regressed(self, features: np.ndarray) -> list[float]:
        *weights, bias = self._weights[self.question]
        return expit(features @ weights + bias).tolist()
