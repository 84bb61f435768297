"""A request, in the fullest form that the server takes."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from mice_allennlp.engines.endpoint.reply import Reply, reply_in

# The most that the API allows, and the most that some servers do.
_TOP_LOGPROBS, _FEW_LOGPROBS = 20, 5
# These turn thinking off: the first at llama.cpp and vLLM, and the second at Ollama and OpenAI.
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
# What a server may refuse, in the order in which we suspect it, and how its errors name each.
_OPTIONAL = {
    "chat_template_kwargs": r"chat_template|enable_thinking",
    "reasoning_effort": r"reasoning[ _.-]?effort",
    "top_logprobs": r"top_logprobs",
    "logprobs": r"log[ _-]?prob",
    "temperature": r"temperature",
    "system": r"system[ _-](role|message|prompt|instruction)|\broles?\b|developer instruction",
    "max_tokens": r"max_tokens",
}
# What to suspect, by status, if the error names nothing.
_SUSPECTS = {400: [*_OPTIONAL], 422: [*_OPTIONAL], 403: ["logprobs"]}


class Question(NamedTuple):
    """Our `instruction` is the system's message. Users' text goes only in `data`, the user's."""

    instruction: str
    data: str
    examples: tuple[tuple[str, str], ...] = ()  # earlier turns: what the user says, and the reply

    def messages(self, has_system: bool = True) -> list[dict[str, str]]:
        """Without a system's role, the instruction opens the user's first turn."""
        texts = [*(text for pair in self.examples for text in pair), self.data]
        turns = [(("user", "assistant")[i % 2], text) for i, text in enumerate(texts)]
        if has_system:
            turns.insert(0, ("system", self.instruction))
        else:
            turns[0] = "user", f"{self.instruction}\n\n{texts[0]}"
        # UTF-8 has no lone surrogates.
        return [{"role": r, "content": t.encode(errors="replace").decode()} for r, t in turns]


class Requests:
    """
    Sends them, and remembers what the server refuses. `refusal` is the client's error. Unless the
    model `may_think`, it is asked not to.
    """

    def __init__(self, client: Any, model: str, refusal: type[Exception], may_think: bool) -> None:
        self._client, self._model, self._refusal = client, model, refusal
        self._refused = frozenset(_NO_THINKING if may_think else ())
        self._accepted: frozenset[str] = frozenset()

    def sends(self, name: str) -> bool:
        return name not in self._refused

    def completions(self, question: Question, tokens: int, scored: bool) -> list[Any]:
        """
        Each that the server gave, and so charged for. The last is the one to use. A `Reply` stands
        for one that the server gave as an error.
        """
        known, dropped, unexplained = self._refused, list[str](), None

        def send(without: list[str]) -> Any:
            body = _body(question, tokens, scored, known.union(without))
            try:
                return self._client.chat.completions.create(model=self._model, **body)
            except self._refusal as error:
                if reply := reply_in(error):
                    return reply
                raise

        while True:
            try:
                found = [send(dropped)]
                break
            except self._refusal as error:
                sent = _in_use(scored, known.union(dropped))
                named = _named(error, sent)
                unexplained = unexplained or (None if named else error)
                if not (suspects := named or self._suspects(error, sent)):
                    raise unexplained or error from None
                dropped.append(suspects[0])
        for name in reversed(dropped[:-1]):  # Only the last is sure to have been at fault.
            others = [each for each in dropped if each != name]
            if name in _in_use(scored, known.union(others)):
                with suppress(self._refusal):
                    found.append(send(others))
                    dropped = others
        self._refused |= {*dropped}
        if not isinstance(found[-1], Reply):  # A filter may come before any look at the rest.
            self._accepted |= {*_in_use(scored, self._refused)}
        return found

    def _suspects(self, error: Any, sent: list[str]) -> list[str]:
        """What has worked before is not at fault: the row is, as by its length."""
        suspects = _SUSPECTS.get(error.status_code, [])
        return [name for name in sent if name in suspects and name not in self._accepted]


def _named(error: Any, sent: list[str]) -> list[str]:
    if error.status_code in (401, 429):
        return []
    if error.param in sent:
        return [error.param]
    return [name for name in sent if re.search(_OPTIONAL[name], str(error.body), re.IGNORECASE)]


def _in_use(scored: bool, refused: frozenset[str]) -> list[str]:
    unused = () if scored and "logprobs" not in refused else ("logprobs", "top_logprobs")
    return [name for name in _OPTIONAL if name not in refused and name not in unused]


def _body(question: Question, tokens: int, scored: bool, refused: frozenset[str]) -> dict[str, Any]:
    used = _in_use(scored, refused)
    body: dict[str, Any] = {
        "messages": question.messages("system" in used),
        "max_tokens" if "max_tokens" in used else "max_completion_tokens": tokens,
        "extra_body": {name: value for name, value in _NO_THINKING.items() if name in used},
    }
    if "temperature" in used:
        body["temperature"] = 0
    if "logprobs" in used:
        top = _TOP_LOGPROBS if "top_logprobs" in used else _FEW_LOGPROBS
        body |= {"logprobs": True, "top_logprobs": top}
    return body
