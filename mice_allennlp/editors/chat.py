import json
import re
from collections.abc import Sequence
from random import Random
from typing import Any, Dict, Optional

from mice_allennlp.common.advice import option
from mice_allennlp.common.errors import MiceError
from mice_allennlp.editors.editor import Editor, Filling, SpanEditor
from mice_allennlp.engines.endpoint import Endpoint, Question, Reply
from mice_allennlp.engines.endpoint.chat_answers import ONLY_DATA, as_data
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.multiple_choice import OPTION_KEYS
from mice_allennlp.text.words import LAYOUT, Span, word_spans

_INSTRUCTION = (
    'The user sends JSON: a text in three parts, "before", "span" and "after", and a "label". '
    "Write {count} different replacements for the span. Each must be short, be in the text's "
    "language, read well between the other two parts, and make the text fit the label without "
    "naming it. Reply with one replacement a line, and nothing else. " + ONLY_DATA
)
_MOST_FILLS, _CONTEXT_CHARACTERS, _EXTRA_WORDS = 8, 300, 6
# The model lists its best first. Each later one counts as this much less likely.
_NATS_A_PLACE = 0.3
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")


@Editor.register("chat")
class ChatEditor(SpanEditor):
    """
    A chat model behind an OpenAI-compatible endpoint, asked about one span at a time.
    Registered as `chat`. Its reply can only ever fill that span.

    # Parameters

    path, endpoint, max_tokens, client : as for the classifier `chat`.
    """

    def __init__(
        self,
        path: str,
        endpoint: str,
        max_tokens: int = 128,
        client: Optional[Dict[str, Any]] = None,
        label_words: Optional[Dict[str, str]] = None,
    ) -> None:
        self.model = Endpoint(path, endpoint, part="editor", **(client or {}))
        self.max_tokens, self.label_words = max_tokens, label_words or {}
        self.model.check()

    def suggest(
        self, example: Example, spans: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[list[Filling]]:
        text, instruction = example.text, _INSTRUCTION.format(count=min(count, _MOST_FILLS))
        others = {key: value for key, value in example.inputs.items() if key != example.key}
        options = next((others[key] for key in OPTION_KEYS if key in others), None)
        words = options[int(label)] if options else self.label_words.get(label, label)
        questions = [
            Question(instruction, as_data({**_parts(text, span), "label": words, **others}))
            for span in spans
        ]
        replies = self.model.ask(questions, self.max_tokens)
        if replies and all(reply.is_cut and not reply.text for reply in replies):
            raise MiceError(
                f"the editor {self.model.name_or_path} was cut off before it answered, as a model "
                f"that thinks first is. Pass {option('editor.max_tokens', self.max_tokens + 4096)}."
            )
        return [
            [Filling((new,), -_NATS_A_PLACE * i) for i, new in enumerate(_fills(reply, text, span))]
            for span, reply in zip(spans, replies, strict=True)
        ]


def _parts(text: str, span: Span) -> dict[str, str]:
    before, after = text[: span.start], text[span.end :]
    return {
        "before": before[-_CONTEXT_CHARACTERS:],
        "span": span.of(text),
        "after": after[:_CONTEXT_CHARACTERS],
    }


def _fills(reply: Reply, text: str, span: Span) -> list[str]:
    """The reply's usable lines. With none, the span's own words, which change nothing."""
    old, found = span.of(text), []
    for line in _lines(reply):
        new = _without_echo(_BULLET.sub("", line).strip(' \t"“”`*'), text, span)
        is_short = 0 < len(word_spans(new)) <= len(word_spans(old)) + _EXTRA_WORDS
        is_chatter = new.endswith(":") or re.search(r'[{}\[\]<>"]', new)
        if is_short and not is_chatter and not LAYOUT.search(new.replace(" ", "")):
            found.append(new if old[-1:] in ".!?," else new.rstrip(".,"))
    return list(dict.fromkeys(filter(None, found)))[:_MOST_FILLS] or [old]


def _lines(reply: Reply) -> list[str]:
    try:  # Asked in JSON, a model often answers in it.
        listed = json.loads(reply.text.strip().strip("`").removeprefix("json"))
    except ValueError:
        listed = None
    if isinstance(listed, list):
        return [each for each in listed if isinstance(each, str)]
    lines = reply.text.split("\n")
    return lines[:-1] if reply.is_cut else lines


def _without_echo(line: str, text: str, span: Span) -> str:
    """Models often repeat the words on either side of the span."""
    words = word_spans(line)
    before, after = text[: span.start].rstrip(), text[span.end :].lstrip()
    start = max(
        (w.end for w in words[:-1] if f" {before}".endswith(" " + line[: w.end])), default=0
    )
    ends = (w.start for w in words[1:] if w.start > start + 1 and after.startswith(line[w.start :]))
    return line[start : min(ends, default=len(line))].strip()
