"""The block in which a model thinks before it answers."""

# What opens it, and what closes it, in each family of models.
_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis<|message|>": "<|end|><|start|>assistant<|channel|>final<|message|>",
}


def answer_start(text: str) -> int:
    """
    Where the thinking ends: at 0 if there is none, and at the text's end if it was cut off. The
    opening tag may be missing, since some chat templates put it in the prompt.
    """
    end = max((text.rfind(tag) + len(tag) for tag in _TAGS.values() if tag in text), default=0)
    return len(text) if text[end:].lstrip().startswith(tuple(_TAGS)) else end


def may_open(text: str) -> bool:
    """Whether a reply that starts so may yet turn out to open a block."""
    return any(tag.startswith(text.lstrip()) for tag in _TAGS)


def closed(prompt: str) -> str | None:
    """If the prompt ends by opening a block: the prompt with that block closed, and empty."""
    for opening, closing in _TAGS.items():
        if prompt.rstrip().endswith(opening):
            gap = "\n\n" if opening == "<think>" else ""  # As those models' templates write it.
            return prompt.rstrip() + gap + closing + gap
    return None
