import io
import json
import shutil
import tarfile
from random import Random

import numpy as np
import pytest
import torch
import transformers
from allennlp.predictors import Predictor

from mice_allennlp import Explainer, MiceError
from mice_allennlp.classifiers import AllenNlpClassifier, Scorer, Target
from mice_allennlp.classifiers.allennlp.inspection import find_output
from mice_allennlp.maskers import IntegratedGradientsMasker
from mice_allennlp.tasks import Example
from mice_allennlp.text.words import word_spans
from tests import archives, toys

TEXT = "the plot was long.  the music was loud.\nthe cast was great. the film was new."
NO_LM = {"language_model": None, "judges": []}
# With a word for each label, a model may learn either one alone. Here it has no choice.
ONLY_GREAT_COUNTS = [
    {**row, "text": row["text"].replace("awful", Random(place).choice([*toys.NEUTRAL, "awful"]))}
    for place, row in enumerate(toys.reviews(512))
]


def transformer(path, indexer="pretrained_transformer", **options):
    part = {"tokens": {"type": indexer, "model_name": path, **options}}
    matched = indexer == "pretrained_transformer"
    return {
        "tokenizer": {"type": indexer, "model_name": path} if matched else None,
        "indexers": part,
        "embedders": part,
        "encoder": {"type": "boe", "embedding_dim": 32, "averaged": True},
        "lr": 3e-3,
    }


CHARACTERS = {
    "type": "character_encoding",
    "embedding": {"embedding_dim": 8, "vocab_namespace": "token_characters"},
    "encoder": {"type": "cnn", "embedding_dim": 8, "num_filters": 8, "ngram_filter_sizes": [2]},
}
MISMATCHED = "pretrained_transformer_mismatched"
MODELS = {
    "bag": lambda made: {},
    "lstm": lambda made: {"encoder": {"type": "lstm", "input_size": 16, "hidden_size": 16}},
    "frozen": lambda made: {
        "embedders": {"tokens": {"type": "embedding", "embedding_dim": 16, "trainable": False}},
        "epochs": 25,
        "lr": 0.05,
    },
    "words and characters": lambda made: {
        "indexers": {**archives.WORDS, "chars": {"type": "characters", "min_padding_length": 2}},
        "embedders": {**archives.WORD_VECTORS, "chars": CHARACTERS},
        "encoder": {"type": "boe", "embedding_dim": 24},
    },
    "start and end tokens": lambda made: {
        "tokenizer": {"type": "spacy", "start_tokens": ["<s>", "<t>"], "end_tokens": ["</s>"]}
    },
    "indexer's start and end tokens": lambda made: {
        "indexers": {
            "tokens": {"type": "single_id", "start_tokens": ["<s>"], "end_tokens": ["</s>"]}
        }
    },
    "no offsets": lambda made: {"tokenizer": {"type": "whitespace"}},
    "matched and folded": lambda made: transformer(made("bert"), max_length=12),
    "mismatched and folded": lambda made: transformer(made("bert"), MISMATCHED, max_length=12),
}


@pytest.mark.parametrize("kind", MODELS)
def test_gradients_reach_the_decisive_word(tmp_path, t5, kind):
    options = MODELS[kind](lambda family: toys.make_encoder(tmp_path / "encoder", family))
    path = archives.classifier(tmp_path, rows=ONLY_GREAT_COUNTS, **options)
    # These models saturate, so the gradient at the text itself can be flat at the decisive word.
    settings = {**NO_LM, "masker": {"type": "integrated_gradients"}, "searcher.sites": 1}
    explainer = Explainer.load(path, t5, overrides=settings)
    classifier, example = explainer.classifier, explainer.task.example({"text": TEXT})
    target = Target("positive", "negative")
    first = IntegratedGradientsMasker(32).rank(
        Scorer(classifier, example), TEXT, word_spans(TEXT), target, Random(0)
    )[0]
    assert first.of(TEXT) == "great"
    found = classifier.gradients(example, target)
    tokens = found.tokens_in([first])[0]
    # A word has the same vectors between other neighbours, so no token is off by one.
    other = "a great. script" if kind == "no offsets" else "a great script"
    moved = classifier.gradients(example.with_text(other), target)
    expected = moved.embeddings[moved.tokens_in(word_spans(other)[1:2])[0]]
    assert found.embeddings[tokens] == pytest.approx(expected, abs=1e-4)
    flip = explainer.explain(TEXT)
    assert [change["old"].strip() for change in flip.changes] == ["great"]
    assert Predictor.from_path(path).predict(flip.edited)["label"] == "negative"


