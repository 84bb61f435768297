import torch
import transformers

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
