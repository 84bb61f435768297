from typing import Any, Dict, Optional

from allennlp.data import Instance, TokenIndexer, Tokenizer
from allennlp.data.fields import LabelField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer
from allennlp.data.tokenizers import SpacyTokenizer

from mice_allennlp.dataset_readers.corpus import CorpusReader


class LabelledTextReader(CorpusReader):
    """
    A corpus of texts with one label each, for `basic_classifier`.

    # Parameters

    tokenizer, token_indexers : as for `text_classification_json`.
    max_tokens : keep only this many tokens of a text.
    """

    def __init__(
        self,
        tokenizer: Optional[Tokenizer] = None,
        token_indexers: Optional[Dict[str, TokenIndexer]] = None,
        max_tokens: Optional[int] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        # AllenNLP's text_classifier predictor looks for this very attribute.
        self.tokenizer = tokenizer or SpacyTokenizer(pos_tags=False)
        self.token_indexers = token_indexers or {"tokens": SingleIdTokenIndexer()}
        self.max_tokens = max_tokens

    def text_to_instance(self, text: str, label: Optional[str] = None) -> Instance:  # type: ignore[override]
        instance = Instance({"tokens": TextField(self.tokenizer.tokenize(text)[: self.max_tokens])})
        if label is not None:
            instance.add_field("label", LabelField(label))
        return instance

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["tokens"].token_indexers = self.token_indexers  # type: ignore[attr-defined]
