"""Between text and T5's token ids. Sentinels exist only as ids, so no text can pose as one."""

import re
from itertools import pairwise

from tokenizers import Tokenizer

from mice_allennlp.editors.t5.windows import MAX_SPANS, Window
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Prompt
from mice_allennlp.text.words import without_layout

_MAX_PROMPT_TOKENS = 256
_LONG_WORD = re.compile(r"(\S{60})\S+")


class Codec:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        vocab = tokenizer.get_vocab()
        self.sentinels = [
            index
            for n in range(100)
            if (index := vocab.get(f"<extra_id_{n}>", vocab.get(f"▁<extra_id_{n}>"))) is not None
        ]
        if len(self.sentinels) <= MAX_SPANS or "</s>" not in vocab:
            raise MiceError(
                "its tokenizer has no <extra_id_N> sentinels. Give a model of the T5 family."
            )
        self.end = vocab["</s>"]
        self.pieces = {index: piece for piece, index in vocab.items()}
        self.special = {self.end, *self.sentinels} | {
            vocab[name] for name in ("<pad>", "<unk>") if name in vocab
        }

    def text(self, text: str) -> list[int]:
        """Ids of a cleaned copy of `text`, without the characters that T5 cannot spell."""
        cleaned = _LONG_WORD.sub(r"\1", without_layout(text).replace("<", " ")).strip()
        ids = self.tokenizer.encode(cleaned, add_special_tokens=False).ids
        ids = [index for index in ids if index not in self.special]
        # Punctuation right after a span has no space before it, as in T5's pretraining.
        attached = ids and self.pieces[ids[0]] == "▁" and not (text[0].isalnum() or text[0] == " ")
        return ids[1:] if attached else ids

    def source(self, prompt: Prompt, window: Window) -> list[int]:
        ids = self.text(prompt.before)
        if len(ids) > _MAX_PROMPT_TOKENS:  # Both ends hold words of the template.
            ids = ids[: _MAX_PROMPT_TOKENS // 2] + ids[-_MAX_PROMPT_TOKENS // 2 :]
        for shown, sentinel in zip(window.shown[:-1], self.sentinels, strict=False):
            ids += [*self.text(shown), sentinel]
        after = self.text(prompt.after)[:_MAX_PROMPT_TOKENS]
        return [*ids, *self.text(window.shown[-1]), *after, self.end]

    def target(self, window: Window) -> list[int]:
        ids = []
        for masked, sentinel in zip(window.masked, self.sentinels, strict=False):
            ids += [sentinel, *self.text(masked)]
        return [*ids, self.sentinels[len(window.masked)]]

    def fills(self, ids: list[int]) -> tuple[str, ...]:
        """The texts between the sentinels of what the model wrote."""
        edges = [place for place, index in enumerate(ids) if index in self.sentinels]
        texts = (self.tokenizer.decode(ids[start + 1 : end]) for start, end in pairwise(edges))
        return tuple(" ".join(text.split()) for text in texts)
