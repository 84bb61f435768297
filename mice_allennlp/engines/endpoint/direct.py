"""A chat model that works for us, as the editor or a judge."""

from typing import Any

from mice_allennlp.engines.endpoint.endpoint import Endpoint
from mice_allennlp.engines.endpoint.reply import Reply
from mice_allennlp.engines.endpoint.request import Question
from mice_allennlp.store.replies import Cost

# Without this mark, SmolLM3's template adds today's date and more to our instruction.
OVERRIDE = "/system_override"
_READY = Question("Reply with one word.", "Ready?")


class DirectEndpoint(Endpoint):
    """
    The model is asked not to think, and gets our instruction as it would on this machine. Making
    one asks the server for a reply of up to `tokens`, and so fails if every row would.
    """

    may_think = False

    def __init__(self, path: str, endpoint: str, tokens: int, **client: Any) -> None:
        super().__init__(path, endpoint, **client)
        plain = self._prompt_length(_READY, tokens)
        # The API shows no template, but only one that knows the mark writes less with it.
        self._takes_mark = self._requests.sends("chat_template_kwargs") and (
            0 < self._prompt_length(marked(_READY), tokens) < plain
        )

    def _prompt_length(self, question: Question, tokens: int) -> int:
        _, costs = super()._send(question, tokens, scored=False)
        self._replies.add("", None, costs)
        return costs[-1].prompt_tokens

    def _send(self, question: Question, tokens: int, scored: bool) -> tuple[Reply, list[Cost]]:
        return super()._send(marked(question) if self._takes_mark else question, tokens, scored)


def marked(question: Question) -> Question:
    return question._replace(instruction=f"{question.instruction} {OVERRIDE}")
