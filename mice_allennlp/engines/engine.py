import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from jinja2 import TemplateError

from mice_allennlp.engines.endpoint import Question
from mice_allennlp.engines.endpoint.direct import OVERRIDE, marked
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.messages.steps import waiting_for

WRITING = "the editor to write"
# Whatever opens one of a model's control tokens, such as <|im_end|>, </think> or [INST].
_OPENING = re.compile(r"<(?=\S)|\[(?=/?[A-Z_]+\])")
# For a chat template. An edit must not depend on the day.
_VARIABLES = {"add_generation_prompt": True, "enable_thinking": False, "strftime_now": lambda _: ""}


class Chat(NamedTuple):
    """`instruction` and `examples` are ours. Users' text goes only in `data`."""

    instruction: str
    examples: tuple[tuple[str, str], ...]  # each is what the user says, and the reply
    data: str

    @property
    def question(self) -> Question:
        return Question(self.instruction, _guarded(self.data), self.examples)

    def messages(self, template: str = "") -> list[dict[str, str]]:
        """For a model with that chat template."""
        return (marked(self.question) if OVERRIDE in template else self.question).messages()

    def prompt(self, template: str, render: Callable[..., str]) -> str:
        """
        `render` fills in the template, from messages and variables. If it refuses a system's
        message, or leaves it out, the instruction opens the user's first turn.
        """
        with suppress(TemplateError):
            if self.instruction.strip() in (found := render(self.messages(template), **_VARIABLES)):
                return found
        return render(self.question.messages(has_system=False), **_VARIABLES)


class Engine:
    """Runs an instruction model."""

    def reply(self, chat: Chat, max_tokens: int, start: str = "", until: str = "") -> str:
        """
        The likeliest reply that begins with `start`, which may be users' text. It ends as soon as
        what follows has `until`. It is empty if it was refused, or cut off after `max_tokens` more.
        """
        # A token carries the space before its word, so the model must write that space itself.
        forced = start.rstrip()
        with waiting_for(WRITING):
            written, is_whole = self._written(chat, _guarded(forced), max_tokens, until)
        if until and until in written:
            written, is_whole = written[: written.index(until)] + until, True
        return start + written.removeprefix(start[len(forced) :]) if is_whole else ""

    def _written(self, chat: Chat, start: str, max_tokens: int, until: str) -> tuple[str, bool]:
        """What follows `start`, and whether the model ended it. It may run on past `until`."""
        raise NotImplementedError

    def first_token(self, chat: Chat) -> tuple[str, float]:
        """The likeliest start of a reply, with its log-probability. It may be empty."""
        raise NotImplementedError


def _guarded(text: str) -> str:
    """With a space in whatever could pose as a control token."""
    return _OPENING.sub(r"\g<0> ", text.encode(errors="replace").decode())


def end_tokens(saved: int | list[int] | None, tokenizers: int | None) -> list[int]:
    """Those that were `saved` for generating, and the tokenizer's own. Tuning may change either."""
    listed = [tokenizers, *(saved if isinstance(saved, list) else [saved])]
    if not (found := [token for token in dict.fromkeys(listed) if token is not None]):
        raise MiceError("the editor names no end token. Give it one in generation_config.json.")
    return found
