from mice_allennlp.remedies.control import Control
from mice_allennlp.remedies.edits import CompleteEdits
from mice_allennlp.remedies.remedy import Remedy, Training, with_text
from mice_allennlp.remedies.remove import Remove
from mice_allennlp.remedies.reweight import Reweight
from mice_allennlp.remedies.spread import Spread
from mice_allennlp.remedies.swap import Swap

__all__ = [
    "CompleteEdits",
    "Control",
    "Remedy",
    "Remove",
    "Reweight",
    "Spread",
    "Swap",
    "Training",
    "with_text",
]
