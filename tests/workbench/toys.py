"""An editor whose every rewrite is known, and a model of each kind for it to work on."""

import re
import threading

import numpy as np

from mice_allennlp.editors import Editor
from tests.judges.toy_judges import biased

__all__ = ["MARKUP", "Turning", "biased", "stars", "three_way", "topics"]

MARKUP = "<img src=x onerror=alert(1)>"
_TURNED = {"great": "awful", "fine": "poor", "awful": "great", "poor": "fine", "long": "great"}


@Editor.register("turning", exist_ok=True)
class Turning(Editor):
    """Writes the opposite of each adjective. Once it has written `free` sentences, it waits."""

    NAME, rewrites = "turning", True

    def __init__(self, free: int = 10**6):
        self.turns = threading.Semaphore(free)

    def rewrite(self, request):
        assert self.turns.acquire(timeout=60)
        sentence = request.span.of(request.example.text)
        return re.sub("|".join(_TURNED), lambda word: _TURNED[word[0]], sentence)


def three_way(texts):
    """Negative, neutral and positive."""
    odds = np.exp([[3 * t.count("awful"), 1, 3 * t.count("great")] for t in texts])
    return odds / odds.sum(1, keepdims=True)


def topics(texts):
    """Whether a text holds praise, and whether it speaks of the cast."""
    return np.array([[0.1 + 0.8 * (word in t) for word in ("great", "cast")] for t in texts])


def stars(texts):
    return np.array([3.5 + t.count("great") - 2 * t.count("awful") for t in texts])
