"""A T5 editor's prompt: a template that has `{text}` where the masked text goes."""

from string import Formatter
from typing import NamedTuple

from mice_allennlp.messages.errors import MiceError, quoted


class Prompt(NamedTuple):
    """What the editor reads on either side of the masked text."""

    before: str
    after: str

    @classmethod
    def of(cls, template: str, **values: str) -> "Prompt":
        return cls(*(part.format(**values) for part in template.split("{text}")))


def checked_template(template: str, default: str) -> str:
    """It may use the placeholders that its task's `default` has."""
    try:
        known, used = map(_placeholders, (default, template))
    except ValueError as error:
        raise MiceError(f"task.prompt: {error}. Write a brace as {{{{ or }}}}.") from None
    if template.count("{text}") != 1:
        raise MiceError(f'task.prompt: "{template}" must hold {{text}} exactly once.')
    if unknown := [name for name in used if name not in known]:
        raise MiceError(f"task.prompt: there is no {quoted(unknown)}. Use {quoted(known)}.")
    return template


def _placeholders(template: str) -> list[str]:
    return [f"{{{name}}}" for _, name, _, _ in Formatter().parse(template) if name is not None]
