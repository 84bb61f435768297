"""An engine whose tokens we handle ourselves, and which answers several threads together."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import takewhile
from queue import SimpleQueue

from mice_allennlp.engines.engine import Chat, Engine


@dataclass(eq=False)
class Request:
    prompt: list[int]
    max_tokens: int
    until: str = ""
    tokens: list[int] = field(default_factory=list)  # written so far
    log_prob: float = 0  # of a reply of one token, where the engine gives it
    answered: Future = field(default_factory=Future)


class TokenEngine(Engine):
    """It decodes on a thread of its own. `ends` are the tokens that end a reply."""

    def __init__(self, ends: list[int]) -> None:
        self.ends, self._thread = ends, ThreadPoolExecutor(1)
        self._waiting: SimpleQueue[Request] = SimpleQueue()
        self._taken: list[Request] = []

    def encode(self, chat: Chat, start: str = "") -> list[int]:
        raise NotImplementedError

    def decode(self, tokens: list[int]) -> str:
        raise NotImplementedError

    def _answer_waiting(self) -> None:
        """Gives tokens to the requests that it `_take`s, and marks each as answered."""
        raise NotImplementedError

    def answer(self, request: Request) -> Request:
        """With the likeliest tokens after its prompt."""
        self._waiting.put(request)
        self._thread.submit(self._serve)
        request.answered.result()
        return request

    def _written(self, chat: Chat, start: str, max_tokens: int, until: str) -> tuple[str, bool]:
        return self._read(self.answer(Request(self.encode(chat, start), max_tokens, until)))

    def _read(self, request: Request) -> tuple[str, bool]:
        """The text before the first end token, and whether that is all that was asked for."""
        tokens = request.tokens[: request.max_tokens]
        kept = list(takewhile(lambda token: token not in self.ends, tokens))
        # Decoded alone, the first token may lose its space.
        text = self.decode(request.prompt + kept)[len(self.decode(request.prompt)) :]
        return text, len(kept) < len(tokens) or bool(request.until and request.until in text)

    def _is_done(self, request: Request) -> bool:
        return len(request.tokens) >= request.max_tokens or self._read(request)[1]

    def _take(self, most: int) -> list[Request]:
        found = [self._waiting.get() for _ in range(min(most, self._waiting.qsize()))]
        self._taken += found
        return found

    def _serve(self) -> None:
        self._taken = []
        try:
            self._answer_waiting()
        except Exception as error:
            for request in self._taken:
                if not request.answered.done():
                    request.answered.set_exception(error)
