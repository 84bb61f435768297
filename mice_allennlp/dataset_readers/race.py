import json
import re
from collections.abc import Iterator
from typing import Any, List, Optional

from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import IndexField, ListField, TextField
from allennlp.data.token_indexers import PretrainedTransformerIndexer
from allennlp.data.tokenizers import PretrainedTransformerTokenizer
from allennlp.predictors import Predictor

from mice_allennlp.dataset_readers.corpus import CorpusReader, clean, matching_files
from mice_allennlp.messages.errors import reported_as

_QUESTION_AND_OPTION_LIMIT = 128


@DatasetReader.register("mice_race")
class RaceReader(CorpusReader):
    """
    RACE (Lai et al. 2017), one row a question, for allennlp-models' `transformer_mc`.
    Registered as `mice_race`. A sequence is the pair (article, pair(question, option)).

    # Parameters

    transformer_model_name : the model whose tokenizer to use.
    length_limit : the most word pieces in a sequence. The article is cut to fit.
    """

    layout = "RACE/SPLIT/{middle,high}/*.txt"
    has_dev_split = True
    # The model's own default predictor would ask for a prefix and alternatives.
    predictor = "mice_race"

    def __init__(
        self, transformer_model_name: str = "roberta-large", length_limit: int = 512, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.tokenizer = PretrainedTransformerTokenizer(
            transformer_model_name, add_special_tokens=False
        )
        self.token_indexers = {"tokens": PretrainedTransformerIndexer(transformer_model_name)}
        self.length_limit = length_limit

    @classmethod
    def _native_rows(cls, location: str, split: str) -> Iterator[dict[str, Any]]:
        pattern = rf"({re.escape(split)}/(?:middle|high)/[^/.][^/]*)\.txt"
        for match, content in matching_files(location, pattern):
            with reported_as(f"{location}, {match[1]}: not a RACE file", "Download it again."):
                item = json.loads(content)
                article = clean(item["article"])
                asked = list(zip(item["questions"], item["options"], item["answers"], strict=True))
            for number, (question, options, answer) in enumerate(asked):
                yield {
                    "id": f"{match[1]}/{number}",
                    "article": article,
                    "question": clean(question),
                    "options": [clean(option) for option in options],
                    "label": ord(answer) - ord("A"),
                }

    def text_to_instance(  # type: ignore[override]
        self, article: str, question: str, options: List[str], label: Optional[int] = None
    ) -> Instance:
        tokenize, pair = self.tokenizer.tokenize, self.tokenizer.add_special_tokens
        room = self.length_limit - self.tokenizer.num_special_tokens_for_pair()
        passage, asked = tokenize(article)[:room], tokenize(question)
        sequences = []
        for option in options:
            ending = pair(asked, tokenize(option))[: min(_QUESTION_AND_OPTION_LIMIT, room)]
            sequences.append(TextField(pair(passage[: room - len(ending)], ending)))
        alternatives = ListField(sequences)
        instance = Instance({"alternatives": alternatives})
        if label is not None:
            instance.add_field("correct_alternative", IndexField(label, alternatives))
        return instance

    def apply_token_indexers(self, instance: Instance) -> None:
        for sequence in instance["alternatives"]:  # type: ignore[attr-defined]
            sequence.token_indexers = self.token_indexers


@Predictor.register("mice_race")
class RacePredictor(Predictor):
    """Takes `article`, `question` and `options`. Registered as `mice_race`."""

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self._dataset_reader.text_to_instance(
            json_dict["article"], json_dict["question"], json_dict["options"]
        )
