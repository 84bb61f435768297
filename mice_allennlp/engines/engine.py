import re
from typing import NamedTuple

# Whatever opens one of a model's control tokens, such as <|im_end|>, </think> or [INST].
_OPENING = re.compile(r"<(?=\S)|\[(?=/?[A-Z_]+\])")


class Chat(NamedTuple):
    """`instruction` and `examples` are ours. Users' text goes only in `data`."""

    instruction: str
    examples: tuple[tuple[str, str], ...]  # each is what the user says, and the reply
    data: str

    @property
    def safe_data(self) -> str:
        """With a space in whatever could pose as a control token."""
        return _OPENING.sub(r"\g<0> ", self.data.encode(errors="replace").decode())

    def messages(self) -> list[dict[str, str]]:
        turns = [*(text for pair in self.examples for text in pair), self.safe_data]
        return [
            {"role": "system", "content": self.instruction},
            *({"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(turns)),
        ]


class Engine:
    """Runs an instruction model."""

    takes_many = False  # Whether it gains from being asked about several rows at once.

    def reply(self, chat: Chat, max_tokens: int) -> str:
        """The likeliest reply, with no thinking. It is empty if it was cut off or refused."""
        raise NotImplementedError
