import inspect
import re
from collections.abc import Collection, Sequence
from typing import Any, List, NamedTuple, Optional

import numpy as np
import torch

from mice_allennlp.classifiers.classifier import (
    PROBE_TEXT,
    Classifier,
    Gradients,
    Signature,
    Target,
)
from mice_allennlp.classifiers.embedding_hooks import EmbeddingHook, to_numpy, word_embedding_layers
from mice_allennlp.classifiers.huggingface.source import model_and_tokenizer, virtual_tokens
from mice_allennlp.classifiers.prompts import ClassifierPrompt
from mice_allennlp.classifiers.torch_classifier import TorchClassifier
from mice_allennlp.engines import thinking
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import padded
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.tasks import Example
from mice_allennlp.text.words import Span

_MOST_TOKENS, _ANSWER_TOKENS, _OPENING_TOKENS = 2048, 16, 8
_CONTENT = "\0"


class _Encoded(NamedTuple):
    ids: list[int]
    spans: dict[int, Span]  # of the editable text's tokens, by position
    is_cut: bool


@Classifier.register("prompted")
class PromptedClassifier(TorchClassifier):
    """
    A local language model, whose score for a label is its likelihood as the answer to a prompt.
    Registered as `prompted`.

    # Parameters

    path : an encoder-decoder's or a causal model's name or folder.
    prompt : with a row's keys as placeholders. A chat model gets it as the user's message.
    labels : the answers. Multiple choice needs none: the answers are the options' letters.
    max_length : the most tokens of a prompt. The editable text is cut to fit.
    trust_remote_code : whether Python code that comes with the model may run.
    """

    reads_label_names = True

    def __init__(
        self,
        path: str,
        prompt: str,
        labels: Optional[List[str]] = None,
        max_length: Optional[int] = None,
        cuda_device: int = -1,
        trust_remote_code: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require_at_least(1, "classifier", max_length=max_length)
        self.prompt = ClassifierPrompt(prompt, labels)
        self.model, self.tokenizer = model_and_tokenizer(
            path, cuda_device, trust_remote_code, prompted=True
        )
        self.is_causal = not self.model.config.is_encoder_decoder
        if not self.is_causal and virtual_tokens(self.model):
            raise MiceError(
                "an encoder-decoder with a learned prompt cannot be given a prompt here. Give a "
                "function that calls it on a list of texts, and returns their labels."
            )
        self.batcher = Batcher.on(self.model.device, self.batcher.size)
        if not self.tokenizer.is_fast:
            raise MiceError(f"{path}: a prompted model needs a fast tokenizer (tokenizer.json).")
        positions = getattr(self.model.config, "max_position_embeddings", None) or _MOST_TOKENS
        room = min(positions - _ANSWER_TOKENS, self.tokenizer.model_max_length, _MOST_TOKENS)
        self.max_length = max_length or room
        self.is_chat = self.is_causal and bool(getattr(self.tokenizer, "chat_template", None))
        self._around = self._chat_frame() if self.is_chat else ["", ""]
        added = [token for token in self.tokenizer.get_added_vocab() if token.strip()]
        special = {*self.tokenizer.all_special_tokens, *added}
        self._special = re.compile("|".join(map(re.escape, sorted(special))) or "(?!)")

    def _chat_frame(self) -> list[str]:
        """What stands before and after the prompt. A block for thinking is left empty."""
        message = [{"role": "user", "content": _CONTENT}]
        before, after = self.tokenizer.apply_chat_template(
            message, tokenize=False, add_generation_prompt=True, enable_thinking=False
        ).split(_CONTENT)
        closed = thinking.closed(after) or thinking.closed(after + self._opening(before, after))
        return [before, closed or after]

    @torch.no_grad()
    def _opening(self, before: str, after: str) -> str:
        """How the model starts a reply. Some open a block that their template does not."""
        ids = self.tokenizer(before + PROBE_TEXT + after, add_special_tokens=False)["input_ids"]
        written, text = list[int](), ""
        while len(written) < _OPENING_TOKENS and thinking.may_open(text):
            written.append(int(self._causal_logits([ids + written], [()]).argmax()))
            if thinking.closed(text := self.tokenizer.decode(written)):
                break
        return text

    def signature(self, row_keys: Collection[str]) -> Signature:
        return self.prompt.signature

    @torch.no_grad()
    def logits(self, examples: Sequence[Example]) -> np.ndarray:
        prompts = [self._encode(example).ids for example in examples]
        return to_numpy(self._likelihoods(prompts, self._answers(examples[0])))

    def gradients(self, example: Example, target: Target, scale: float = 1.0) -> Gradients:
        ids, spans, _ = self._encode(example)
        hook = EmbeddingHook(word_embedding_layers(self.model), scale)
        with hook.attached():
            logits = self._likelihoods([ids], self._answers(example))[0]
            score = logits @ logits.new_tensor(target.weights(example.labels))
            (gradient,) = torch.autograd.grad(score, hook.leaf)
        embeddings, gradients = hook.leaf[0, list(spans)], gradient.sum(0)[list(spans)]
        return Gradients(list(spans.values()), *map(to_numpy, (embeddings, gradients, logits)))

    def read_span(self, example: Example) -> Span:
        _, spans, is_cut = self._encode(example)
        return Span(0, max(span.end for span in spans.values()) if is_cut else len(example.text))

    def _encode(self, example: Example) -> _Encoded:
        # A special token in a row becomes spaces, so that it cannot end the user's turn.
        text, span = self.prompt.filled(example, lambda t: self._special.sub(_spaces, t))
        start, end = (edge + len(self._around[0]) for edge in span)
        encoded = self.tokenizer(
            text.join(self._around),
            add_special_tokens=not self.is_chat,
            return_offsets_mapping=True,
            verbose=False,
        )
        ids = encoded["input_ids"]
        spans = {
            position: Span(max(a, start) - start, min(b, end) - start)
            for position, (a, b) in enumerate(encoded["offset_mapping"])
            if a < b and a < end and start < b
        }
        if (excess := len(ids) - self.max_length) <= 0:
            return _Encoded(ids, spans, False)
        if excess >= len(spans):
            raise MiceError(
                f"the prompt leaves no room for the text in {self.max_length} tokens. "
                "Shorten it, or raise classifier.max_length."
            )
        cut = set(list(spans)[-excess:])
        kept = [token for position, token in enumerate(ids) if position not in cut]
        return _Encoded(kept, {p: span for p, span in spans.items() if p not in cut}, True)

    def _answers(self, example: Example) -> list[tuple[int, ...]]:
        is_spaced = self.is_causal and not self.is_chat and not self.prompt.template[-1].isspace()
        names = self.prompt.answers(example)
        if self.prompt.has_options and not self.is_causal:  # As Flan-T5 was taught to answer.
            names = [f"({letter})" for letter in names]
        encoded = self.tokenizer([" " * is_spaced + n for n in names], add_special_tokens=False)
        answers = [tuple(ids) for ids in encoded["input_ids"]]
        if len(set(answers)) < len(answers) or not all(answers):
            raise MiceError(
                f"the model's tokenizer cannot tell {quoted(names)} apart. Rename them."
            )
        if any(a != b and a == b[: len(a)] for a in answers for b in answers):
            return [(*ids, self.tokenizer.eos_token_id) for ids in answers]  # Or the shorter wins.
        return answers

    def _likelihoods(self, prompts: list[list[int]], answers: list[tuple[int, ...]]) -> Any:
        """Answers that differ only in their last token share a pass. Shape: (prompts, answers)."""
        starts = list(dict.fromkeys(answer[:-1] for answer in answers))
        run = self._causal_logits if self.is_causal else self._decoder_logits
        log_probs = run(prompts, starts).float().log_softmax(-1)
        log_probs = log_probs.view(len(prompts), len(starts), *log_probs.shape[1:])
        found = [log_probs[:, starts.index(a[:-1]), range(len(a)), a].sum(-1) for a in answers]
        return torch.stack(found, -1)

    def _decoder_logits(self, prompts: list[list[int]], starts: list[tuple[int, ...]]) -> Any:
        """Shape: (prompts × starts, steps, vocabulary)."""
        ids, mask = padded(prompts, self.model.device)
        states = self.model.get_encoder()(input_ids=ids, attention_mask=mask.long())[0]
        first = self.model.config.decoder_start_token_id
        written, _ = padded([[first, *start] for start in starts] * len(prompts), ids.device)
        return self.model(
            encoder_outputs=(states.repeat_interleave(len(starts), 0),),
            attention_mask=mask.long().repeat_interleave(len(starts), 0),
            decoder_input_ids=written,
            use_cache=False,
        ).logits

    def _causal_logits(self, prompts: list[list[int]], starts: list[tuple[int, ...]]) -> Any:
        """Shape: (prompts × starts, steps, vocabulary)."""
        ids, mask = padded([[*p, *start] for p in prompts for start in starts], self.model.device)
        last = ids.new_tensor([len(prompt) - 1 for prompt in prompts for _ in starts])
        steps = torch.arange(1 + max(map(len, starts)), device=ids.device)
        # The vocabulary's matrix is dear, so it is spared the positions before the answers.
        wanted = ids.size(1) - min(map(len, prompts)) + 1
        keeps = "logits_to_keep" in inspect.signature(self.model.forward).parameters
        options = {"logits_to_keep": wanted} if keeps else {}
        logits = self.model(ids, attention_mask=mask.long(), use_cache=False, **options).logits
        rows = torch.arange(len(ids), device=ids.device)[:, None]
        return logits[rows, last[:, None] + steps - ids.size(1)]


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])
