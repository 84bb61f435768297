from math import exp

from scipy.special import logit

from mice_allennlp.editors.rewrite.editor import DEFAULT_REWRITER
from mice_allennlp.engines.loading import shared_engine
from mice_allennlp.judges import claims
from mice_allennlp.judges.judge import Claim, Judge
from mice_allennlp.tasks import Example

# In log-odds of "yes". Between the two, the judge cannot tell.
_NO, _YES = -3.0, -2.0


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

    def __init__(self, path: str = DEFAULT_REWRITER, cuda_device: int = -1) -> None:
        super().__init__()
        self.path, self._engine = path, shared_engine(path, cuda_device)

    def is_evidence(self, claim: Claim, example: Example) -> bool | None:
        if (odds := self.log_odds(claim)) is None:
            return None
        return None if _NO <= odds <= _YES else odds > _YES

    def log_odds(self, claim: Claim) -> float | None:
        """`None` if the model says neither yes nor no."""
        word, log_prob = self._engine.first_token(claims.chat(claim))
        sign = {"yes": 1, "no": -1}.get(word.strip().casefold())
        return sign and sign * float(logit(min(exp(log_prob), 1 - 1e-7)))
