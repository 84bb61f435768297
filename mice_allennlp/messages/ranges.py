"""Refusing a part's setting that is out of its range."""

from mice_allennlp.messages.errors import MiceError


def require_at_least(least: int, part: str, **settings: float | None) -> None:
    """`None` stands for a default, and passes."""
    for name, value in settings.items():
        if value is not None and value < least:
            raise MiceError(f"{part}.{name} is {value}. Use {least} or more.")
