from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random
from typing import Any, Dict, List, Optional

from allennlp.common import Tqdm
from allennlp.data import DatasetReader, Instance

from mice_allennlp.classifiers import Classifier, Scorer, Target
from mice_allennlp.classifiers.loading import load_classifier, task_config
from mice_allennlp.components import build
from mice_allennlp.dataset_readers import PlacedRow, RowSource
from mice_allennlp.editors.t5.checkpoint import Tuning
from mice_allennlp.editors.t5.windows import MAX_WORDS, windows
from mice_allennlp.maskers import GradientMasker, Masker, OcclusionMasker
from mice_allennlp.messages.errors import MiceError, at
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.tasks import Example, Task
from mice_allennlp.text.words import top_share, word_spans
from mice_allennlp.training.excerpts import excerpts
from mice_allennlp.training.infill_field import InfillField
from mice_allennlp.training.rankings import Ranking, RankingCache


@DatasetReader.register("mice_infilling")
class InfillingReader(DatasetReader):
    """
    Stage 1's data: texts with their most important words masked. Registered as `mice_infilling`.

    The path to read is `train` or `validation`, the two parts of one random split of `data`.
    The predictor is loaded only then, so an archive that names it opens without it.

    # Parameters

    classifier, task : as in Stage 2.
    data : a file of rows, or the archive or folder of the data set that `reader` names.
    reader : `imdb`, `newsgroups` or `race`. Its train split is used.
    masker : ranks the words. Default: the L1 norm of the gradient.
    labels : `predicted` or `gold`.
    use_label : whether the prompt holds the label.
    mask_share : the least and the greatest share of a text's words to mask.
    masks_per_text : how many differently masked copies of each text to make.
    excerpt_words : if set, the texts are excerpts of at most this many words.
    max_texts, max_validation_texts : the most texts in each part.
    validation_share : the share of the rows that go to `validation`.
    cuda_device : where the predictor runs. Default: on a GPU if there is one.
    """

    def __init__(
        self,
        classifier: Dict[str, Any],
        data: Optional[str] = None,
        reader: Optional[str] = None,
        task: Optional[Dict[str, Any]] = None,
        masker: Optional[Masker] = None,
        labels: str = "predicted",
        use_label: bool = True,
        mask_share: Optional[List[float]] = None,
        masks_per_text: int = 1,
        excerpt_words: Optional[int] = None,
        max_texts: Optional[int] = None,
        max_validation_texts: Optional[int] = None,
        validation_share: float = 0.25,
        seed: int = 0,
        cuda_device: Optional[int] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if labels not in ("predicted", "gold"):
            raise MiceError(f'dataset_reader.labels is "{labels}". Use "predicted" or "gold".')
        counts = {"max_texts": max_texts, "max_validation_texts": max_validation_texts}
        require_at_least(1, "dataset_reader", masks_per_text=masks_per_text, **counts)
        require_at_least(0, "dataset_reader", excerpt_words=excerpt_words)
        if mask_share and not (len(mask_share) == 2 and all(0 <= x <= 1 for x in mask_share)):
            raise MiceError(
                f"dataset_reader.mask_share is {mask_share}. Give two shares, as in [0.2, 0.55]."
            )
        if not 0 <= validation_share < 1:
            raise MiceError(
                f"dataset_reader.validation_share is {validation_share}. Use a share below 1."
            )
        self.source = RowSource(data, reader, "train")
        self.classifier_settings, self.task_settings = classifier, task or {}
        self._masker = masker
        self.gold, self.use_label = labels == "gold", use_label
        self.mask_share, self.masks_per_text = mask_share or [0.2, 0.55], masks_per_text
        self.excerpt_words = excerpt_words
        self.max_texts = {"train": max_texts, "validation": max_validation_texts}
        self.validation_share, self.seed, self.cuda_device = validation_share, seed, cuda_device

    @cached_property
    def classifier(self) -> Classifier:
        return load_classifier(self.classifier_settings, self.cuda_device)

    @cached_property
    def masker(self) -> Masker:
        if self._masker and (self.classifier.has_gradients or not self._masker.needs_gradients):
            return self._masker
        return GradientMasker() if self.classifier.has_gradients else OcclusionMasker(16)

    @cached_property
    def rankings(self) -> RankingCache:
        folder = self.serialization_dir
        return RankingCache(Path(folder, "rankings.jsonl") if folder else None)

    def _read(self, file_path: str) -> Iterable[Instance]:
        task, texts = self.texts(str(file_path))
        shown = Tqdm.tqdm(texts, desc=f"Ranking words ({file_path})", unit="text")
        return self.instances(task, shown, Random(f"{self.seed} {file_path} masks"))

    def instances(
        self, task: Task, texts: Iterable[tuple[Example, str | None]], rng: Random
    ) -> Iterator[Instance]:
        template = task.template if self.use_label else task.unlabelled_prompt
        tuning = Tuning(task.kind, [task.display_name(name) for name in task.labels], template)
        for example, gold in texts:
            rank = partial(self.rank, example, gold)
            label, ranked = self.rankings.get([example.all_inputs, gold], rank)
            prompt = task.prompt(example, task.display_name(label) if self.use_label else None)
            for _ in range(self.masks_per_text if ranked else 0):
                mask = top_share(example.text, ranked, rng.uniform(*self.mask_share))
                for window in windows(example.text, mask, MAX_WORDS):
                    yield Instance({"infill": InfillField(prompt, window, tuning)})

    def texts(self, part: str) -> tuple[Task, list[tuple[Example, str | None]]]:
        """The task, and the texts of one part, with their gold labels if those are used."""
        if part not in self.max_texts:
            raise MiceError(
                f'the data path is "{part}", but it must be "train" or "validation". '
                "Give your data as dataset_reader.data."
            )
        rows = list(self.source)
        if len(rows) < 2:
            raise MiceError(f"{self.source.path}: too few rows to train on. Give some hundreds.")
        task = build(Task, task_config(self.task_settings, self.classifier, rows[0].row), "task")
        Random(self.seed).shuffle(rows)
        cut = min(max(1, round(self.validation_share * len(rows))), len(rows) - 1)
        rows = (rows[cut:] if part == "train" else rows[:cut])[: self.max_texts[part]]
        rng = Random(f"{self.seed} {part} excerpts")
        # One text of every row before a second of any.
        rounds = zip_longest(*[list(self._texts_of(row, task, rng)) for row in rows])
        return task, list(islice(filter(None, chain(*rounds)), self.max_texts[part]))

    def _texts_of(
        self, placed: PlacedRow, task: Task, rng: Random
    ) -> Iterator[tuple[Example, str | None]]:
        with at(placed.place):
            example = task.example(placed.row)
            gold = task.gold_label(placed.row, example) if self.gold else None
            if self.gold and gold is None:
                raise MiceError('no gold label. Add one, or set labels to "predicted".')
        text = example.text
        for part in excerpts(text, self.excerpt_words, rng) if self.excerpt_words else [text]:
            if part.strip():
                yield example.with_text(part), gold

    def rank(self, example: Example, gold: str | None) -> Ranking:
        scorer = Scorer(self.classifier, example)
        read = self.classifier.read_span(example)
        words = [word for word in word_spans(example.text) if word.overlaps(read)]
        label = gold or scorer.prediction(example.text).label
        rng = Random(f"{self.seed} {example.text!r}")
        return Ranking(label, self.masker.rank(scorer, example.text, words, Target(label), rng))
