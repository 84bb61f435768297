import re
from functools import lru_cache
from math import exp
from statistics import fmean
from typing import Optional

from scipy.special import logit

from mice_allennlp.editors.rewrite.editor import DEFAULT_REWRITER
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.engines.loading import load_engine
from mice_allennlp.judges import claims
from mice_allennlp.judges.judge import Claim, Judge
from mice_allennlp.tasks import Example
from mice_allennlp.text.languages import stop_words

# In log-odds of "yes". Between the two, the judge cannot tell.
_NO, _YES = -2.5, -0.5
# What strong evidence has beyond that. It takes "disgusting" as weak evidence of some topics.
_STRONG = 4.0
# The model takes a function word for evidence too readily, if the label's name has it.
_FUNCTION_WORD = 3.0
# It may doubt even the words of the label's own name.
_LABELS_WORD = 3.0
# To the model, almost any word is evidence for a label such as "other". Where these words score
# above what is usual, the excess counts against every cue. Each label costs two questions.
_IDLE_WORDS, _USUAL = ("window", "pencil"), -4.0
# It says more readily that a cue has to do with a label than that it is evidence.
_OF_A_SUBJECT = 1.0


@Judge.register("evidence")
class EvidenceJudge(Judge):
    """
    An audit's default judge. It asks the editor's own model whether a cue is evidence for a label,
    and it scores no edits. Registered as `evidence`.

    # Parameters

    path : an instruction model's name, folder or GGUF file.
    """

    question = "evidence"
    english_only, also_knows = True, ("de", "es", "fr", "it", "pt")

    def __init__(
        self,
        path: str = DEFAULT_REWRITER,
        cuda_device: int = -1,
        loaded_models: Optional[LoadedModels] = None,
    ) -> None:
        super().__init__()
        self.path, self._engine = (
            path,
            (loaded_models or LoadedModels()).get(load_engine, path, cuda_device),
        )
        self._known = lru_cache(maxsize=1024)(self.log_odds)

    def is_evidence(self, claim: Claim, example: Example) -> bool | None:
        if (odds := self._known(claim)) is None:
            return None
        function_words = stop_words(claim.language)
        if claim.cue.casefold() in function_words:
            odds -= _FUNCTION_WORD
        elif (_words(claim.cue) & _words(claim.label)) - function_words:
            odds += _LABELS_WORD
        if len(claim.labels) > claims.FEW_LABELS:
            odds -= _OF_A_SUBJECT
        elif odds >= _NO:
            idle = (self._known(claim._replace(cue=word, is_strong=False)) for word in _IDLE_WORDS)
            odds -= max(0.0, fmean(each or 0.0 for each in idle) - _USUAL)
            odds -= _STRONG * claim.is_strong
        return None if _NO <= odds <= _YES else odds > _YES

    def log_odds(self, claim: Claim) -> float | None:
        """`None` if the model says neither yes nor no."""
        word, log_prob = self._engine.first_token(claims.chat(claim))
        sign = {"yes": 1, "no": -1}.get(word.strip().casefold())
        return sign and sign * float(logit(min(exp(log_prob), 1 - 1e-7)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
