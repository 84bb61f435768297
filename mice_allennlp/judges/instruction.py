from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Optional

from scipy.special import expit

from mice_allennlp.engines.instruction_model import (
    DEFAULT_INSTRUCTION_MODEL,
    InstructionModel,
)
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.judges.judge import Aim, Judge
from mice_allennlp.text.edits import Edit

# The shift in log-odds that scores 0.5, and the score's slope there. Pairs shift less.
_MIDPOINT, _PAIRS_MIDPOINT, _SLOPE = 1.0, 0.6, 1.5
# A sentence has no bearing if it shifts by less than this, and clearly has if it ends above that.
_IDLE, _CLEAR = 0.6, 3.0
# The log-odds of a pair's labels are not centred, so there only the shift counts.
_PAIRS_CLEAR = 1.5
# A sentence opposes if its log-odds are this far below zero.
_OPPOSITION = 1.5
_MOST_WORDS = 380
# Those in which the default model was seen to tell labels apart.
INSTRUCTION_LANGUAGES = ("en", "de", "es", "fr", "it", "pt")


@Judge.register("instruction")
class InstructionJudge(Judge):
    """
    Asks an instruction-tuned T5 which of the two labels fits a sentence, before and after, and
    scores the shift in its log-odds. Registered as `instruction`.

    # Parameters

    path : the model's name or folder.
    """

    question = "meaning"
    also_knows = INSTRUCTION_LANGUAGES[1:]

    def __init__(
        self,
        path: str = DEFAULT_INSTRUCTION_MODEL,
        threshold: float = 0.5,
        cuda_device: int = -1,
        loaded_models: Optional[LoadedModels] = None,
    ) -> None:
        super().__init__(threshold)
        self.path, self.model = (
            path,
            (loaded_models or LoadedModels()).get(InstructionModel, path, cuda_device),
        )
        self.english_only = self.model.config.model_type == "t5"
        # For each row in flight.
        self._known: Callable[[str], dict[str, float]] = lru_cache(maxsize=64)(lambda aim: {})

    def score(self, sentences: Sequence[Edit], aim: Aim) -> list[float]:
        midpoint = _MIDPOINT if len(aim.example.inputs) == 1 else _PAIRS_MIDPOINT
        return [float(expit(_SLOPE * (shift - midpoint))) for shift in self.shifts(sentences, aim)]

    def can_tell(self, sentences: Sequence[Edit], aim: Aim) -> list[bool]:
        """It can if the sentence clearly crosses from one label to the other, or hardly moves."""
        if len(aim.example.inputs) > 1:
            return [not 0 <= shift <= _PAIRS_CLEAR for shift in self.shifts(sentences, aim)]
        odds = (self.leanings([each.original, each.text], aim) for each in sentences)
        return [new - old < _IDLE or (old < 0 and new > _CLEAR) for old, new in odds]

    def shifts(self, sentences: Sequence[Edit], aim: Aim) -> list[float]:
        odds = self.leanings(
            [text for each in sentences for text in (each.original, each.text)], aim
        )
        return [after - before for before, after in zip(odds[::2], odds[1::2], strict=True)]

    def opposes(self, sentences: Sequence[str], aim: Aim) -> list[bool]:
        return [odds < -_OPPOSITION for odds in self.leanings(sentences, aim)]

    def leanings(self, texts: Sequence[str], aim: Aim) -> list[float]:
        known = self._known(repr(aim))
        new = [text for text in dict.fromkeys(texts) if text not in known]
        odds = self.model.log_odds([_prompt(text, aim) for text in new], aim.toward, aim.away_from)
        known.update(zip(new, odds, strict=True))
        return [known[text] for text in texts]


def _prompt(text: str, aim: Aim) -> str:
    inputs = aim.example.with_text(text).inputs
    shown = {
        key: " ".join(str(value).split()[:_MOST_WORDS])
        for key, value in inputs.items()
        if key != aim.example.options_key
    }
    options = " ".join(f"- {words}" for words in sorted((aim.toward, aim.away_from)))
    if len(inputs) == 1:
        return f'"{shown[aim.example.key]}" Which label fits? OPTIONS: {options}'
    return " ".join([*(f"{key}: {value}" for key, value in shown.items()), f"OPTIONS: {options}"])
