import inspect
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import torch
from allennlp.common import Params
from allennlp.data import DataLoader, DatasetReader, Instance
from allennlp.data.fields import LabelField
from allennlp.models import Model
from allennlp.models.archival import CONFIG_NAME, archive_model
from allennlp.training import Trainer

from mice_allennlp.classifiers import AllenNlpClassifier
from mice_allennlp.classifiers.allennlp.named_code import only_trusted_code
from mice_allennlp.components import Config
from mice_allennlp.config.layers import overridden
from mice_allennlp.files.archives import unpacked
from mice_allennlp.messages.errors import reported_as
from mice_allennlp.refitters.refitter import Original, Refitter
from mice_allennlp.tasks.case import Case

# The argument that holds the gold label, in a classifier and in a model of multiple choice.
_GOLD = ("label", "correct_alternative")
_VALIDATION_SHARE = 0.1


@Refitter.register("archive")
class ArchiveRefitter(Refitter):
    """
    Trains the model of an archive's config afresh, with its data loader and its trainer. It keeps
    the vocabulary, and runs no callbacks. If the config names validation data, a tenth of the
    rows take their place. Registered as `archive`.
    """

    @classmethod
    def suits(cls, original: Original) -> bool:
        own = original.classifier
        is_archive = isinstance(own, AllenNlpClassifier) and "path" in original.config
        return is_archive and _gold_key(own) is not None

    def check(self, original: Original, rows: Sequence[Case]) -> None:
        fix = "If it names a file that has moved, set classifier.overrides. Or give a function."
        with reported_as("its config cannot be trained", fix), _trainer(original, rows[:20], 0):
            pass

    def refit(self, original: Original, rows: Sequence[Case], folder: Path, seed: int) -> Path:
        with _trainer(original, rows, seed) as (trainer, work):
            trainer.train()
            torch.save(trainer.model.state_dict(), work / "best.th")
            trainer.model.vocab.save_to_files(str(work / "vocabulary"))
            archive_model(work, "best.th", folder / "model.tar.gz")
        return folder / "model.tar.gz"

    def loading(self, original: Original, model: Path) -> Config:
        return {k: v for k, v in original.config.items() if k not in ("weights_file", "overrides")}


class _Rows(DatasetReader):
    """The archive's own reader takes a file in a format of its own, which the rows need not be."""

    def __init__(self, model: AllenNlpClassifier, rows: Sequence[Case]) -> None:
        super().__init__()
        self._model, self._rows = model, rows

    def _read(self, file_path: Any) -> Iterator[Instance]:
        for row in self._rows:
            instance = self._model.instance(row.example.inputs)
            gold = LabelField(row.example.labels.index(row.gold[0]), skip_indexing=True)
            yield Instance({**instance.fields, str(_gold_key(self._model)): gold})


def _gold_key(model: AllenNlpClassifier) -> str | None:
    return next((x for x in _GOLD if x in inspect.signature(model.model.forward).parameters), None)


@contextmanager
def _trainer(original: Original, rows: Sequence[Case], seed: int) -> Iterator[tuple[Any, Path]]:
    """With the folder that it works in, which holds the config."""
    own, given = original.classifier, original.config
    with (
        unpacked(given["path"]) as source,
        only_trusted_code(source, given.get("trust_remote_code", False)),
        TemporaryDirectory() as work,
        torch.random.fork_rng(),
        torch.enable_grad(),
    ):
        torch.manual_seed(seed)
        config = json.loads((source / CONFIG_NAME).read_bytes())
        config = overridden(config, given.get("overrides") or {})
        Path(work, CONFIG_NAME).write_text(json.dumps(config, indent=2))

        def loader(part: Sequence[Case]) -> DataLoader:
            settings = {**config["data_loader"], "num_workers": 0}
            settings.pop("type", None)
            made = DataLoader.from_params(_params(settings), reader=_Rows(own, part), data_path="")
            made.index_with(own.model.vocab)
            return made

        shuffled = Random(seed).sample(list(rows), len(rows))
        held = max(1, int(_VALIDATION_SHARE * len(rows))) * bool(config.get("validation_data_path"))
        model = Model.from_params(
            _params(config["model"]), vocab=own.model.vocab, serialization_dir=work
        )
        device = -1 if own.device.type == "cpu" else own.device.index
        settings = {**config["trainer"], "cuda_device": device, "callbacks": []}
        settings["use_amp"] = device >= 0 and settings.get("use_amp", False)
        trainer = Trainer.from_params(
            _params(settings),
            model=model,
            serialization_dir=work,
            data_loader=loader(shuffled[held:]),
            validation_data_loader=loader(shuffled[:held]) if held else None,
        )
        yield trainer, Path(work)


def _params(settings: Config) -> Params:
    """A copy, since AllenNLP uses up what it reads."""
    return Params(settings).duplicate()
