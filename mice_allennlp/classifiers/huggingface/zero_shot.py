from collections.abc import Collection, Mapping, Sequence
from typing import Any, List, Optional

import torch

from mice_allennlp.classifiers.classifier import Classifier, Signature
from mice_allennlp.classifiers.heads import Head, head_for
from mice_allennlp.classifiers.huggingface.sequence import HuggingFaceClassifier
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Example


def entailment_index(id2label: Mapping[Any, str]) -> int | None:
    names = id2label.items()
    return next((int(i) for i, name in names if str(name).lower().startswith("entail")), None)


@Classifier.register("zero_shot")
class ZeroShotClassifier(HuggingFaceClassifier):
    """
    An NLI model that scores a hypothesis for each label, as transformers' zero-shot pipeline does.
    Registered as `zero_shot`.

    # Parameters

    labels : the candidates.
    template : the hypothesis, with `{}` where a label goes.
    multi_label : whether each label is scored by itself, entailment against contradiction.
    """

    reads_label_names = True

    def __init__(
        self,
        path: str,
        labels: Optional[List[str]] = None,
        template: str = "This example is {}.",
        **kwargs: Any,
    ) -> None:
        if template.count("{}") != 1:
            raise MiceError(f'classifier.template: "{template}" must hold {{}} exactly once.')
        super().__init__(path, labels=labels, **kwargs)
        if not self.tokenizer.is_fast or self.tokenizer.pad_token is None:
            raise MiceError(f"{path}: zero-shot needs a fast tokenizer with a padding token.")
        self.template = template
        self.hypotheses = [template.replace("{}", label) for label in self.labels]
        self.batcher.size = max(1, 2 * self.batcher.size // len(self.labels))

    def _head(
        self, config: Any, multi_label: bool | None, threshold: Any, labels: list[str] | None
    ) -> Head:
        if (index := entailment_index(config.id2label)) is None:
            raise MiceError('none of its labels is "entailment". Give an NLI model.')
        if not labels:
            candidates = option("classifier.labels", ["sports", "politics"])
            raise MiceError(f"a zero-shot model needs its candidate labels. Pass {candidates}.")
        self._entails, self._contradicts = index, -1 if index == 0 else 0
        return head_for(labels, multi_label or len(labels) == 1, threshold)

    def signature(self, row_keys: Collection[str]) -> Signature:
        return Signature("classification", ["text"], self.labels)

    def _encode(self, examples: Sequence[Example], **options: Any) -> Any:
        texts = [example.text for example in examples for _ in self.hypotheses]
        truncation = "only_first" if self.max_length else False
        return self._tokenized([texts, self.hypotheses * len(examples)], truncation)

    def _outputs(self, encoded: Any) -> torch.Tensor:
        logits = super()._outputs(encoded)
        against = logits[:, self._contradicts] if self.output_head.thresholds else 0
        return (logits[:, self._entails] - against).view(-1, len(self.labels))