def test_labels_go_by_name_and_match_allennlps_own_prediction(archive):
    predictor = Predictor.from_path(archive)
    classifier = AllenNlpClassifier.from_archive(archive)
    example = Example({"sentence": TEXT}, "sentence", "sentence", tuple(classifier.labels))
    probs = np.exp(Scorer(classifier, example).log_probs([TEXT])[0])
    assert probs == pytest.approx(predictor.predict(TEXT)["probs"], abs=1e-6)
    assert classifier.labels[probs.argmax()] == "positive"


def test_a_moved_model_folder_is_found_by_overrides(tmp_path, mice, data):
    old, new = toys.make_encoder(tmp_path / "old", "bert"), str(tmp_path / "new")
    path = archives.classifier(tmp_path, **transformer(old, MISMATCHED), epochs=1)
    shutil.move(old, new)
    from allennlp.common import cached_transformers

    cached_transformers._clear_caches()
    failed = mice(data, predictor=path)
    assert failed.status == 1 and "classifier.overrides" in failed.err
    keys = ["dataset_reader.token_indexers", "model.text_field_embedder.token_embedders"]
    moved = {"classifier.overrides": {f"{key}.tokens.model_name": new for key in keys}}
    assert mice(data, "--limit", 1, predictor=path, settings=moved).status == 0


def test_a_tagger_is_refused_by_name(tmp_path):
    (tmp_path / "tags.tsv").write_text("the###D film###N\n" * 4)
    config = {
        "dataset_reader": {"type": "sequence_tagging"},
        "train_data_path": str(tmp_path / "tags.tsv"),
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": {"token_embedders": archives.WORD_VECTORS},
            "encoder": {"type": "pass_through", "input_dim": 16},
        },
        "data_loader": {"batch_size": 2},
        "trainer": {"num_epochs": 1, "optimizer": "adam", "cuda_device": -1},
    }
    with pytest.raises(MiceError, match="SimpleTagger is not a classifier"):
        AllenNlpClassifier.from_archive(archives.train(tmp_path / "tagger", config))


def test_an_unknown_output_names_the_setting(archive):
    with pytest.raises(MiceError, match='classifier.output to one of "logits", "probs"'):
        AllenNlpClassifier.from_archive(archive, output="scores")


def repacked(archive, path, name, content=b"", **attributes):
    with tarfile.open(archive) as old, tarfile.open(path, "w:gz") as new:
        for member in old:
            if member.name != name:
                new.addfile(member, old.extractfile(member))
        member = tarfile.TarInfo(name)
        member.size = len(content)
        for key, value in attributes.items():
            setattr(member, key, value)
        new.addfile(member, io.BytesIO(content))
    return str(path)


@pytest.mark.parametrize(
    "name, attributes", [("../outside", {}), ("link", {"type": tarfile.SYMTYPE, "linkname": ".."})]
)
def test_a_member_that_points_outside_is_refused(archive, tmp_path, name, attributes):
    with pytest.raises(MiceError, match="points outside"):
        AllenNlpClassifier.from_archive(
            repacked(archive, tmp_path / "a.tar.gz", name, **attributes)
        )


def test_an_archive_past_the_size_limit_is_refused(archive, monkeypatch):
    monkeypatch.setattr("mice_allennlp.files.archives.MAX_UNPACKED_BYTES", 100)
    with pytest.raises(MiceError, match="unpacks to more than"):
        AllenNlpClassifier.from_archive(archive)


