"""Asking a chat model: several questions at once, and none twice."""

import copy
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any

from mice_allennlp.engines.endpoint.credentials import Credentials, check_url
from mice_allennlp.engines.endpoint.reply import Reply, reply_of
from mice_allennlp.engines.endpoint.request import Question, Requests
from mice_allennlp.files.digests import digest
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.messages.extras import extra
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.store.replies import Cost, Replies

# What reading a reply raises, if the server sent something else than a chat completion.
_NONSENSE = (AttributeError, LookupError, TypeError, ValueError)
# Seconds to wait after a 429 that names none. The default retries then outlast a minute's quota.
_QUOTA_WAIT = 20
_FIXES = {
    404: "Check the model's name, and that the URL ends as the server's does, often in /v1.",
    429: "Lower concurrency, or check your quota. Then run the command again.",
}


class Endpoint:
    """
    # Parameters

    path : the model's name on the server.
    endpoint : the server's base URL. It has no default, so that nothing is sent unasked.
    key_variable : the environment variable that holds the key, if the server needs one. For
        OpenAI, and for the server in `OPENAI_BASE_URL`, it defaults to `OPENAI_API_KEY`.
    concurrency : the most requests at once, from all threads together.
    timeout : seconds to wait for one reply.
    retries : after a time-out, a 429 or a server's error; with back-off, as `Retry-After` says.
    part : the setting that this model serves, such as `editor`, for advice.
    replies : the file in which a run keeps its replies. Default: they are kept in memory.
    """

    may_think = True

    def __init__(
        self,
        path: str,
        endpoint: str,
        key_variable: str | None = None,
        concurrency: int = 4,
        timeout: float = 120,
        retries: int = 4,
        part: str | None = None,
        replies: str | None = None,
    ) -> None:
        check_url(endpoint)
        require_at_least(1, "client", concurrency=concurrency)
        require_at_least(0, "client", retries=retries)
        if timeout <= 0:
            raise MiceError(f"client.timeout is {timeout}. Give it some seconds.")
        self._openai = extra("openai", "openai")
        self.name_or_path, self.url, self.concurrency = path, endpoint, concurrency
        self._credentials = Credentials(endpoint, key_variable, part)
        client = self._credentials.client(
            self._openai, _wait_for_quota, base_url=endpoint, timeout=timeout, max_retries=retries
        )
        self._requests = Requests(client, path, self._openai.APIStatusError, self.may_think)
        self._replies, self._is_cached = Replies(replies), True
        self._pool = ThreadPoolExecutor(concurrency)
        self._under_way: dict[str, Lock] = {}

    def uncached(self) -> "Endpoint":
        """A copy that sends every question. Its replies are counted, but not kept."""
        twin = copy.copy(self)
        twin._is_cached = False
        return twin

    def ask(self, questions: Sequence[Question], tokens: int, scored: bool = False) -> list[Reply]:
        """
        Replies of at most `tokens`, without the model's thinking. If `scored`, they have
        log-probabilities where there are any.
        """
        distinct = list(dict.fromkeys(questions))
        replies = self._pool.map(lambda each: self._fetched(each, tokens, scored), distinct)
        found = dict(zip(distinct, replies, strict=True))
        return [found[question] for question in questions]

    def forget(self, question: Question, tokens: int, scored: bool = False) -> None:
        """For a reply that was of no use, so that the next try asks the server."""
        if self._is_cached:
            self._replies.forget(self._key(question, tokens, scored))

    def _key(self, question: Question, tokens: int, scored: bool) -> str:
        asked = [question.instruction, question.data, *question.examples]
        return digest([self.url, self.name_or_path, *asked, tokens, scored])

    def _fetched(self, question: Question, tokens: int, scored: bool) -> Reply:
        """Of two threads with the same question, the second waits for the first one's reply."""
        key = self._key(question, tokens, scored)
        try:
            with self._under_way.setdefault(key, Lock()):
                if self._is_cached and (stored := self._replies.get(key)):
                    return Reply(*json.loads(stored))
                reply, costs = self._send(question, tokens, scored)
                is_kept = reply.text and self._is_cached
                self._replies.add(key, json.dumps(reply) if is_kept else None, costs)
                return reply
        finally:
            self._under_way.pop(key, None)

    def _send(self, question: Question, tokens: int, scored: bool) -> tuple[Reply, list[Cost]]:
        fix = "Check the server and its URL."
        try:
            completions = self._requests.completions(question, tokens, scored)
            reply = last if isinstance(last := completions[-1], Reply) else reply_of(last)
            hidden = self._credentials.hidden_in(json.dumps(reply))
            return Reply(*json.loads(hidden)), [*map(_cost, completions)]
        except MiceError as error:
            cause = str(error)
        except self._openai.OpenAIError as error:
            cause, fix = f"{type(error).__name__}: {error}", self._fix(error) or fix
        except _NONSENSE:
            cause = "its reply is no chat completion"
        cause, fix = map(self._credentials.hidden_in, (cause, fix))
        # Outside the handler, so that no traceback shows a reply that repeats the key.
        raise MiceError(f"{self.url}: the request failed ({' '.join(cause.split())[:400]}). {fix}")

    def _fix(self, error: Any) -> str | None:
        status = getattr(error, "status_code", 0)
        if 300 <= status < 400:
            target = error.response.headers.get("location", "").removesuffix("/chat/completions")
            return f"It redirects to {json.dumps(target)}. If you trust that, make it the endpoint."
        return self._credentials.advice if status in (401, 403) else _FIXES.get(status)


def _wait_for_quota(response: Any) -> None:
    """The library's own waits add up to 7 seconds. No wait helps an account that has run out."""
    if response.status_code == 429 and b"insufficient_quota" not in response.read():
        response.headers.setdefault("retry-after", str(_QUOTA_WAIT))


def _cost(completion: Any) -> Cost:
    usage = getattr(completion, "usage", None)
    return Cost(usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else Cost(0, 0)
