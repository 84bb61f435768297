"""Decoding under a constraint, so that the output is always `<0> words <1> words … <n>`."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import torch

from mice_allennlp.editors.t5.codec import Codec

_FAR_BEHIND = 7.0  # nats


class Request(NamedTuple):
    """An encoded prompt, and the most tokens that each of its spans may take."""

    source: list[int]
    limits: list[int]


class Sampling(NamedTuple):
    top_k: int
    top_p: float


class Grammar:
    """Which tokens can do what. Built once for a model."""

    def __init__(self, codec: Codec, vocab_size: int, device: torch.device) -> None:
        self.codec = codec
        self.closers = torch.tensor([*codec.sentinels, codec.end], device=device)
        pieces = [None if i in codec.special else codec.pieces.get(i) for i in range(vocab_size)]
        self.not_text = torch.tensor([i for i, p in enumerate(pieces) if p is None], device=device)
        # A span starts at a word's start, so its first piece cannot be the tail of a word.
        self.word_tails = torch.tensor([bool(p and p[0].isalnum()) for p in pieces], device=device)


class Drafts:
    """
    `count` drafts for each request, written one token at a time after the first sentinel.

    With `sampling`, tokens are drawn at random. Without, the drafts of a request open with its
    `count` likeliest tokens, one each, and go on greedily, so that no two are alike. One that is
    given up has a log-probability of minus infinity.
    """

    def __init__(
        self,
        grammar: Grammar,
        requests: Sequence[Request],
        count: int,
        sampling: Sampling | None,
        generator: torch.Generator,
    ) -> None:
        self.grammar, self.requests, self.count, self.sampling = grammar, requests, count, sampling
        self.spans: list[list[list[int]]] = [[[]] for _ in range(len(requests) * count)]
        self.log_probs = [0.0] * len(self.spans)
        self.unfinished = list(range(len(self.spans)))
        self._generator, self._started = generator, False

    def advance(self, logits: torch.Tensor) -> torch.Tensor:
        """Chooses each unfinished draft's next token. `logits`: (unfinished, vocabulary)."""
        rows, grammar = self.unfinished, self.grammar
        scores = logits.float().log_softmax(-1)
        # Any sentinel, or the end token, means that the model is done with this span.
        closing = scores[:, grammar.closers].logsumexp(-1)
        scores.index_fill_(1, grammar.not_text, -torch.inf)
        sentinels = [grammar.codec.sentinels[len(self.spans[row])] for row in rows]
        for i, row in enumerate(rows):
            written = self.spans[row]
            if len(written[-1]) >= self._limits(row)[len(written) - 1]:
                scores[i] = -torch.inf
            elif not written[-1]:
                scores[i].masked_fill_(grammar.word_tails, -torch.inf)
        scores[range(len(rows)), sentinels] = closing

        tokens = self._choose(scores)
        chosen = scores.gather(1, tokens[:, None])[:, 0]
        self.unfinished = []
        steps = zip(rows, tokens.tolist(), chosen.tolist(), sentinels, strict=True)
        for row, token, log_prob, sentinel in steps:
            self.log_probs[row] += log_prob
            if token != sentinel:
                self.spans[row][-1].append(token)
            elif len(self.spans[row]) == len(self._limits(row)):
                continue
            else:
                self.spans[row].append([])
            self.unfinished.append(row)
        self._started = True
        if self.sampling is None:
            self._drop_the_unlikely()
        return tokens

    def _drop_the_unlikely(self) -> None:
        """Those far behind a finished draft of their request. They are the ones that run on."""
        best, going = [-inf] * len(self.requests), set(self.unfinished)
        for row, log_prob in enumerate(self.log_probs):
            if row not in going:
                best[row // self.count] = max(best[row // self.count], log_prob)
        for row in going:
            if self.log_probs[row] < best[row // self.count] - _FAR_BEHIND:
                self.log_probs[row] = -inf
        self.unfinished = [row for row in self.unfinished if self.log_probs[row] > -inf]

    def _limits(self, row: int) -> list[int]:
        return self.requests[row // self.count].limits

    def _choose(self, scores: torch.Tensor) -> torch.Tensor:
        if self.sampling is None:
            if self._started:
                return scores.max(-1).indices
            values, tokens = scores[:: self.count].topk(min(self.count, scores.size(1)))
            tokens = torch.where(values.isfinite(), tokens, tokens[:, :1])
            return tokens[:, torch.arange(self.count) % tokens.size(1)].flatten()
        values, tokens = scores.topk(min(self.sampling.top_k, scores.size(1)))
        probs = values.softmax(-1)
        probs[probs.cumsum(-1) - probs >= self.sampling.top_p] = 0
        # Drawn on the CPU, so that a seed means the same on every device.
        drawn = torch.multinomial(probs.cpu(), 1, generator=self._generator)
        return tokens.gather(1, drawn.to(tokens.device))[:, 0]
