"""transformers' `generate` under a constraint, so that it writes `<0> words <1> words … <n>`."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import torch
from transformers import LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from mice_allennlp.editors.editor import Filling
from mice_allennlp.editors.t5.codec import Codec
from mice_allennlp.engines.devices import padded

_FAR_BEHIND = 7.0  # nats

Draw = Callable[[torch.Tensor], torch.Tensor]  # from (drafts, vocabulary) scores, a token each


class Request(NamedTuple):
    """An encoded prompt, and the most tokens that each of its spans may take."""

    source: list[int]
    limits: list[int]


class Decoder:
    def __init__(self, model: Any, codec: Codec) -> None:
        self.model, self.codec, device = model, codec, model.device
        size = model.config.vocab_size
        pieces = [None if i in codec.special else codec.pieces.get(i) for i in range(size)]
        self._closers = torch.tensor([*codec.sentinels, codec.end], device=device)
        self._not_text = torch.tensor([piece is None for piece in pieces], device=device)
        self._word_tails = torch.tensor([bool(p and p[0].isalnum()) for p in pieces], device=device)

    @torch.no_grad()
    def fill(self, requests: list[Request], count: int, draw: Draw | None) -> list[list[Filling]]:
        """
        `count` drafts for each request. Without `draw`, they open with its likeliest tokens, one
        each, and go on greedily. Those far behind a finished one would run on, and are left out.
        """
        ids, mask = padded([request.source for request in requests], self.model.device)
        limits, is_span = padded([r.limits for r in requests for _ in range(count)], ids.device)
        log_probs = torch.zeros(len(limits), device=ids.device)

        def force_next_tokens(written: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            is_sentinel = (written[..., None] == self._closers[:-1]).any(-1).int()
            span, length = is_sentinel.sum(1) - 1, is_sentinel.flip(1).argmax(1)
            going = (span >= 0) & (span < is_span.sum(1))
            if draw is None:
                best = log_probs.masked_fill(going, -inf).view(-1, count).amax(1)
                log_probs[going & (log_probs < best.repeat_interleave(count) - _FAR_BEHIND)] = -inf
            tokens = torch.where(span < 0, self._closers[0], self._closers[-1])
            if (going := going & log_probs.isfinite()).any():
                span, length = span[going], length[going]
                scores = self._allowed(logits[going], span, length, limits[going, span])
                opens = written.size(1) == 2
                chosen = draw(scores) if draw else _likeliest(scores, count if opens else 1)
                tokens[going] = chosen
                log_probs[going] += scores.gather(1, chosen[:, None])[:, 0]
            return torch.full_like(logits, -inf).scatter_(1, tokens[:, None], 0.0)

        # A prompt is encoded once for all of its drafts.
        states = self.model.get_encoder()(input_ids=ids, attention_mask=mask)[0]
        drafts = self.model.generate(
            encoder_outputs=BaseModelOutput(states.repeat_interleave(count, 0)),
            attention_mask=mask.repeat_interleave(count, 0),
            do_sample=False,
            num_beams=1,
            max_new_tokens=max(sum(r.limits) + len(r.limits) for r in requests) + 2,
            logits_processor=LogitsProcessorList([force_next_tokens]),
        )
        found = list(map(Filling, map(self.codec.fills, drafts.tolist()), log_probs.tolist()))
        starts = range(0, len(found), count)
        return [[each for each in found[i : i + count] if each.log_prob > -inf] for i in starts]

    def _allowed(
        self, logits: torch.Tensor, span: torch.Tensor, length: torch.Tensor, limit: torch.Tensor
    ) -> torch.Tensor:
        """Log-probabilities of what may follow `length` tokens of a span: text, or its sentinel."""
        scores = logits.float().log_softmax(-1)
        # Any sentinel, or the end token, means that the model is done with this span.
        closing = scores[:, self._closers].logsumexp(-1, keepdim=True)
        splits_a_word = (length == 0)[:, None] & self._word_tails
        scores[self._not_text | splits_a_word | (length >= limit)[:, None]] = -inf
        return scores.scatter_(1, self._closers[span + 1, None], closing)


def sampled(top_k: int, top_p: float, seed: int) -> Draw:
    """Draws on the CPU, so that a seed means the same on every device."""
    generator = torch.Generator().manual_seed(seed)

    def draw(scores: torch.Tensor) -> torch.Tensor:
        values, tokens = scores.topk(min(top_k, scores.size(1)))
        probs = values.softmax(-1)
        probs[probs.cumsum(-1) - probs >= top_p] = 0
        drawn = torch.multinomial(probs.cpu(), 1, generator=generator)
        return tokens.gather(1, drawn.to(tokens.device))[:, 0]

    return draw


def _likeliest(scores: torch.Tensor, count: int) -> torch.Tensor:
    """Each run of `count` drafts has the same scores, and gets their best tokens in order."""
    values, tokens = scores[::count].topk(min(count, scores.size(1)))
    tokens = torch.where(values.isfinite(), tokens, tokens[:, :1])
    return tokens[:, torch.arange(count) % tokens.size(1)].flatten()
