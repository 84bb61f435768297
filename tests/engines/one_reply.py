from contextlib import contextmanager
from unittest import mock

import torch
import transformers
import xllamacpp

from mice_allennlp.engines.llama_cpp import as_gguf
from mice_allennlp.engines.llama_model import LlamaModel
from tests import toys


def with_one_reply(chat_model, folder, reply, dtype=torch.float32):
    """A copy of the chat model that attends to nothing, and so has only one reply."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(chat_model)
    model = transformers.AutoModelForCausalLM.from_pretrained(chat_model)
    model.model.layers[0].self_attn.o_proj.weight.requires_grad_(False).zero_()
    prompt = tokenizer.apply_chat_template([{"role": "user", "content": ""}])["input_ids"]
    ids = torch.tensor([prompt[-1:] + tokenizer.encode(reply + tokenizer.eos_token)])
    toys.fit(model, lambda step: {"input_ids": ids, "labels": ids}, 40, 1e-2)
    model.config.max_position_embeddings = 4096
    return toys.save(folder, tokenizer, model.to(dtype))


@contextmanager
def served(model, cache):
    """The URL of llama.cpp's server, on loopback, with the model in that folder."""
    params = xllamacpp.CommonParams()
    with mock.patch("mice_allennlp.engines.cache.cache_folder", lambda: cache):
        params.model.path = str(as_gguf(LlamaModel(model)))
    params.hostnames, params.n_ctx, params.n_parallel = ["127.0.0.1"], 8192, 2
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.default_template_kwargs = {"enable_thinking": "true"}  # As it has it for SmolLM3.
    server = xllamacpp.Server(params)
    yield f"{server.listening_address}/v1"
