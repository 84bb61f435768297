from mice_allennlp.judges.chat import ChatJudge
from mice_allennlp.judges.evidence import EvidenceJudge
from mice_allennlp.judges.instruction import InstructionJudge
from mice_allennlp.judges.judge import Aim, Claim, Judge
from mice_allennlp.judges.masked_lm import MaskedLmJudge
from mice_allennlp.judges.zero_shot.harm import HarmJudge
from mice_allennlp.judges.zero_shot.meaning import EntailmentJudge
from mice_allennlp.judges.zero_shot.reading import ReadingJudge

__all__ = [
    "Aim",
    "ChatJudge",
    "Claim",
    "EntailmentJudge",
    "EvidenceJudge",
    "HarmJudge",
    "InstructionJudge",
    "Judge",
    "MaskedLmJudge",
    "ReadingJudge",
]
