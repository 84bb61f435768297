"""
A decoding loop for T5 and Flan-T5 that is built for many short samples of few prompts.

A prompt's keys and values are computed once and shared by its samples, finished samples leave
the batch, and the matrices run in int8 on a CPU.
"""

from functools import partial
from typing import Any

import torch

from mice_allennlp.editors.t5.grammar import Drafts
from mice_allennlp.nn.bfloat16 import in_bfloat16
from mice_allennlp.nn.devices import has_bfloat16, padded
from mice_allennlp.nn.int8_products import Int8Matrix, Int8Product, Product
from mice_allennlp.nn.quantization import int8_copy


def matrix_product(weight: torch.Tensor, int8: bool) -> Product:
    if int8:
        return Int8Product(Int8Matrix.of(weight))
    return partial(torch.nn.functional.linear, weight=weight)


class _Layer:
    def __init__(self, block: Any, int8: bool) -> None:
        own, cross, feed = block.layer
        self.norms = [own.layer_norm, cross.layer_norm, feed.layer_norm]
        attention, cross, dense = own.SelfAttention, cross.EncDecAttention, feed.DenseReluDense
        self.heads = attention.n_heads
        self.gated = hasattr(dense, "wi_0")
        self.activation = dense.act
        inward = [dense.wi_0, dense.wi_1] if self.gated else [dense.wi]
        self.qkv, self.own_out, self.cross_q, self.cross_out, self.feed_in = (
            matrix_product(torch.cat([linear.weight for linear in group]), int8)
            for group in (
                [attention.q, attention.k, attention.v],
                [attention.o],
                [cross.q],
                [cross.o],
                inward,
            )
        )
        self.cross_k, self.cross_v = (matrix_product(m.weight, int8) for m in (cross.k, cross.v))
        # This one's inputs have outliers that 8 bits cannot hold beside the other values.
        self.feed_out = in_bfloat16(dense.wo) if int8 else dense.wo

    def memory(self, encoded: torch.Tensor) -> list[torch.Tensor]:
        """The prompts' keys and values. Shapes: (prompts, heads, positions, width)."""
        return [
            linear(encoded).unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()
            for linear in (self.cross_k, self.cross_v)
        ]

    def feed(self, hidden: torch.Tensor) -> torch.Tensor:
        inner = self.feed_in(self.norms[2](hidden))
        if self.gated:
            gate, value = inner.chunk(2, -1)
            return self.feed_out(self.activation(gate) * value)
        return self.feed_out(self.activation(inner))


