"""What a chat model answered, without what it thought first."""

import json
import re
from itertools import accumulate
from typing import Any, NamedTuple

from mice_allennlp.engines.thinking import answer_start
from mice_allennlp.messages.errors import MiceError

# Such as <|im_end|>, which some servers list among a reply's tokens.
SPECIAL_TOKEN = re.compile(r"<[^<>\s]+>")
# The codes with which Azure and OpenAI turn a prompt away, and LiteLLM's name for both.
_FILTERED = re.compile(r"content_filter|invalid_prompt|content_?policy_?violation", re.IGNORECASE)
# OpenAI's words, if a model is still thinking when its tokens run out.
_OUT_OF_TOKENS = "max_tokens or model output limit was reached"


class Reply(NamedTuple):
    text: str  # empty if the model refused, or was cut off while it thought
    is_cut: bool
    tokens: list[tuple[str, dict[str, float]]]  # each, with the log-probabilities in its place
    is_refused: bool = False  # by the model, or by the server's filter


REFUSED, CUT_OFF = Reply("", False, [], True), Reply("", True, [])


def reply_of(completion: Any) -> Reply:
    """Gateways report a model's failure in a completion, whose status is 200."""
    choice: Any = (completion.choices or [None])[0]
    error = getattr(completion, "error", None) or getattr(choice, "error", None)
    if error or choice.finish_reason in ("error", "abort"):
        raise MiceError(f"the server reports {json.dumps(error) if error else 'an error'}")
    if getattr(choice.message, "refusal", None) or choice.finish_reason == "content_filter":
        return REFUSED
    scored = (choice.logprobs and choice.logprobs.content) or ()
    tokens = [(each.token, _alternatives(each)) for each in scored]
    content = choice.message.content or ""
    if isinstance(content, list):  # Typed parts, of which the thinking is one.
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return _without_thinking(Reply(str(content), choice.finish_reason == "length", tokens))


def reply_in(error: Any) -> Reply | None:
    """Some servers give status 400 where others give a reply that is filtered or cut off."""
    if error.status_code != 400:
        return None
    if _FILTERED.search(str(error.body)):
        return REFUSED
    return CUT_OFF if _OUT_OF_TOKENS in str(error.body) else None


def _alternatives(token: Any) -> dict[str, float]:
    """JSON has no minus infinity, so a server may write null."""
    listed = (*(token.top_logprobs or ()), token)
    return {each.token: each.logprob for each in listed if each.logprob is not None}


def _without_thinking(reply: Reply) -> Reply:
    """A server may take the thinking out of the text, and still list its tokens."""
    start = answer_start(reply.text)
    text = reply.text[start:].lstrip() if start else reply.text
    if not text.strip():
        return Reply("", reply.is_cut, [])
    pieces = [token for token, _ in reply.tokens]
    written = "".join(pieces)
    last = len(written) - (len(pieces[-1]) if pieces and SPECIAL_TOKEN.fullmatch(pieces[-1]) else 0)
    start = max(answer_start(written), written.rfind(text.strip(), 0, last))
    thought = sum(end <= start for end in accumulate(map(len, pieces)))
    return Reply(text, reply.is_cut, reply.tokens[thought:])
