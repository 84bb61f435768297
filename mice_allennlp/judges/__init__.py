from mice_allennlp.judges.chat import ChatJudge
from mice_allennlp.judges.evidence import EvidenceJudge
from mice_allennlp.judges.instruction import InstructionJudge
from mice_allennlp.judges.judge import Aim, Claim, Judge
from mice_allennlp.judges.masked_lm import MaskedLmJudge

__all__ = [
    "Aim",
    "ChatJudge",
    "Claim",
    "EvidenceJudge",
    "InstructionJudge",
    "Judge",
    "MaskedLmJudge",
]