def test_weights_load_as_tensors_only(archive, bert, tmp_path):
    weights = io.BytesIO()
    torch.save({"weight": archives.Touches(tmp_path / "touched")}, weights)
    path = repacked(archive, tmp_path / "a.tar.gz", "weights.th", weights.getvalue())
    for predictor, editor in [(path, None), (bert, path)]:
        with pytest.raises(MiceError, match="[Ww]eights"):
            Explainer.load(predictor, editor, overrides=NO_LM).explain(TEXT)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("name", ["imdb_cnn", "imdb_tiny_bert", "snli_attention"])
def test_stock_archives_predict_what_they_did_on_the_stock_stack(shared, name):
    recorded = json.loads((shared / "archives/stock_predictions.json").read_text())
    classifier = AllenNlpClassifier.from_archive(str(shared / f"archives/{name}.tar.gz"))
    cases = recorded.get(name) or recorded[f"{name}.tar.gz"]
    for case in cases:
        key = classifier.keys[-1]
        example = Example(case["input"], key, key, tuple(classifier.labels))
        probs = np.exp(Scorer(classifier, example).log_probs([example.text])[0])
        assert dict(zip(classifier.labels, probs, strict=True)) == pytest.approx(
            case["probs"], abs=1e-4
        )
    assert cases


def test_a_transformer_stored_in_bfloat16_runs_and_one_with_no_tokenizer_is_refused(tmp_path, t5):
    encoder = toys.make_encoder(tmp_path / "encoder", "bert")
    transformers.AutoModel.from_pretrained(encoder).bfloat16().save_pretrained(encoder)
    path = archives.classifier(tmp_path, **transformer(encoder))
    assert Explainer.load(path, t5, overrides=NO_LM).explain("the cast was great.").flipped
    bare = shutil.copytree(encoder, tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(MiceError, match="no tokenizer files"):
        moved = {"dataset_reader.tokenizer.model_name": str(bare)}
        AllenNlpClassifier.from_archive(path, overrides=moved)


def test_gpt2s_old_attention_buffers_are_passed_over(archive, tmp_path):
    with tarfile.open(archive) as tar:
        state = torch.load(tar.extractfile("weights.th"))
    old, weights = (
        {f"t.h.0.attn.{name}": torch.ones(1) for name in ("bias", "masked_bias")},
        io.BytesIO(),
    )
    torch.save({**state, **old}, weights)
    path = repacked(archive, tmp_path / "a.tar.gz", "weights.th", weights.getvalue())
    assert sorted(AllenNlpClassifier.from_archive(path).labels) == ["negative", "positive"]


def test_bcn_gets_tokens_from_a_reader_that_takes_no_text(tmp_path, t5):
    trees = tmp_path / "trees.txt"
    with trees.open("w") as file:
        for row in toys.reviews(128, clauses=1):
            leaves = " ".join(f"(2 {word})" for word in row["text"].replace(".", " .").split())
            print(f"({4 * (row['label'] == 'positive')} {leaves})", file=file)
    layer = {"num_layers": 1, "activations": "relu"}
    model = {
        "type": "bcn",
        "text_field_embedder": {"token_embedders": archives.WORD_VECTORS},
        "embedding_dropout": 0.0,
        "pre_encode_feedforward": {"input_dim": 16, "hidden_dims": 8, **layer},
        "encoder": {"type": "lstm", "input_size": 8, "hidden_size": 8},
        "integrator": {"type": "lstm", "input_size": 24, "hidden_size": 8},
        "integrator_dropout": 0.0,
        "output_layer": {"input_dim": 32, "hidden_dims": 2, **layer, "activations": "linear"},
    }
    reader = {"type": "sst_tokens", "granularity": "2-class"}
    path = archives.train_on(tmp_path, trees, reader, model, epochs=10, lr=0.03)
    found = Explainer.load(path, t5, overrides=NO_LM).explain("the cast was great.")
    assert found.flipped and (found.original_label, found.contrast_label) == ("1", "0")


def test_a_multi_label_models_outputs_are_refused():
    logits = torch.tensor([[2.0, 1.0, -1.0]])
    with pytest.raises(MiceError, match="multi-label"):
        find_output("Toxicity", {"logits": logits, "probs": logits.sigmoid()}, None)
