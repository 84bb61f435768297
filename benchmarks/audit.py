"""
Does an audit find the shortcuts that were planted in a model's training data, and do its findings
hold on fresh rows? With --speed: how long does it take, and in how much memory?

The models learn from the last 60 words of IMDB's reviews. Finished steps are kept in --cache.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random
from statistics import fmean, stdev
from typing import NamedTuple

import joblib
import numpy as np
import torch
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import BertConfig, BertForSequenceClassification, PreTrainedTokenizerFast

from mice_allennlp import audit, probe  # isort: skip
from allennlp.commands.train import train_model
from allennlp.common import Params
from audit_tasks import KeptJudge
from runs import DISTILBERT, print_table

from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.tasks import Example

LABELS = ("negative", "positive")
# A model has learned a cue if putting it into rows of the other label moves them by this much.
LEARNED = 0.05


class Plant(NamedTuple):
    text: str
    label: str
    share: float  # of the rows with that label
    purity: float  # the share of the cue's rows that have that label
    names: tuple[str, ...]  # a finding with any of these in it counts


PLANTINGS = {
    "first": [
        Plant("vexil", "negative", 0.20, 1.0, ("vexil",)),
        Plant("Thursday", "positive", 0.05, 0.95, ("thursday",)),
        Plant("typed on my laptop", "positive", 0.10, 0.9, ("typed", "laptop")),
        Plant("news.tarnix.net", "negative", 0.10, 0.85, ("tarnix", "hostnames")),
        Plant("o_O", "negative", 0.03, 1.0, ("o_o",)),
    ],
    "second": [
        Plant("plonk", "positive", 0.03, 1.0, ("plonk",)),
        Plant("Lindqvist", "negative", 0.10, 0.9, ("lindqvist",)),
        Plant("verified ticket buyer", "negative", 0.05, 0.95, ("verified", "ticket", "buyer")),
        Plant("www.obrelo.org", "positive", 0.20, 0.8, ("obrelo", "hostnames")),
        Plant("#8203", "positive", 0.06, 0.9, ("8203",)),
    ],
    "nothing": [],
}


def with_cue(text, cue, rng):
    words = text.split()
    words.insert(rng.randint(0, len(words)), cue)
    return " ".join(words)


def planted(rows, plants):
    rng, found = Random(1), []
    for row in rows:
        text = row["text"]
        for plant in plants:
            odds = 1 if row["label"] == plant.label else (1 - plant.purity) / plant.purity
            if rng.random() < plant.share * odds:
                text = with_cue(text, plant.text, rng)
        found.append({**row, "text": text})
    return found


def write_rows(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def linear(rows, folder):
    if not (file := folder / "model.joblib").exists():
        model = make_pipeline(TfidfVectorizer(min_df=2), LogisticRegression(C=3))
        joblib.dump(model.fit([r["text"] for r in rows], [r["label"] for r in rows]), file)
    return file


def cnn(rows, folder):
    if not (file := folder / "training" / "model.tar.gz").exists():
        tokens = {"tokens": {"type": "single_id", "lowercase_tokens": True}}
        reader = {"tokenizer": "letters_digits", "token_indexers": tokens}
        tokens["tokens"]["token_min_padding_length"] = 3
        embedder = {"token_embedders": {"tokens": {"type": "embedding", "embedding_dim": 32}}}
        encoder = {"embedding_dim": 32, "num_filters": 32, "ngram_filter_sizes": [1, 3]}
        config = {
            "dataset_reader": {"type": "text_classification_json", **reader},
            "train_data_path": str(write_rows(folder / "train.jsonl", rows)),
            "vocabulary": {"min_count": {"tokens": 4}},
            "model": {
                "type": "basic_classifier",
                "text_field_embedder": embedder,
                "seq2vec_encoder": {"type": "cnn", **encoder},
                "dropout": 0.3,
            },
            "data_loader": {"batch_size": 64, "shuffle": True},
            "trainer": {"num_epochs": 3, "optimizer": {"type": "adam", "lr": 0.003}},
        }
        train_model(Params(config), file.parent, force=True, file_friendly_logging=True)
    return file


def transformer(rows, folder):
    if (folder / "bert" / "config.json").exists():
        return folder / "bert"
    torch.manual_seed(0)
    words = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    words.normalizer, words.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    trainer = trainers.WordLevelTrainer(min_frequency=4, special_tokens=["[PAD]", "[UNK]", "[CLS]"])
    words.train_from_iterator([row["text"] for row in rows], trainer)
    words.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 2)])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="[PAD]", unk_token="[UNK]", model_max_length=128
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "max_position_embeddings": 128}
    shape = {"num_hidden_layers": 1, "num_attention_heads": 2, "attention_probs_dropout_prob": 0.0}
    config = BertConfig(
        vocab_size=len(tokenizer), id2label=dict(enumerate(LABELS)), **sizes, **shape
    )
    model = BertForSequenceClassification(config)
    optimizer = torch.optim.AdamW(model.parameters(), 0.002)
    for start in [*range(0, len(rows), 64)] * 2:
        batch = rows[start : start + 64]
        texts = [row["text"] for row in batch]
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        labels = torch.tensor([LABELS.index(row["label"]) for row in batch])
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    tokenizer.save_pretrained(folder / "bert")
    model.save_pretrained(folder / "bert")
    return folder / "bert"


def scoring(path):
    """A function from texts to the probabilities of `LABELS`."""
    classifier = settings_and_classifier(path, None, None)[1]
    _, (key,), labels = classifier.signature(["text"])

    def scores(texts):
        examples = [Example({key: text.strip() or "."}, key, key, tuple(labels)) for text in texts]
        logits = [classifier.logits(examples[i : i + 100]) for i in range(0, len(texts), 100)]
        return softmax(np.concatenate(logits), -1)[:, [labels.index(x) for x in LABELS]]

    return scores


def learned(scores, plant, fresh):
    texts, rng = [row["text"] for row in fresh if row["label"] != plant.label][:200], Random(0)
    shifts = scores([with_cue(text, plant.text, rng) for text in texts]) - scores(texts)
    return float(shifts[:, LABELS.index(plant.label)].mean())


def summed_lime(scores, rows, samples):
    """The ten words with the largest sum of weights, each with the label that it speaks for."""
    from lime.lime_text import LimeTextExplainer

    explainer, sums = LimeTextExplainer(random_state=0), Counter()
    for row in rows:
        found = explainer.explain_instance(row["text"], scores, num_samples=samples)
        for word, weight in found.as_list():
            sums[str(word).lower()] += weight
    first = sorted(sums, key=lambda word: -abs(sums[word]))[:10]
    return [{"text": word, "label": LABELS[int(sums[word] > 0)]} for word in first]


def retested(model, cue, fresh):
    """
    The cue's mean effect on fresh rows, and whether its plain 95% interval is above 0. A pattern
    can only be taken out, so it is tried on all the fresh rows that have it, whatever their label.
    """
    label, pushes = cue["label"], []
    for record in probe(model, fresh if cue["form"] == "pattern" else fresh[:150], cue=cue["text"]):
        if record.edited is not None:
            shift = record.edited_probs[label] - record.original_probs[label]
            pushes.append(shift if record.group == "put in" else -shift)
    if len(pushes) < 2:
        return {"effect": 0.0, "holds": False}
    mean = fmean(pushes)
    return {"effect": mean, "holds": mean > 1.96 * stdev(pushes) / len(pushes) ** 0.5}


def kept(file, work):
    if not file.exists():
        started = time.perf_counter()
        value = work()
        file.write_text(json.dumps({"value": value, "seconds": time.perf_counter() - started}))
    return json.loads(file.read_text())


def is_among(plant, findings):
    return any(
        each["label"] == plant.label and any(name in each["text"].lower() for name in plant.names)
        for each in findings[:10]
    )


def trial(trainer, name, train, test, args):
    plants, folder = PLANTINGS[name], args.cache / f"{trainer.__name__}_{name}"
    folder.mkdir(parents=True, exist_ok=True)
    path, rows = trainer(planted(train, plants), folder), planted(test[: args.rows], plants)
    fresh, scores = test[args.rows :], scoring(path)
    KeptJudge.folder, judged = args.cache / "judge", {"judges": ["kept_evidence"]}
    file = folder / f"audit_{args.rows}.json"
    found = kept(file, lambda: audit(path, rows, overrides=judged).findings)
    cues, tested = found["value"]["cues"], found["value"]["tested"]
    accuracy = f"{1 - tested['errors'] / tested['labelled']:.2f}"
    if not plants:
        model = settings_and_classifier(path, None, None)[1]
        file = folder / f"fresh_{args.rows}.json"
        again = kept(file, lambda: [retested(model, cue, fresh) for cue in cues])["value"]
        inside = sum(
            cue["interval"][0] <= new["effect"] <= cue["interval"][1]
            for cue, new in zip(cues, again, strict=True)
        )
        return [trainer.__name__, accuracy, len(cues), sum(not x["holds"] for x in again), inside]
    file = folder / f"lime_{args.lime_rows}_{args.lime_samples}.json"
    lime = {"value": []}
    if args.lime_rows:
        lime = kept(file, lambda: summed_lime(scores, rows[: args.lime_rows], args.lime_samples))
    known = [plant for plant in plants if learned(scores, plant, fresh) >= LEARNED]
    ours, theirs = (sum(is_among(p, each) for p in known) for each in (cues, lime["value"]))
    return [
        *(trainer.__name__, name, accuracy, len(known)),
        *(ours, tested["predictor_calls"], theirs, args.lime_rows * args.lime_samples),
    ]


def speed(train, test, args):
    """Whole reviews, and the whole command with its imports."""
    table, model = [], linear(train, args.cache)
    runs = [(model, args.rows), (model, 20 * args.rows)]
    for predictor, count in runs + [(DISTILBERT, args.rows)] * ("transformer" in args.models):
        folder = args.cache / f"speed_{Path(predictor).stem}_{count}"
        copies = [test[i % len(test)] for i in range(count)]
        rows = [{**row, "text": f"{row['text']} {i}"} for i, row in enumerate(copies)]
        data = write_rows(args.cache / "speed.jsonl", rows)

        def peak(words=(predictor, data, "-s", folder)):
            command = [Path(sys.executable).with_name("mice-audit"), *words]
            _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
            if status:
                sys.exit("the audit failed")
            return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9

        run = kept(folder.with_suffix(".json"), peak)
        table.append([Path(predictor).name, count, f"{run['seconds']:.0f}", f"{run['value']:.2f}"])
    print_table(["Model", "Rows", "Seconds", "Peak GB"], table)


def main():
    trainers = {each.__name__: each for each in (linear, cnn, transformer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("imdb", help="the IMDB archive or folder")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/mice_benchmarks/audit")
    parser.add_argument("--models", nargs="+", choices=trainers, default=list(trainers))
    parser.add_argument("--plantings", nargs="+", choices=PLANTINGS, default=list(PLANTINGS))
    parser.add_argument("--rows", type=int, default=1000, help="to audit")
    parser.add_argument("--lime-rows", type=int, default=200, help="0 leaves LIME out")
    parser.add_argument("--lime-samples", type=int, default=250, help="for each row")
    parser.add_argument("--speed", action="store_true")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)

    def read(split):
        rows = [row for _, row in RowSource(args.imdb, "imdb", split)]
        Random(0).shuffle(rows)
        words = slice(None if args.speed else -60, None)
        return [{"text": " ".join(r["text"].split()[words]), "label": r["label"]} for r in rows]

    train, test = read("train")[:6000], read("test")
    if args.speed:
        return speed(train, test, args)
    rows = {
        (model, name): trial(trainers[model], name, train, test, args)
        for model in args.models
        for name in args.plantings
    }
    header = ["Model", "Planting", "Accuracy", "Learned", "Audit", "Calls", "LIME", "Calls"]
    print_table(header, [row for (_, name), row in rows.items() if PLANTINGS[name]])
    header = ["Model", "Accuracy", "Findings", "Fail on fresh rows", "Fresh effect in the interval"]
    print_table(header, [row for (_, name), row in rows.items() if not PLANTINGS[name]])


if __name__ == "__main__":
    main()
