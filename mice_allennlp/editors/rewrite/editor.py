from functools import lru_cache
from typing import Any, Dict, Optional

from mice_allennlp.editors.editor import Editor, RewriteRequest
from mice_allennlp.editors.rewrite import prompts
from mice_allennlp.editors.rewrite.notes import LabelNote, Notes, is_impersonal
from mice_allennlp.engines.engine import Engine
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.engines.loading import load_engine
from mice_allennlp.engines.remote import RemoteEngine
from mice_allennlp.labels.multi_label import Switch
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Example, Task
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.words import sentence_spans, word_spans

DEFAULT_REWRITER = "HuggingFaceTB/SmolLM3-3B"
# A model that cannot turn a sentence round tacks on clauses instead.
_MOST_ADDED_WORDS = 6
_SHORT_REPLY = 16  # tokens
# So many words before a gap may change to fit it, and so many after it show that the rest can stay.
_FREE_WORDS, _REJOINED = 2, 3


@Editor.register("rewrite")
class RewriteEditor(Editor):
    """
    The default editor: an instruction model that rewrites a sentence at a time.
    Registered as `rewrite`.

    # Parameters

    path : the model's name, folder or GGUF file; or its name at `endpoint`.
    notes : the `labels.json` in which Stage 1 says what the labels mean.
    max_tokens : the most in a reply. Default: about twice the sentence's.
    endpoint, client : as for the classifier `chat`. Without an endpoint, nothing is sent anywhere.
    """

    rewrites = True

    def __init__(
        self,
        task: Task,
        path: str = DEFAULT_REWRITER,
        notes: Optional[str] = None,
        endpoint: Optional[str] = None,
        max_tokens: Optional[int] = None,
        client: Optional[Dict[str, Any]] = None,
        label_words: Optional[Dict[str, str]] = None,
        rows_language: str = "en",
        cuda_device: int = -1,
        engine_slots: int = 1,
        loaded_models: Optional[LoadedModels] = None,
    ) -> None:
        self.path, self.label_words, self.language = path, label_words or {}, rows_language
        self.max_tokens = max_tokens
        found = Notes.read(notes).labels if notes else {}
        self.notes = {task.match(label, task.labels): note for label, note in found.items()}
        engine = (
            RemoteEngine(path, endpoint, max_tokens or _SHORT_REPLY, client or {})
            if endpoint
            else _local_engine(loaded_models or LoadedModels(), path, cuda_device, engine_slots)
        )
        # A search for alternatives asks again what the first search asked.
        self._reply = lru_cache(maxsize=256)(engine.reply)

    def knows(self, example: Example, label: str) -> bool:
        return example.options_key is not None or label in self.label_words

    def rewrite(self, request: RewriteRequest) -> str:
        note = self.notes.get(request.toward, LabelNote())
        chat = prompts.for_rewrite(request, self.label_words, note, self.language)
        sentence = request.span.of(request.example.text)
        start, until, rest = _around_gap(request)
        most = self.max_tokens or 24 + len(sentence[len(start) :].encode(errors="replace")) // 2
        reply = self._reply(chat, most, start, until)
        reply += rest if until and reply.endswith(until) else ""
        written = reply.strip().partition("\n")[0].strip()
        is_one = 0 < len(sentence_spans(written)) <= len(sentence_spans(sentence))
        is_padded = len(word_spans(written)) > len(word_spans(sentence)) + _MOST_ADDED_WORDS
        is_usable = (
            is_one and not is_padded and not prompts.echoes_the_prompt(written, chat, sentence)
        )
        return written if is_usable else sentence

    def typical_sentences(self, label: str) -> list[str]:
        """Stage 1's examples. The model's own sentences were too faint for a sure predictor."""
        return list(filter(is_impersonal, self.notes.get(label, LabelNote()).examples))

    def describe(self, name: str | None, note: LabelNote) -> str | None:
        """A label in a few words, from its typical words. `None` if its name serves, or nothing."""
        reply = self._reply(prompts.for_description(name, note), self.max_tokens or _SHORT_REPLY)
        written = reply.strip(' \n."').casefold()
        written = "" if written == name else written
        return written if 0 < len(word_spans(written)) <= 6 and "\n" not in written else None

    def names_label(self, sentence: Edit, label: str) -> bool:
        """People do say a phrase such as "flight status", and a name that Stage 1 found typical."""
        name = Switch.named(self.label_words.get(label, "")).label.casefold()
        if " " in name or name in self.notes.get(label, LabelNote()).words:
            return False
        return name in sentence.text.casefold() and name not in sentence.original.casefold()


def _around_gap(request: RewriteRequest) -> tuple[str, str, str]:
    """
    The words far from a gap need not be written: the start that a reply is given, the words at
    which it has rejoined the sentence, and the rest.
    """
    text, span, gap = request.example.text, request.span, request.gap or request.span
    before, after = text[span.start : gap.start], text[gap.end : span.end]
    kept, copied = word_spans(before)[:-_FREE_WORDS], word_spans(after)[_REJOINED - 1 : -1]
    end = copied[0].end if copied else 0
    start = before[: kept[-1].end] if kept else ""
    return start, after[:end], after[end:]


def _local_engine(models: LoadedModels, path: str, cuda_device: int, slots: int) -> Engine:
    try:
        return models.get(load_engine, path, cuda_device, slots=slots)
    except MiceError as error:
        if path != DEFAULT_REWRITER:
            raise
        raise MiceError(
            f"the default editor does not load. {error.wordings} To go on with changes of single "
            f"words, pass {option('editor.type', 'masked_lm')}."
        ) from error
