import re
from typing import NamedTuple

from mice_allennlp.engines.endpoint import Question
from mice_allennlp.engines.endpoint.direct import OVERRIDE, marked

# Whatever opens one of a model's control tokens, such as <|im_end|>, </think> or [INST].
_OPENING = re.compile(r"<(?=\S)|\[(?=/?[A-Z_]+\])")


class Chat(NamedTuple):
    """`instruction` and `examples` are ours. Users' text goes only in `data`."""

    instruction: str
    examples: tuple[tuple[str, str], ...]  # each is what the user says, and the reply
    data: str

    @property
    def question(self) -> Question:
        """With a space in whatever could pose as a control token."""
        data = _OPENING.sub(r"\g<0> ", self.data.encode(errors="replace").decode())
        return Question(self.instruction, data, self.examples)

    def messages(self, template: str = "") -> list[dict[str, str]]:
        """For a model with that chat template."""
        return (marked(self.question) if OVERRIDE in template else self.question).messages()


class Engine:
    """Runs an instruction model."""

    def reply(self, chat: Chat, max_tokens: int) -> str:
        """The likeliest reply, with no thinking. It is empty if it was cut off or refused."""
        raise NotImplementedError
