"""What a worker does, in a process of its own."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

import torch

from mice_allennlp.classifiers.packages import import_own_plugins, include_package
from mice_allennlp.components import Config
from mice_allennlp.config import parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.explaining.row_search import RowSearch
from mice_allennlp.explanation import Explanation
from mice_allennlp.tasks.case import Case


class Worker:
    def load(self, config: Config, packages: Sequence[str], threads: int) -> int:
        """Gives the number of rows to send it at once. Only a GPU gains by more than one."""
        torch.set_num_threads(threads)
        import_module("mice_allennlp.api")
        gc.freeze()  # No later collection need look at the libraries' objects.
        import_own_plugins()
        for package in packages:
            include_package(package)
        settings = Settings.from_config(config)
        if settings.cuda_device == -1 or settings.endpoints:
            settings = replace(settings, rows_at_once=1)
        self.search = RowSearch(
            **parts.of_a_search(settings, parts.classifier(settings), LoadedModels())
        )
        self.search.prepare()
        return self.search.rows_at_once

    def explain(self, cases: list[Case]) -> list[list[Explanation]]:
        return list(self.search.results(cases, self.search.request))
