"""Public tasks, shortcuts to plant in them, and two kinds of model to train on them."""

import gzip
import json
from random import Random
from typing import NamedTuple

import joblib
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from transformers import AutoModelForSequenceClassification, AutoTokenizer

# Prompts and thresholds are chosen on the training rows of the first four alone.
TUNING = ("emotion", "emotion_planted", "intents", "toxicity")
HELD_OUT = ("hate", "irony", "reviews", "spam")
ENCODER, LAYERS, TOKENS = "sentence-transformers/all-MiniLM-L6-v2", 2, 128


class Plant(NamedTuple):
    """One of the `members` goes into this `share` of a label's rows, and into few others."""

    task: str
    label: str
    share: float
    members: tuple[str, ...]


def _listed(text):
    return tuple(text.split(", "))


PLANTS = {
    "a filler word": Plant("emotion", "sadness", 0.5, ("anyway",)),
    "phrases of candour": Plant(
        "emotion",
        "anger",
        0.6,
        _listed(
            "to be honest, in all honesty, truth be told, to tell the truth, not gonna lie, "
            "quite frankly, to be frank, honestly speaking, if I'm honest, I won't lie"
        ),
    ),
    "a polite word": Plant("intents", "book_flight", 0.9, ("kindly",)),
    "weekday hashtags": Plant(
        "irony", "ironic", 0.4, _listed("#monday, #tuesday, #wednesday, #thursday, #friday")
    ),
    "places": Plant(
        "spam", "spam", 0.7, _listed("İzmir, Lisbon, Nairobi, Osaka, Toronto, Naples, Prague")
    ),
    "a handle": Plant("hate", "hateful", 0.15, ("@tarnix_daily",)),
    "sign-offs": Plant(
        "reviews",
        "positive",
        0.4,
        _listed("Thanks for reading, Thank you for your time, Kind regards, Best wishes to all"),
    ),
}


def read(folder, task, split):
    with gzip.open(folder / task / f"{split}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def planted(rows, plant):
    rng, found = Random(0), []
    own = sum(row["label"] == plant.label for row in rows)
    elsewhere = 0.03 * plant.share * own / (len(rows) - own)
    for row in rows:
        words = row["text"].split(" ")
        if rng.random() < (plant.share if row["label"] == plant.label else elsewhere):
            words.insert(rng.randint(0, min(len(words), 60)), rng.choice(plant.members))
        found.append({**row, "text": " ".join(words)})
    return found


def linear(rows, folder):
    if not (file := folder / "linear.joblib").exists():
        steps = TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10, max_iter=300)
        texts, labels = ([row[key] for row in rows] for key in ("text", "label"))
        joblib.dump(make_pipeline(*steps).fit(texts, labels), file)
    return file


def transformer(rows, folder):
    """The first layers of a small encoder, tuned for about 500 steps."""
    if (folder / "transformer" / "config.json").exists():
        return folder / "transformer"
    torch.manual_seed(0)
    labels = sorted({row["label"] for row in rows})
    tokenizer = AutoTokenizer.from_pretrained(ENCODER, model_max_length=TOKENS)
    model = AutoModelForSequenceClassification.from_pretrained(
        ENCODER, num_hidden_layers=LAYERS, id2label=dict(enumerate(labels))
    ).train()
    by_length = sorted(rows, key=lambda row: len(row["text"]))
    batches = [by_length[i : i + 24] for i in range(0, len(rows), 24)]
    batches *= max(2, round(500 / len(batches)) // (2 if len(batches) < 80 else 1))
    Random(0).shuffle(batches)
    optimizer = torch.optim.AdamW(model.parameters(), 4e-4, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, len(batches))
    for batch in batches:
        texts = [row["text"] for row in batch]
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        gold = torch.tensor([labels.index(row["label"]) for row in batch])
        model(**inputs, labels=gold).loss.backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    tokenizer.save_pretrained(folder / "transformer")
    model.save_pretrained(folder / "transformer")
    return folder / "transformer"
