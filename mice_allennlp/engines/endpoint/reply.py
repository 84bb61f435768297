"""What a chat model answered, without what it thought first."""

import re
from itertools import accumulate
from typing import Any, NamedTuple

from mice_allennlp.engines.thinking import answer_start

# Such as <|im_end|>, which some servers list among a reply's tokens.
SPECIAL_TOKEN = re.compile(r"<[^<>\s]+>")


class Reply(NamedTuple):
    text: str  # empty if the model refused, or was cut off while it thought
    is_cut: bool
    tokens: list[tuple[str, dict[str, float]]]  # each, with the log-probabilities in its place


def reply_of(choice: Any) -> Reply:
    if getattr(choice.message, "refusal", None) or choice.finish_reason == "content_filter":
        return Reply("", False, [])
    scored = (choice.logprobs and choice.logprobs.content) or ()
    tokens = [(each.token, _alternatives(each)) for each in scored]
    content = choice.message.content or ""
    if isinstance(content, list):  # Typed parts, of which the thinking is one.
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return _without_thinking(Reply(str(content), choice.finish_reason == "length", tokens))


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
