import copy
from collections.abc import Collection, Sequence
from typing import Any, Dict, List, Optional

import numpy as np

from mice_allennlp.classifiers.classifier import Classifier, Signature
from mice_allennlp.classifiers.prompts import ClassifierPrompt
from mice_allennlp.engines.endpoint import Endpoint, Question, chat_answers
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.tasks import Example


@Classifier.register("chat")
class ChatClassifier(Classifier):
    """
    A chat model behind an OpenAI-compatible endpoint. Registered as `chat`.

    # Parameters

    path, endpoint : the model's name, and the server's base URL.
    labels, prompt : as for `prompted`. A row's texts go into the prompt as JSON strings.
    max_tokens : the longest reply. A model that reasons first needs many more.
    client : `key_variable`, `concurrency`, `timeout` and `retries`.
    """

    may_abstain = reads_label_names = True
    has_probabilities = False  # Until a reply comes with some.

    def __init__(
        self,
        path: str,
        endpoint: str,
        labels: Optional[List[str]] = None,
        prompt: str = "Which label fits this text? {text}",
        max_tokens: int = 16,
        client: Optional[Dict[str, Any]] = None,
    ) -> None:
        super().__init__(batch_size=64)
        require_at_least(1, "classifier", max_tokens=max_tokens)
        self.prompt, self.max_tokens = ClassifierPrompt(prompt, labels), max_tokens
        self.model = Endpoint(path, endpoint, part="classifier", **(client or {}))

    def uncached(self) -> "ChatClassifier":
        """A copy that asks the server even where a reply is stored."""
        twin = copy.copy(self)
        twin.model = self.model.uncached()
        return twin

    def signature(self, row_keys: Collection[str]) -> Signature:
        return self.prompt.signature

    def logits(self, examples: Sequence[Example]) -> np.ndarray:
        return self.answers(examples)[0]

    def answers(self, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
        names = self.prompt.answers(examples[0])
        instruction = chat_answers.choosing(names)
        questions = [
            Question(instruction, self.prompt.filled(example, chat_answers.as_data)[0])
            for example in examples
        ]
        logits = np.full((len(examples), len(names)), np.nan)
        given = np.zeros_like(logits, dtype=bool)
        replies = self.model.ask(questions, self.max_tokens, scored=True)
        for row, asked in enumerate(zip(questions, replies, strict=True)):
            if choice := chat_answers.choice(self.model, *asked, names, self.max_tokens):
                logits[row], given[row, choice.given] = choice.log_probs, True
                self.has_probabilities |= choice.is_scored
        return logits, given
