"""A reader, a model and a predictor that know nothing of MiCE, and a masker of one's own."""

import json

import torch
from allennlp.data import DatasetReader, Instance, Vocabulary
from allennlp.data.fields import LabelField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer
from allennlp.data.tokenizers import LettersDigitsTokenizer
from allennlp.models import Model
from allennlp.modules import TextFieldEmbedder
from allennlp.nn.util import get_text_field_mask, masked_mean
from allennlp.predictors import Predictor

from mice_allennlp.maskers import Masker


@DatasetReader.register("tickets")
class TicketReader(DatasetReader):
    def text_to_instance(self, body, team=None):
        tokens = LettersDigitsTokenizer().tokenize(body.lower())
        fields = {"words": TextField(tokens, {"ids": SingleIdTokenIndexer()})}
        if team is not None:
            fields["team"] = LabelField(team, label_namespace="team_labels")
        return Instance(fields)

    def _read(self, file_path):
        with open(file_path, encoding="utf-8") as file:
            for row in map(json.loads, file):
                yield self.text_to_instance(row["body"], row["label"])


@Model.register("router")
class Router(Model):
    """Sends a support ticket to a team."""

    default_predictor = "router"

    def __init__(self, vocab: Vocabulary, embedder: TextFieldEmbedder):
        super().__init__(vocab)
        self.embedder = embedder
        self.output = torch.nn.Linear(
            embedder.get_output_dim(), vocab.get_vocab_size("team_labels")
        )

    def forward(self, words, team=None):
        mask = get_text_field_mask(words).unsqueeze(-1)
        logits = self.output(masked_mean(self.embedder(words), mask, dim=1))
        outputs = {"class_probabilities": logits.softmax(-1)}
        if team is not None:
            outputs["loss"] = torch.nn.functional.cross_entropy(logits, team)
        return outputs


@Predictor.register("router")
class RouterPredictor(Predictor):
    def _json_to_instance(self, json_dict):
        return self._dataset_reader.text_to_instance(json_dict["body"])


@Masker.register("longest_first")
class LongestFirst(Masker):
    """Long words carry the topic, so try those first."""

    def score(self, scorer, text, words, target, rng):
        return [len(word.of(text)) for word in words]
