"""A prompt that makes a language model a classifier."""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from mice_allennlp.classifiers.classifier import Signature
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.multiple_choice import OPTION_KEYS
from mice_allennlp.text.words import Span

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class ClassifierPrompt:
    """Its placeholders are a row's keys, and tell the task. Any other brace is just text."""

    def __init__(self, template: str, labels: Sequence[str] | None) -> None:
        self.template, self.keys = template, _PLACEHOLDER.findall(template)
        self.labels = [str(label) for label in labels or ()]
        texts = [key for key in self.keys if key not in OPTION_KEYS]
        self.has_options = len(texts) < len(self.keys)
        is_repeated = len(set(self.keys)) < len(self.keys)
        if not texts or is_repeated or (len(texts) > 2 and not self.has_options):
            raise MiceError(
                f"classifier.prompt has the placeholders {quoted(self.keys)}. Give it {{text}}; or "
                "two, as in {premise} and {hypothesis}; or {article}, {question} and {options}. "
                "Each may stand once."
            )
        if not self.has_options and len(self.labels) < 2:
            labels = option("classifier.labels", ["positive", "negative"])
            raise MiceError(f"a prompt needs two or more labels to choose from. Pass {labels}.")
        self.signature = Signature.of(self.keys, self.labels)

    def answers(self, example: Example) -> list[str]:
        """What the model would write for each label: its name, or an option's letter."""
        if self.has_options and len(example.labels) > len(ascii_uppercase):
            raise MiceError(f"the row has {len(example.labels)} options, and the limit is 26.")
        return list(ascii_uppercase[: len(example.labels)]) if self.has_options else self.labels

    def filled(self, example: Example, as_data: Callable[[str], str]) -> tuple[str, Span]:
        """With each of the row's texts passed through `as_data`; and where the editable one is."""
        text, span = "", Span(0, 0)
        for number, part in enumerate(_PLACEHOLDER.split(self.template)):
            if number % 2 and part in OPTION_KEYS:
                pairs = zip(self.answers(example), example.inputs[part], strict=True)
                text += " ".join(f"({letter}) {as_data(each)}" for letter, each in pairs)
            elif number % 2:
                start, text = len(text), text + as_data(str(example.inputs[part]))
                span = Span(start, len(text)) if part == example.key else span
            else:
                text += part
        return text, span
