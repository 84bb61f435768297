"""Reading a message's advice, so that a test can follow it to the letter."""

import ast
import re
import shlex

TOY = {"editor.type": "toy", "language_model": None, "judges": []}


def flags(message):
    """The first option that the message says to pass."""
    return shlex.split(re.search(r"pass (-o '.*?'|--\S+ [\w.]*\w)", message)[1])


def overrides(error):
    return ast.literal_eval(re.search(r"overrides=(\{.*?\})", str(error.value))[1])
