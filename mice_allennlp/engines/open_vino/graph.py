"""
A model of the Llama family as an OpenVINO graph. Tracing it in torch, as optimum-intel does, would
need all its weights in memory at once, and a transformers that knows it. OpenVINO's own reader of
GGUF files does not load SmolLM3.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from mice_allennlp.engines.llama_model import EMBEDDINGS, HEAD, LlamaModel
from mice_allennlp.engines.runtime import openvino, ops

Node: TypeAlias = Any  # OpenVINO has a class for each kind.


def llama_graph(
    model: LlamaModel, weights: Callable[[str], Node], has_head: bool
) -> openvino.Model:
    """`weights` gives a tensor by its name in the model's safetensors."""
    inputs = {
        name: ops.parameter([-1, -1], np.int64)
        for name in ("input_ids", "attention_mask", "position_ids")
    }
    inputs["beam_idx"] = ops.parameter([-1], np.int32)
    layers = _Layers(model, weights, inputs["position_ids"], inputs["beam_idx"])
    embeddings = weights(EMBEDDINGS)
    states = ops.gather(embeddings, inputs["input_ids"], 0)
    for i, rotates in enumerate(model.rotations):
        states = layers.block(f"model.layers.{i}", states, rotates)
    head = weights(HEAD) if has_head else embeddings
    logits = ops.matmul(layers.norm("model.norm", states), head, False, True)
    for name, node in {**inputs, "logits": logits}.items():
        node.output(0).set_names({name})
        node.friendly_name = name
    return openvino.Model([ops.result(logits)], layers.stores, list(inputs.values()))


class _Layers:
    def __init__(
        self, model: LlamaModel, weights: Callable[[str], Node], positions: Node, beams: Node
    ) -> None:
        self.config, self.weights, self.beams = model.config, weights, beams
        (self.heads, self.kv_heads, self.size), base = model.heads, model.rope_base
        self.stores: list[Node] = []
        rates = np.tile(base ** -(np.arange(0, self.size, 2) / self.size), 2).astype(np.float32)
        angles = ops.multiply(ops.unsqueeze(ops.convert(positions, np.float32), [1, 3]), rates)
        self.cos, self.sin = ops.cos(angles), ops.sin(angles)

    def block(self, name: str, states: Node, rotates: bool) -> Node:
        normed = self.norm(f"{name}.input_layernorm", states)
        states = ops.add(states, self._attention(f"{name}.self_attn", normed, rotates))
        normed = self.norm(f"{name}.post_attention_layernorm", states)
        gate, up = (self._linear(f"{name}.mlp.{each}_proj", normed) for each in ("gate", "up"))
        gated = ops.multiply(ops.multiply(gate, ops.sigmoid(gate)), up)
        return ops.add(states, self._linear(f"{name}.mlp.down_proj", gated))

    def norm(self, name: str, states: Node) -> Node:
        mean = ops.reduce_mean(ops.power(states, np.float32(2)), [-1], True)
        root = ops.sqrt(ops.add(mean, np.float32(self.config["rms_norm_eps"])))
        scaled = ops.multiply(states, ops.power(root, np.float32(-1)))
        return ops.multiply(self.weights(f"{name}.weight"), scaled)

    def _linear(self, name: str, states: Node) -> Node:
        return ops.matmul(states, self.weights(f"{name}.weight"), False, True)

    def _attention(self, name: str, states: Node, rotates: bool) -> Node:
        def by_head(part: str, count: int) -> Node:
            product = self._linear(f"{name}.{part}_proj", states)
            return ops.transpose(ops.reshape(product, [0, 0, count, self.size], True), [0, 2, 1, 3])

        queries, keys = by_head("q", self.heads), by_head("k", self.kv_heads)
        if rotates:
            queries, keys = self._rotated(queries), self._rotated(keys)
        keys = self._after_the_past(f"{name}.key", keys)
        values = self._after_the_past(f"{name}.value", by_head("v", self.kv_heads))
        # The pipeline puts its own causal attention in the place of this, and so ignores the mask.
        mixed = ops.scaled_dot_product_attention(queries, keys, values, np.float32(0))
        joined = ops.reshape(ops.transpose(mixed, [0, 2, 1, 3]), [0, 0, -1], True)
        return self._linear(f"{name}.o_proj", joined)

    def _rotated(self, heads: Node) -> Node:
        first, second = ops.split(heads, -1, 2).outputs()
        turned = ops.concat([ops.multiply(second, np.float32(-1)), first], -1)
        return ops.add(ops.multiply(heads, self.cos), ops.multiply(turned, self.sin))

    def _after_the_past(self, name: str, new: Node) -> Node:
        """All tokens' keys or values so far, with each head repeated for the queries' heads."""
        info = openvino.op.util.VariableInfo()
        info.data_shape = openvino.PartialShape([-1, self.kv_heads, -1, self.size])
        info.data_type, info.variable_id = openvino.Type.f32, name
        variable = openvino.op.util.Variable(info)
        past = ops.read_value(np.zeros((1, self.kv_heads, 0, self.size), np.float32), variable)
        whole = ops.concat([ops.gather(past, self.beams, 0), new], 2)
        self.stores.append(ops.assign(whole, variable))
        copies = [1, 1, self.heads // self.kv_heads, 1, 1]
        repeated = ops.broadcast(ops.unsqueeze(whole, 2), copies, broadcast_spec="BIDIRECTIONAL")
        return ops.reshape(repeated, [0, self.heads, -1, self.size], True)
