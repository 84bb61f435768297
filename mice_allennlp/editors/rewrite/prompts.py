"""What the instruction model is told. The instructions and examples are in `prompts.json`."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from mice_allennlp.editors.editor import RewriteRequest
from mice_allennlp.editors.rewrite.notes import LabelNote
from mice_allennlp.engines.engine import Chat
from mice_allennlp.tasks.text_pair import inference_label
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.offensive import offensive_words
from mice_allennlp.text.words import without_layout, word_spans

_PROMPTS = json.loads(Path(__file__).with_name("prompts.json").read_bytes())
# Those that the default model was trained to write.
LANGUAGES = ("en", *_PROMPTS["languages"])
# Each word of a prompt costs time, so only so many of the neighbours' are shown.
_WORDS_BEFORE, _WORDS_OF_AN_INPUT = 8, 150
# Each sentence gets one of the label's first typical words, so that they do not all say one thing.
_HINTS = 4
_STEP = 800  # characters
_TO_NEGATIVE = "Make all of it negative instead of positive."
_HEADINGS = re.compile(
    r"\b(?:Around it|Sentence|Label|Key words|Keep|Do not write|becomes):|\[…\]|Write it anew|___"
    r"|Make the answer|\b[Tt]he (?:author|writer|passage)\b"
)


class _Ask(NamedTuple):
    """What a kind of task shows of its sentence, and what it asks for."""

    kind: str  # its instruction and examples in `prompts.json`
    sentence: str
    aim: str = ""
    anew: str = "Write it anew."  # what a second try is told, beyond the aim
    shows_neighbour: bool = True
    cues: Sequence[str] = ()


def for_rewrite(
    request: RewriteRequest, words: Mapping[str, str], note: LabelNote, language: str
) -> Chat:
    """`words` are the labels'. The aim comes last, since a small model heeds it best there."""
    example, ask = request.example, _ask(request, words, note)
    inputs = [
        _line(key, _first(str(value), _WORDS_OF_AN_INPUT))
        for key, value in example.inputs.items()
        if key not in (example.key, example.options_key) and request.toward is not None
    ]
    before = example.text[: request.span.start]
    if request.reads_all_before:  # In steps, so that an engine can keep what it has read.
        before = before[max(0, len(before) // _STEP - 1) * _STEP :].strip()
    else:  # A first try often fails by copying its neighbour.
        before = _last(before, _WORDS_BEFORE) * (ask.shows_neighbour and not request.is_retry)
    lines = [
        *inputs,
        _line("Around it", f"{before} […]" if before else ""),
        _line("Sentence", ask.sentence),
        ask.anew if request.is_retry else "",
        _line("Key words", ", ".join(ask.cues)),
        _line("Keep", ", ".join(request.kept)),
        _line("Do not write", ", ".join(request.avoided)),
        without_layout(ask.aim),
    ]
    return _chat(ask.kind, language, lines)


def _ask(request: RewriteRequest, words: Mapping[str, str], note: LabelNote) -> _Ask:
    inputs, labels = request.example.inputs, (request.away_from, request.toward)
    sentence = request.span.of(request.example.text)
    if request.toward is None:
        return _Ask("paraphrase", sentence, cues=request.cues)
    if options := request.example.options:
        old, new = (options[int(str(label))] for label in labels)
        return _Ask("choice", sentence, f'Make the answer "{new}" instead of "{old}"')
    old, new = (words.get(str(label), str(label)) for label in labels)
    if len(inputs) > 1:
        # A small model does not know the labels of inference by their names.
        told = _PROMPTS["inference"].get(f"{inference_label(old)} {inference_label(new)}")
        if told and request.example.key == list(inputs)[-1]:
            return _Ask("pair", sentence, told[request.is_retry], "", cues=request.cues)
        return _Ask("pair", sentence, f"Make the pair {new} instead of {old}.", cues=request.cues)
    # A first try shows what the model knows of the label. A hint can make it cram a word in.
    hints = [word for word in note.words if not offensive_words(word)][:_HINTS]
    hint = f" ({Random(request.span.start).choice(hints)})" if hints and request.is_retry else ""
    if request.gap is None and request.changes_subject:
        return _Ask("subject", sentence, f"Make it {new}{hint} instead of {old}.", "", False)
    if request.gap is None:
        aim = f"Make all of it {new} instead of {old}{hint}."
        return _Ask("text", sentence, aim, "Write it anew, in few words.")
    gapped = Edit(request.example.text, (Change(*request.gap, "___"),))
    # The neighbour would bring the old label back.
    return _Ask("gap", gapped.before_and_after(request.span)[1], f"Label: {new}{hint}", "", False)


def for_description(name: str | None, note: LabelNote) -> Chat:
    return _chat(
        "describe", "en", [_line("Name", name or ""), _line("Words", ", ".join(note.words))]
    )


def echoes_the_prompt(written: str, chat: Chat, sentence: str) -> bool:
    """Whether a reply has a heading, or six words in a row of a prompt, that `sentence` lacks."""
    shown = [chat.instruction, *(text for pair in chat.examples for text in pair)]
    # An option is the user's own text, and its words are just what a passage may need.
    lines = (line for line in chat.data.split("\n") if not line.startswith("Make the answer"))
    shown += [line for line in lines if line.startswith(("Make ", "Around it:", "question:"))]
    copied = (_runs(written) - _runs(sentence)) & set().union(*map(_runs, shown))
    return bool(copied) or len(_HEADINGS.findall(written)) > len(_HEADINGS.findall(sentence))


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[i : i + 6]) for i in range(len(words) - 5)}


def _chat(kind: str, language: str, lines: Sequence[str]) -> Chat:
    return Chat(*_prefix(kind, language), "\n".join(filter(None, lines)))


@cache
def _prefix(kind: str, language: str) -> tuple[str, tuple[tuple[str, str], ...]]:
    instruction = f"{_PROMPTS[kind]['instruction']} {_PROMPTS['only']}"
    examples = tuple((asked, reply) for asked, reply in _PROMPTS[kind]["examples"])
    if language == "en":
        return instruction, examples
    name, *sentences = _PROMPTS["languages"].get(language, ["the sentence's own language"])
    if sentences and kind == "text":
        examples += ((f"Sentence: {sentences[0]}\n{_TO_NEGATIVE}", sentences[1]),)
    return f"{instruction.replace(' English that', ' and')} Write in {name}.", examples


def _line(heading: str, text: str) -> str:
    """With no line break, so that no text can pose as a line of ours."""
    return without_layout(f"{heading}: {text}").strip() if text.strip() else ""


def _first(text: str, count: int) -> str:
    words = word_spans(text[: 40 * count])[:count]
    return text[: words[-1].end] if words else ""


def _last(text: str, count: int) -> str:
    text = text[-40 * count :]
    words = word_spans(text)[-count:]
    return text[words[0].start :] if words else ""
