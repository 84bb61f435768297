from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Dict, List, Optional

import numpy as np
import torch
from allennlp.common.plugins import import_plugins
from allennlp.data import Batch, Instance
from allennlp.models.archival import get_weights_path, load_archive
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor

from mice_allennlp.classifiers.allennlp import inspection
from mice_allennlp.classifiers.allennlp.embedded_field import hook_field
from mice_allennlp.classifiers.allennlp.named_code import only_trusted_code
from mice_allennlp.classifiers.allennlp.text_fields import Occurrence, occurrences, text_fields
from mice_allennlp.classifiers.classifier import (
    Classifier,
    Gradients,
    OwnAnswer,
    Signature,
    Target,
    probe_value,
)
from mice_allennlp.classifiers.embedding_hooks import to_numpy
from mice_allennlp.classifiers.torch_classifier import TorchClassifier
from mice_allennlp.compat.old_torch import TORCH_RESTRICTS
from mice_allennlp.engines.devices import cuda_only
from mice_allennlp.engines.weights import read_tensors
from mice_allennlp.files.archives import unpacked
from mice_allennlp.messages.advice import either, option
from mice_allennlp.messages.errors import MiceError, at, quoted, reported_as
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.multiple_choice import OPTION_KEYS
from mice_allennlp.text.words import Span

_NONSENSE = "¤"
# Their predictors only pass a row to the model, and their models choose the likeliest label.
_ALLENNLP = ("allennlp.", "allennlp_models.")


