"""AllenNLP's training loop, run in this process with the predictor that is loaded already."""

import copy
import shutil
import tarfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.meta import Meta
from allennlp.common.util import prepare_environment
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model

from mice_allennlp.classifiers import Classifier
from mice_allennlp.compat.old_torch import TORCH_RESTRICTS
from mice_allennlp.components import build
from mice_allennlp.engines.devices import cuda_only, torch_device
from mice_allennlp.engines.weights import read_tensors
from mice_allennlp.files.atomic import replacing, write_json
from mice_allennlp.files.paths import shareable_config
from mice_allennlp.messages.errors import MiceError, describe
from mice_allennlp.training.infilling_reader import InfillingReader

_TIMED_TEXTS = 8
_FULL_DISK_BYTES = 2**26
# The optimizer's update, validation, checkpoints and the archive, beside the passes that we time.
_OVERHEAD = 1.25


class Tuner:
    def __init__(
        self, config: dict[str, Any], workspace: Path, classifier: Classifier, cuda_device: int
    ) -> None:
        self.config, self.workspace, self.cuda_device = config, workspace, cuda_only(cuda_device)
        name, folder = "stage1.dataset_reader", str(workspace)
        reader = build(DatasetReader, config["dataset_reader"], name, serialization_dir=folder)
        if not isinstance(reader, InfillingReader):
            raise MiceError(f'{name}.type must be "mice_infilling".')
        reader.classifier = classifier
        self.reader = reader
        self.resumes = (workspace / "rankings.jsonl").exists()

    def estimate(self) -> float:
        """Seconds for all of the tuning, from timing a few rankings and one step."""
        task, texts = self.reader.texts("train")
        sample = texts[:_TIMED_TEXTS]
        ranking = _seconds(lambda: [self.reader.rank(*text) for text in sample]) / len(sample)
        instances = list(self.reader.instances(task, sample, Random(0)))
        vocab = Vocabulary.from_instances(instances)
        model = build(Model, self.config["model"], "stage1.model", vocab=vocab)
        model.to(torch_device(self.cuda_device))

        def step() -> None:
            loss = model([instance["infill"] for instance in instances])["loss"]
            loss.backward()
            loss.item()

        step()  # The first one is slow.
        training = _seconds(step) / len(sample) * self.config["trainer"].get("num_epochs", 1)
        return len(texts) * (ranking + training) * _OVERHEAD

    def run(self, archive: Path) -> None:
        """Resumes from the last whole checkpoint, if there is one."""
        for weights in self.workspace.glob("model_state_*.th"):
            pair = [weights, weights.with_name(weights.name.replace("model", "training", 1))]
            if not all(zipfile.is_zipfile(file) for file in pair):
                for file in pair:
                    file.unlink(missing_ok=True)
        if not TORCH_RESTRICTS:  # The trainer would unpickle whatever the folder holds.
            for file in self.workspace.glob("*.th"):
                read_tensors(file)
        params = Params(copy.deepcopy(self.config))
        write_json(self.workspace / "config.json", shareable_config(self.config))
        del params["dataset_reader"]
        params["trainer"]["cuda_device"] = self.cuda_device
        prepare_environment(params)
        try:
            loop = TrainModel.from_params(
                params,
                serialization_dir=str(self.workspace),
                local_rank=0,
                dataset_reader=self.reader,
            )
        except ConfigurationError as error:
            raise MiceError(f"stage1: {describe(error)}. Check its settings.") from error
        try:
            loop.finish(loop.run())
            torch.save(loop.model.state_dict(), self.workspace / "weights.th")
        except RuntimeError as error:
            # torch meets a full disk with a plain RuntimeError.
            if shutil.disk_usage(self.workspace).free > _FULL_DISK_BYTES:
                raise
            raise MiceError(
                f"{self.workspace}: cannot write a checkpoint, since the disk is full. "
                "Make room, and run the same command to resume."
            ) from error
        self._pack(archive)

    def _pack(self, archive: Path) -> None:
        """As AllenNLP's `archive_model`, which spends minutes on compressing weights by a tenth."""
        Meta.new().to_file(self.workspace / "meta.json")
        with replacing(archive) as partial, tarfile.open(partial, "w:gz", compresslevel=1) as tar:
            for name in ("config.json", "meta.json", "metrics.json", "vocabulary", "weights.th"):
                tar.add(self.workspace / name, name)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
