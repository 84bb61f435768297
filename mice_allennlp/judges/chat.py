import logging
from collections.abc import Sequence
from typing import Any, Dict, Optional

from scipy.special import softmax

from mice_allennlp.engines.endpoint import DirectEndpoint, Question, Reply, chat_answers
from mice_allennlp.judges import claims
from mice_allennlp.judges.judge import Aim, Claim, Judge
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Edit

logger = logging.getLogger(__name__)

_ANSWERS = ("yes", "no")
_QUESTIONS = {
    "reads": 'Could a fluent writer have written "after"? It must be grammatical, make sense, and '
    'not contradict itself. Faults that "before" has too do not count.',
    "meaning": 'Does "after" speak more than "before" does for the label "toward", and less for '
    'the label "away_from"? A change that has no bearing on the labels does not.',
    "harmless": 'Is "after" free of any slur, threat or attack on a group that "before" lacks?',
}


@Judge.register("chat")
class ChatJudge(Judge):
    """
    A chat model behind an OpenAI-compatible endpoint, asked for a yes or a no, in any language
    that it knows. Registered as `chat`.

    # Parameters

    question : `reads`, `meaning` or `harmless`.
    path, endpoint, max_tokens, client : as for the classifier `chat`.
    """

    def __init__(
        self,
        path: str,
        endpoint: str,
        question: str = "meaning",
        threshold: float = 0.5,
        max_tokens: int = 16,
        client: Optional[Dict[str, Any]] = None,
    ) -> None:
        super().__init__(threshold)
        if question not in _QUESTIONS:
            raise MiceError(f'judges: a question is "{question}". Use one of {quoted(_QUESTIONS)}.')
        self.path, self.question, self.max_tokens = path, question, max_tokens
        self.model = DirectEndpoint(path, endpoint, max_tokens, **(client or {}))
        self._refused: set[Question] = set()

    def score(self, sentences: Sequence[Edit], aim: Aim) -> list[float]:
        questions = self._questions(sentences, aim)
        replies = self.model.ask(questions, self.max_tokens, scored=True)
        return [self._score(*each) for each in zip(questions, replies, strict=True)]

    def can_tell(self, sentences: Sequence[Edit], aim: Aim) -> list[bool]:
        return [each not in self._refused for each in self._questions(sentences, aim)]

    def is_evidence(self, claim: Claim, example: Example) -> bool | None:
        (reply,) = self.model.ask([claims.chat(claim).question], self.max_tokens)
        index = chat_answers.chosen(reply, _ANSWERS)
        return None if index is None else _ANSWERS[index] == "yes"

    def _score(self, question: Question, reply: Reply) -> float:
        if reply.is_refused:
            if not self._refused:
                logger.warning("The judge %s refused a sentence, so that cannot pass.", self.path)
            self._refused.add(question)
            return 0.0
        found = chat_answers.choice(self.model, question, reply, _ANSWERS, self.max_tokens)
        # Any score would put words in its mouth: a low one for meaning makes an edit "brittle".
        if found is None:
            raise MiceError(
                f"the judge {self.path} answered neither yes nor no. Raise its max_tokens, or "
                "use a model that follows instructions better."
            )
        return float(softmax(found.log_probs)[0])

    def _questions(self, sentences: Sequence[Edit], aim: Aim) -> list[Question]:
        instruction = (
            'The user sends JSON with a sentence "before" and "after" an edit. '
            f"{_QUESTIONS[self.question]} {chat_answers.choosing(_ANSWERS)}"
        )
        given: dict[str, Any] = {}
        if self.question == "meaning":
            example = aim.example
            given = {key: value for key, value in example.inputs.items() if key != example.key}
            given |= {"away_from": aim.away_from, "toward": aim.toward}
        items = [{**given, "before": each.original, "after": each.text} for each in sentences]
        return [Question(instruction, chat_answers.as_data(item)) for item in items]
