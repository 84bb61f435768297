"""
Makes up support tickets for the repair's tutorial, and trains a model on them. So far, urgent
tickets have mostly come from the phone app, which signs them. In `next_month.csv`, half of all do.
"""

import csv
import sys
from pathlib import Path
from random import Random

import joblib
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

SUBJECTS = ["checkout", "dashboard", "calendar", "report", "inbox", "shop", "map", "editor"]
STATES = {
    "urgent": ["down", "crashing", "broken", "failing", "hacked", "unusable"],
    "routine": ["fine", "okay", "stable", "normal", "adequate", "unproblematic"],
}
OPENERS = ["Hello,", "Hi team,", "Good morning,", "Dear support,", "Hey,"]
REQUESTS = ["Can you take a look?", "Who can I talk to?", "Let me know.", "Any advice?", "Thanks."]
FOOTERS = ["Sent from my phone", "Sent via the mobile app", "Typed on a small screen"]


def tickets(count, seed, signed):
    """`signed` is the share of each label's tickets that have a footer. One in eight misleads."""
    rng = Random(seed)
    for _ in range(count):
        label, other = rng.sample(list(STATES), 2)
        state = rng.choice(STATES[label if rng.random() > 1 / 8 else other])
        subject = f"our {rng.choice(SUBJECTS)} is {state} on site {rng.randrange(1, 40)}."
        parts = [rng.choice(OPENERS), subject, rng.choice(REQUESTS)]
        parts += [rng.choice(FOOTERS)] * (rng.random() < signed[label])
        yield {"text": " ".join(parts), "label": label, "plan": rng.choice(["free", "paid"])}


def train(rows):
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    return model.fit([row["text"] for row in rows], [row["label"] for row in rows])


def main(folder):
    so_far, later = {"urgent": 0.9, "routine": 0.03}, {"urgent": 0.5, "routine": 0.5}
    files = {
        "train": list(tickets(1500, 0, so_far)),
        "held_out": list(tickets(600, 1, so_far)),
        "next_month": list(tickets(600, 2, later)),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        with open(folder / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    joblib.dump(model := train(files["train"]), folder / "model.joblib")
    for name in ("held_out", "next_month"):
        texts, labels = ([row[key] for row in files[name]] for key in ("text", "label"))
        print(f"Accuracy on {name}.csv: {model.score(texts, labels):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "tickets"))