@Classifier.register("archive", constructor="from_archive")
class AllenNlpClassifier(TorchClassifier):
    """
    An AllenNLP `Predictor`. Registered as `archive`, which loads one with `from_archive`.

    # Parameters

    keys : the input keys. Default: those that the predictor asks a row for.
    output : the model's output that holds logits or probabilities. Default: found by its name.
    label_namespace : the vocabulary's namespace of the labels. Default: the one that fits.
    screening : whether a CPU may search with a float32 copy of a model that is in half precision.
    """

    def __init__(
        self,
        predictor: Predictor,
        keys: Optional[List[str]] = None,
        output: Optional[str] = None,
        label_namespace: Optional[str] = None,
        screening: bool = True,
        batch_size: int = 8,
    ) -> None:
        super().__init__(screening, batch_size)
        self.model, self.reader = predictor._model, predictor._dataset_reader
        self.device = next(self.model.parameters()).device
        self.keys, self._to_instance = inspection.find_inputs(predictor, self.reader, keys)
        probe = self.instance({key: probe_value(key) for key in self.keys})
        name = type(self.model).__name__
        failure = f"{name} fails on a plain text"
        fix = f"Name its Predictor with {option('classifier.predictor', 'NAME')}."
        with reported_as(failure, fix), torch.no_grad():
            outputs = self.model(**self._tensors([probe]))
        self.output = inspection.find_output(name, outputs, output)
        self._gives_probabilities = inspection.are_probabilities(outputs[self.output])
        self._has_options = any(key in OPTION_KEYS for key in self.keys)
        count = outputs[self.output].size(1)
        self.labels = [] if self._has_options else self._find_labels(count, label_namespace)
        if not type(predictor).__module__.startswith(_ALLENNLP):
            self.own_call = partial(self._own_answer, predictor)

    @classmethod
    def from_archive(
        cls,
        path: str,
        predictor: Optional[str] = None,
        predictor_args: Optional[Dict[str, Any]] = None,
        overrides: Optional[Dict[str, Any]] = None,
        weights_file: Optional[str] = None,
        keys: Optional[List[str]] = None,
        output: Optional[str] = None,
        label_namespace: Optional[str] = None,
        screening: bool = True,
        batch_size: int = 8,
        cuda_device: int = -1,
        trust_remote_code: bool = False,
    ) -> "AllenNlpClassifier":
        """
        Loads a `model.tar.gz`, its folder or its URL. `predictor`, `predictor_args`, `overrides`
        and `weights_file` mean what they do for `allennlp predict`. `trust_remote_code` lets its
        config turn on code that comes with a Hugging Face model.
        """
        import_plugins()
        device = cuda_only(cuda_device)
        moved = option("classifier.overrides", {"dotted.key": "new/path"})
        fix = (
            f"If its config names a path that has moved, pass {moved}; if it names your own "
            f"classes, {either('pass --include-package', 'import them first')}."
        )
        with unpacked(path) as folder, at(path):
            if not TORCH_RESTRICTS:
                read_tensors(weights_file or get_weights_path(folder))
            with reported_as("the archive does not load", fix):
                if predictor:  # The user's own word, so it may be the path of any class.
                    Predictor.by_name(predictor)
                with only_trusted_code(folder, trust_remote_code):
                    archive = load_archive(folder, device, overrides or "", weights_file)  # type: ignore[arg-type]
                    name = predictor or getattr(
                        archive.validation_dataset_reader, "predictor", None
                    )
                    loaded = Predictor.from_archive(archive, name, extra_args=predictor_args)  # type: ignore[arg-type]
            return cls(loaded, keys, output, label_namespace, screening, batch_size)

    def _find_labels(self, count: int, namespace: str | None) -> list[str]:
        vocab = self.model.vocab
        fitting = sorted(n for n in vocab.get_namespaces() if vocab.get_vocab_size(n) == count)
        own = getattr(self.model, "_label_namespace", "labels")
        options = [namespace] if namespace else [own] if own in fitting else fitting
        if not options:  # The reader gave label indices, not names.
            return [str(index) for index in range(count)]
        if len(options) > 1 or options[0] not in fitting:
            raise MiceError(
                f"cannot tell which namespace holds the {count} labels. "
                f"Set classifier.label_namespace to one of {quoted(fitting)}."
            )
        return [vocab.get_token_from_index(index, options[0]) for index in range(count)]

    def signature(self, row_keys: Collection[str]) -> Signature:
        if not self._has_options and len(self.keys) not in (1, 2):
            raise MiceError(
                f"the predictor takes {quoted(self.keys)}, which fits no built-in task. Set "
                "classifier.keys to one text, two texts, or texts and a list named options."
            )
        return Signature.of(self.keys, self.labels)

    @torch.no_grad()
    def logits(self, examples: Sequence[Example]) -> np.ndarray:
        instances = [self.instance(example.inputs) for example in examples]
        return to_numpy(self._logits_in(self.model(**self._tensors(instances))))

    @torch.no_grad()
    def answers(self, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray | None]:
        if type(self.model).__module__.startswith(_ALLENNLP):
            return super().answers(examples)
        outputs = self.model(**self._tensors([self.instance(each.inputs) for each in examples]))
        logits = to_numpy(self._logits_in(outputs))
        names = self.model.make_output_human_readable(outputs).get("label")
        if not (isinstance(names, list) and all(name in self.labels for name in names)):
            return logits, None
        return logits, np.array(names)[:, None] == np.array(self.labels)

    def _own_answer(self, predictor: Predictor, example: Example) -> OwnAnswer:
        found, labels = predictor.predict_json(dict(example.inputs)), example.labels
        label = found["label"] if found.get("label") in self.labels else None
        if np.shape(found.get(self.output, ())) != (len(labels),):
            return OwnAnswer(label)
        logits = self._logits_in({self.output: torch.tensor(found[self.output])})
        return OwnAnswer(label, dict(zip(labels, logits.softmax(-1).tolist(), strict=True)))

    def gradients(self, example: Example, target: Target, scale: float = 1.0) -> Gradients:
        instance, found = self._locate(example)
        tensors = self._tensors([instance])
        with ExitStack() as stack, torch.enable_grad():
            names = dict.fromkeys(each.name for each in found)
            fields = [hook_field(self.model, tensors[name], scale, stack) for name in names]
            logits = self._logits_in(self.model(**tensors))[0]
            if not found:
                return Gradients([], np.zeros((0, 1)), np.zeros((0, 1)), to_numpy(logits))
            # A reader that puts the text into several fields is read through the first.
            if not (hooks := [hook for hook in fields[0] if hook.leaf is not None]):
                raise MiceError("the model does not embed the text through a TextFieldEmbedder.")
            leaves = [hook.leaf for hook in hooks]
            score = logits @ logits.new_tensor(target.weights(example.labels))
            slopes = torch.autograd.grad(score, leaves)
        embeddings, gradients = (
            to_numpy(_joined([h.per_token(t, mean) for h, t in zip(hooks, each, strict=True)]))
            for each, mean in ((leaves, True), (slopes, False))
        )
        # Multiple choice has the text once for each option. An option's logit has a gradient in
        # its own sequence only, so the sum over sequences picks the right one.
        places: dict[Span, list[tuple[int, int]]] = defaultdict(list)
        for occurrence in found:
            if occurrence.name == found[0].name:
                for position, span in occurrence.spans.items():
                    places[span].append((occurrence.row, position))
        return Gradients(
            list(places),
            np.array([embeddings[each[0]] for each in places.values()]),
            np.array([sum(gradients[place] for place in each) for each in places.values()]),
            to_numpy(logits),
        )

    def read_span(self, example: Example) -> Span:
        instance, found = self._locate(example)
        spans, text = [span for each in found for span in each.spans.values()], example.text

        def is_unread(longer: str) -> bool:
            """Readers also drop tokens that they have read, so see whether more would be read."""
            more = self.instance(example.with_text(longer).inputs)
            return bool(spans) and _token_texts(more) == _token_texts(instance)

        return Span(
            min(span.start for span in spans) if is_unread(f"More comes first. {text}") else 0,
            max(span.end for span in spans) if is_unread(f"{text} and then more") else len(text),
        )

    def _locate(self, example: Example) -> tuple[Instance, list[Occurrence]]:
        instance = self.instance(example.inputs)
        probe = self.instance(example.with_text(_NONSENSE).inputs)
        return instance, occurrences(example.text, instance, probe)

    def instance(self, inputs: Any) -> Instance:
        instance = self._to_instance(inputs)
        self.reader.apply_token_indexers(instance)
        return instance

    def _tensors(self, instances: list[Instance]) -> dict[str, Any]:
        batch = Batch(instances)
        batch.index_instances(self.model.vocab)
        return move_to_device(batch.as_tensor_dict(), self.device)

    def _logits_in(self, outputs: dict[str, Any]) -> torch.Tensor:
        scores = outputs[self.output]
        return scores.clamp(min=1e-30).log() if self._gives_probabilities else scores


def _joined(vectors: list[torch.Tensor]) -> torch.Tensor:
    """Several indexers' vectors side by side. Each indexer pads to a length of its own."""
    length = min(each.size(1) for each in vectors)
    return torch.cat([each[:, :length] for each in vectors], -1)


def _token_texts(instance: Instance) -> list[list[str | None]]:
    return [[token.text for token in field] for _, _, field in text_fields(instance)]
