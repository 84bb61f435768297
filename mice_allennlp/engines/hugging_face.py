import torch
from transformers import AutoModelForCausalLM

from mice_allennlp.common.errors import MiceError
from mice_allennlp.engines.devices import torch_device
from mice_allennlp.engines.engine import Chat, Engine
from mice_allennlp.engines.pretrained import load_config, load_model, load_tokenizer


class TransformersEngine(Engine):
    """Any causal language model with a chat template, run by `generate` as it was saved."""

    def __init__(self, name: str, cuda_device: int) -> None:
        load_config(name, "editor")
        self.tokenizer = load_tokenizer(name, "editor")
        if not getattr(self.tokenizer, "chat_template", None):
            raise MiceError(
                f"{name}: it has no chat template that this version of transformers can read. "
                "Give an instruction model, or a GGUF file of one."
            )
        self.model = load_model(AutoModelForCausalLM, name, "editor")
        self.model.to(torch_device(cuda_device)).eval()

    @torch.no_grad()
    def reply(self, chat: Chat, max_tokens: int) -> str:
        prompt = self.tokenizer.apply_chat_template(
            chat.messages(), add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
        ).to(self.model.device)
        (written,) = self.model.generate(
            **prompt, do_sample=False, max_new_tokens=max_tokens, use_cache=True
        )[:, prompt["input_ids"].size(1) :]
        is_cut = len(written) == max_tokens
        return "" if is_cut else self.tokenizer.decode(written, skip_special_tokens=True)
