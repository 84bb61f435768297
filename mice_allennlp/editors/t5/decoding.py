"""Writing drafts with transformers' `generate`, for any sequence-to-sequence model."""

from typing import Any

import torch
from transformers import LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from mice_allennlp.editors.t5.grammar import Drafts
from mice_allennlp.engines.devices import padded


@torch.no_grad()
def complete(model: Any, drafts: Drafts) -> None:
    codec = drafts.grammar.codec
    ids, mask = padded([request.source for request in drafts.requests], model.device)
    # A prompt is encoded once for all of its drafts.
    states = model.get_encoder()(input_ids=ids, attention_mask=mask)[0]

    def force_the_drafts_choice(written: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        tokens = torch.full_like(written[:, 0], codec.end)
        if written.size(1) == 1:
            tokens[:] = codec.sentinels[0]
        elif rows := drafts.unfinished:
            tokens[rows] = drafts.advance(scores[rows])
        return torch.full_like(scores, -torch.inf).scatter_(1, tokens[:, None], 0.0)

    model.generate(
        encoder_outputs=BaseModelOutput(states.repeat_interleave(drafts.count, 0)),
        attention_mask=mask.repeat_interleave(drafts.count, 0),
        do_sample=False,
        num_beams=1,
        max_new_tokens=max(sum(r.limits) + len(r.limits) for r in drafts.requests) + 2,
        logits_processor=LogitsProcessorList([force_the_drafts_choice]),
    )
