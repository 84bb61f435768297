"""Each answer's probability, from the log-probabilities of the tokens of a chat model's reply."""

import re
from collections.abc import Sequence

import numpy as np

from mice_allennlp.engines.endpoint.reply import SPECIAL_TOKEN, Reply

# The log-probability of an answer that a server with no log-probabilities did not give.
NOT_GIVEN = -92.0
# Below this, what the listed tokens leave over is lost in their rounding.
_ROUNDING = 1e-6


def log_probs(reply: Reply, answers: Sequence[str], given: int) -> np.ndarray:
    """
    Follows the reply's own answer, `given`, token by token, until no other starts as it does. Each
    other answer is scored where it parts from that one. Answers that part from it with the same
    token share that token's probability equally, since the server says nothing of what follows.
    """
    names = [answer.casefold() for answer in answers]
    probs, left, written, mass = np.zeros(len(names)), set(range(len(names))), "", 1.0
    for token, tops in _from_answer(reply, names[given]):
        staying = _fitting(_extended(written, token), names)
        if len(left) == 1 or len(tops) < 2 or given not in staying:
            break
        listed = dict(zip(tops, np.exp(list(tops.values())), strict=True))
        onward = 0.0
        for other, probability in listed.items():
            fitting = _fitting(_extended(written, other), names)
            if fitting == staying:
                onward += probability
            elif fitting:
                probs[list(fitting)] += mass * probability / len(fitting)
        # An answer that is not listed is at most as likely as the last token that is.
        most = min(*listed.values(), max(1 - sum(listed.values()), _ROUNDING))
        probs[[i for i in left - staying if not probs[i]]] = mass * most
        left, written, mass = staying, _extended(written, token), mass * onward
    probs[given] += mass
    return np.log(np.maximum(probs, np.exp(NOT_GIVEN)))


def _from_answer(reply: Reply, name: str) -> list[tuple[str, dict[str, float]]]:
    """The reply's tokens, from the one that starts the answer."""
    for start, (first, _) in enumerate(reply.tokens):
        written = _extended("", first)
        for token, _ in reply.tokens[start + 1 :] if written else ():
            if not name.startswith(written):
                break
            written = _extended(written, token)
        if _fitting(written, [name]):
            return reply.tokens[start:]
    return []


def _extended(written: str, token: str) -> str:
    is_end = not token or SPECIAL_TOKEN.fullmatch(token)
    return (written + ("\n" if is_end else token)).lstrip(" \n\"'*(`").casefold()


def _fitting(written: str, names: Sequence[str]) -> set[int]:
    """The answers that start so; or else the longest one that has been written in full."""
    if started := {i for i, name in enumerate(names) if written and name.startswith(written)}:
        return started
    whole = [name for name in names if re.match(rf"{re.escape(name)}\W", written)]
    return {names.index(max(whole, key=len))} if whole else set()
