from collections.abc import Mapping
from typing import Any

from mice_allennlp.engines.endpoint import DirectEndpoint
from mice_allennlp.engines.engine import WRITING, Chat, Engine
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.messages.steps import waiting_for


class RemoteEngine(Engine):
    """A model behind an OpenAI-compatible endpoint."""

    def __init__(self, name: str, url: str, max_tokens: int, client: Mapping[str, Any]) -> None:
        self.endpoint = DirectEndpoint(name, url, max_tokens, part="editor", **client)

    def reply(self, chat: Chat, max_tokens: int, start: str = "", until: str = "") -> str:
        """The API cannot force a start, so the reply is whole, whatever `start` and `until` are."""
        with waiting_for(WRITING):
            (reply,) = self.endpoint.ask([chat.question], max_tokens)
        if reply.is_cut and not reply.text:
            raise MiceError(
                "the editor's reply was cut off while it thought. "
                f"Pass {option('editor.max_tokens', 4096)}."
            )
        return "" if reply.is_cut else reply.text