class FastDecoder:
    """
    `reduced` means int8 on a CPU, and bfloat16 on a GPU, where float16 would overflow. With a
    `typical` prompt to calibrate on, the encoder runs in int8 too.
    """

    def __init__(self, model: Any, reduced: bool, typical: list[int] | None = None) -> None:
        on_cpu = model.device.type == "cpu"
        if reduced and not on_cpu and has_bfloat16(model.device):
            model = model.to(torch.bfloat16)
        self.model = model
        self.is_int8 = int8 = reduced and on_cpu
        self.encoder = model.encoder
        if int8 and typical:
            calibrate = partial(model.encoder, torch.tensor([typical]))
            copied = int8_copy(model.encoder, calibrate, beside=True, spared=".wo")
            self.encoder = copied or model.encoder
        self.layers = [_Layer(block, int8) for block in model.decoder.block]
        self.head = matrix_product(model.lm_head.weight, int8)
        config = model.config
        scaled = getattr(config, "scale_decoder_outputs", config.tie_word_embeddings)
        self.output_scale = config.d_model**-0.5 if scaled else 1.0

    @torch.no_grad()
    def complete(self, drafts: Drafts) -> None:
        state = self.start([request.source for request in drafts.requests])
        # Until their first free token, a prompt's samples are all the same.
        logits = state.step([drafts.grammar.codec.sentinels[0]] * len(drafts.requests))
        kept = [row // drafts.count for row in drafts.unfinished]
        state.keep(kept)
        logits = logits[kept]
        while True:
            rows = drafts.unfinished
            tokens = drafts.advance(logits).tolist()
            going = set(drafts.unfinished)
            kept = [i for i, row in enumerate(rows) if row in going]
            if not kept:
                return
            if len(kept) < len(rows):
                state.keep(kept)
            logits = state.step([tokens[i] for i in kept])

    @torch.no_grad()
    def start(self, sources: list[list[int]]) -> "DecoderState":
        state = DecoderState(self, *padded(sources, self.model.device))
        state.step([self.model.config.decoder_start_token_id] * len(sources))
        return state


class DecoderState:
    """The samples being decoded, sorted by prompt, with what they have attended to so far."""

    def __init__(self, decoder: FastDecoder, ids: torch.Tensor, mask: torch.Tensor) -> None:
        self.decoder = decoder
        encoded = decoder.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        self.memory = [layer.memory(encoded) for layer in decoder.layers]
        self.padding = ~mask[:, None, None, :]
        self.past: list[torch.Tensor] = []  # for each layer: (samples, 2, heads, room, width)
        self.length = 0
        self.prompt = self.slot = torch.arange(len(ids), device=ids.device)
        self.keep(list(range(len(ids))))

    def keep(self, samples: list[int]) -> None:
        """Goes on with these samples, in order. One that is named twice is copied."""
        self.past = [each[samples] for each in self.past]
        self.prompt = self.prompt[samples]
        # Each sample's place among those of its prompt.
        places = torch.arange(len(samples), device=self.prompt.device)
        self.slot = places - torch.searchsorted(self.prompt, self.prompt)
        self.slots = int(self.slot.max()) + 1

    @torch.no_grad()
    def step(self, tokens: list[int]) -> torch.Tensor:
        """Feeds each sample a token, and gives the next one's logits: (samples, vocabulary)."""
        stack = self.decoder.model.decoder
        hidden = stack.embed_tokens(self.prompt.new_tensor(tokens))
        self.length += 1
        if not self.past or self.length > self.past[0].size(3):
            self._make_room(hidden, self.length + min(self.length + 2, 15))
        bias = self.bias[:, :, self.length - 1 : self.length, : self.length]
        for layer, past, memory in zip(self.decoder.layers, self.past, self.memory, strict=True):
            qkv = layer.qkv(layer.norms[0](hidden)).unflatten(-1, (3, layer.heads, -1))
            past[:, :, :, self.length - 1] = qkv[:, 1:]
            keys, values = past[:, :, :, : self.length].unbind(1)
            weights = (qkv[:, 0, :, None] @ keys.transpose(-1, -2) + bias).softmax(-1)
            hidden = hidden + layer.own_out((weights @ values).flatten(1))
            queries = layer.cross_q(layer.norms[1](hidden)).unflatten(-1, (layer.heads, -1))
            hidden = hidden + layer.cross_out(self._read_prompts(queries, *memory))
            hidden = hidden + layer.feed(hidden)
        return self.decoder.head(stack.final_layer_norm(hidden) * self.decoder.output_scale)

    def _read_prompts(
        self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor
    ) -> torch.Tensor:
        """Cross-attention, with a prompt's samples as the query positions of one sequence."""
        grid = queries.new_zeros(len(keys), self.slots, *queries.shape[1:])
        grid[self.prompt, self.slot] = queries
        scores = grid.transpose(1, 2) @ keys.transpose(-1, -2)
        weights = scores.masked_fill_(self.padding, -torch.inf).softmax(-1)
        return (weights @ values).transpose(1, 2)[self.prompt, self.slot].flatten(1)

    def _make_room(self, hidden: torch.Tensor, room: int) -> None:
        model = self.decoder.model
        self.bias = model.decoder.block[0].layer[0].SelfAttention.compute_bias(room, room)
        shape = (len(hidden), 2, model.config.num_heads, room, model.config.d_kv)
        grown = [hidden.new_empty(shape) for _ in self.decoder.layers]
        for new, old in zip(grown, self.past, strict=False):
            new[:, :, :, : old.size(3)] = old
        self.past = grown
