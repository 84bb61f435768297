"""What the instruction model is told. The instructions and examples are in `prompts.json`."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random

from mice_allennlp.editors.editor import RewriteRequest
from mice_allennlp.editors.rewrite.notes import LabelNote
from mice_allennlp.engines.engine import Chat
from mice_allennlp.tasks.text_pair import inference_label
from mice_allennlp.text.words import without_layout, word_spans

_PROMPTS = json.loads(Path(__file__).with_name("prompts.json").read_bytes())
# Those that the default model was trained to write.
LANGUAGES = ("en", *_PROMPTS["languages"])
# Each word of a prompt costs time, so only so many of the neighbours' are shown.
_WORDS_BEFORE, _WORDS_OF_AN_INPUT = 8, 150
# Each sentence gets one of the label's first typical words, so that they do not all say one thing.
_HINTS = 4
_NAME = re.compile(r"[A-Z]\w")
_CLAUSE_END = re.compile(r"[,;] |\W*$")
_TO_NEGATIVE = "Make all of it negative instead of positive."
_OPINION = re.compile(r"(?i)\b(?:positiv|negativ|stars?\b|good\b|bad\b|toxic|not )")
_HEADINGS = re.compile(
    r"\b(?:Around it|Sentence|Key words|Keep|Do not write|becomes):|\[…\]|Write it anew|___"
    r"|Make the answer|\b[Tt]he (?:author|writer|passage)\b"
)


def for_rewrite(
    request: RewriteRequest, words: Mapping[str, str], note: LabelNote, language: str
) -> Chat:
    """`words` are the labels'. The aim comes last, since a small model heeds it best there."""
    example, span, text = request.example, request.span, request.example.text
    kind, aim = _aim(request, words, note)
    inputs = [
        _line(key, _first(str(value), _WORDS_OF_AN_INPUT))
        for key, value in example.inputs.items()
        if key not in (example.key, example.options_key) and kind != "paraphrase"
    ]
    # A first try often fails by copying its neighbour, which would also bring an old topic back.
    before = "" if request.is_retry or kind == "topic" else _last(text[: span.start], _WORDS_BEFORE)
    is_told = kind == "topic" or any(aim in each for each in _PROMPTS["inference"].values())
    anew = "Write it anew, in few words." if kind == "text" else "Write it anew."
    has_cues = kind in ("paraphrase", "pair")
    lines = [
        *inputs,
        _line("Around it", before and f"{before} […]"),
        _line("Sentence", _with_gap(request) if kind == "topic" else span.of(text)),
        anew if request.is_retry and not is_told else "",
        _line("Key words", ", ".join(request.cues if has_cues else ())),
        _line("Keep", ", ".join(request.kept)),
        _line("Do not write", ", ".join(request.avoided)),
        without_layout(aim),
    ]
    return _chat(kind, language, lines)


def _aim(request: RewriteRequest, words: Mapping[str, str], note: LabelNote) -> tuple[str, str]:
    """Which instruction fits, and the line that says what the rewrite is for."""
    inputs, labels = request.example.inputs, (request.away_from, request.toward)
    if request.toward is None:
        return "paraphrase", ""
    if options := request.example.options:
        old, new = (options[int(str(label))] for label in labels)
        return "choice", f'Make the answer "{new}" instead of "{old}"'
    old, new = (words.get(str(label), str(label)) for label in labels)
    if len(inputs) > 1:
        # A small model does not know the labels of inference by their names.
        is_hypothesis = request.example.key == list(inputs)[-1]
        told = _PROMPTS["inference"].get(f"{inference_label(old)} {inference_label(new)}")
        if is_hypothesis and told:
            return "pair", told[request.is_retry]
        return "pair", f"Make the pair {new} instead of {old}."
    if _OPINION.search(f"{old} {new}"):
        return "text", f"Make all of it {new} instead of {old}."
    rng = Random(ascii([request.cues, request.is_retry]))
    hint = f" ({rng.choice(note.words[:_HINTS])})" if note.words else ""
    return "topic", f"Make it about {new}{hint}."


def _with_gap(request: RewriteRequest) -> str:
    """
    The sentence, less all from its first cue or name to the end of the clause that has the last.
    Shown the old topic, a small model swaps word for word, as in "the Governor of Mars".
    """
    sentence = request.span.of(request.example.text)
    wanted = request.cues if request.is_retry else request.cues[:2]
    heading = re.match(r"(?:[\w-]+: )*", sentence)
    words = [word for word in word_spans(sentence) if heading and word.start >= heading.end()]
    names = [word for word in words[1:] if _NAME.match(word.of(sentence))]
    cues = sorted([word for word in words if word.of(sentence) in wanted] + names) or words
    if not (cues and (clause_end := _CLAUSE_END.search(sentence, cues[-1].end))):
        return sentence
    kept = (sentence.find(f" {each}", cues[0].end) for each in request.kept)
    end = min([clause_end.start(), *(start for start in kept if start >= 0)])
    return f"{sentence[: cues[0].start]}___{sentence[end:]}"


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
