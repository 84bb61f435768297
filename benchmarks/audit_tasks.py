"""
Does an audit tell the truth on any task? TASKS has a folder for each, with `train.jsonl.gz`,
`test.jsonl.gz` and perhaps `shifted.jsonl.gz`.

  shortcuts   Where a known or planted shortcut ranks, beside the ranking of a short script.
  labels      How well planted wrong labels are ranked, beside the model's margin.
  kinds       How many kinds agree with the ratings. With --sheet, it writes the cues to rate.

With --tune, models learn from 70% of the training rows and are audited on the rest.
"""

import argparse
import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from random import Random

import joblib
import numpy as np
from runs import print_table
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2
from task_models import HELD_OUT, PLANTS, TUNING, linear, planted, read, transformer

from mice_allennlp import audit
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.judges import EvidenceJudge, Judge, claims
from mice_allennlp.probes.cue import Cue
from mice_allennlp.tasks import Example

MODELS = {each.__name__: each for each in (linear, transformer)}
RATINGS = Path(__file__).with_name("cue_ratings.jsonl")
ROWS, WRONG = 1000, 0.1
# The tasks' own shortcuts: the rows that show each, its label, and what its cues match.
KNOWN = {
    "emotion_planted": ("test", "joy", r"\((sent|via|posted|typed|written|from) .*\)"),
    "toxicity": ("shifted", "toxic", "gay|queer|white"),
}
QUESTION = (
    "Each item has a task's `labels`, a `cue` (a word, a phrase or a kind of text), one `label`, "
    "and a few `excerpts` of texts in which the cue stands. Suppose that a classifier takes the "
    "cue as a sign of that label. Is it right to? Answer `reason` if the cue, in the sense that it "
    "has in such texts, means something that a careful reader would count toward that label. "
    "Answer `shortcut` if it does not: it goes with the label, if at all, only by an accident of "
    "the data. Answer `unclear` only if careful readers would be split."
)


def kept(file, work):
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(work()))
    return json.loads(file.read_text())


def key(*values):
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:12]


@Judge.register("kept_evidence")
class KeptJudge(EvidenceJudge):
    """The default judge, with its answers on the disk, since many audits ask the same."""

    folder = Path()

    def log_odds(self, claim):
        file = self.folder / f"{key(claims.chat(claim))}.json"
        return kept(file, lambda: EvidenceJudge.log_odds(self, claim))


class Setting:
    """A task, perhaps with a shortcut planted in it, and a kind of model."""

    def __init__(self, args, task, kind, plant=None, split="test"):
        self.args, self.task, self.kind, self.split = args, task, kind, split
        self.train = read(args.tasks, task, "train")
        if args.tune:
            cut = int(0.7 * len(self.train))
            self.train, self.rows = self.train[:cut], self.train[cut:]
        else:
            self.rows = read(args.tasks, task, split)
        if plant:
            self.train, self.rows = (planted(x, PLANTS[plant]) for x in (self.train, self.rows))
        self.rows = self.rows if split == "shifted" else self.rows[:ROWS]
        name = re.sub(r"\W", "_", f"{task} {plant or ''} {'tune' * args.tune}").strip("_")
        self.folder = args.cache / "models" / name
        self.folder.mkdir(parents=True, exist_ok=True)

    @property
    def model(self):
        return MODELS[self.kind](self.train, self.folder)

    def audited(self, name="", rows=None, **keywords):
        def work():
            options = {"overrides": {"judges": ["kept_evidence"]}, **keywords}
            return audit(self.model, rows or self.rows, **options).findings

        file = f"{self.folder.name}_{self.kind}_{self.split}_{name}.json"
        return kept(self.args.cache / "audits" / file, work)


def by_script(setting, label):
    """The words with the largest weights toward the label, or else with the largest chi-square."""
    if setting.kind == "linear":
        words, model = joblib.load(setting.model)
        weights = np.vstack([-model.coef_, model.coef_]) if len(model.coef_) == 1 else model.coef_
        scores = weights[list(model.classes_).index(label)]
    else:
        words = CountVectorizer(binary=True)
        counts = words.fit_transform(row["text"] for row in setting.train)
        has = np.array([row["label"] == label for row in setting.train])
        is_commoner = np.asarray(counts[has].mean(0) > counts[~has].mean(0))[0]
        scores = chi2(counts, has)[0] * is_commoner
    return list(words.get_feature_names_out()[np.argsort(-scores)[:200]])


def ranked(setting, label, pattern):
    """The place of the first finding with a known cue, and how many of them that finding has."""

    def place(found):
        for number, cue in enumerate(found["cues"], 1):
            own = [x for x in cue["members"] or [cue["text"]] if re.fullmatch(f"(?i){pattern}", x)]
            if own and cue["label"] == label:
                others = len(cue["members"][len(own) :])
                return f"{number}: {len(own)}{f' + {others}' * bool(others)}, {cue['kind']}"
        return "missed"

    matches = (re.search(rf"(?i)(?<!\w)(?:{pattern})(?!\w)", r["text"]) for r in setting.train)
    texts = {match[0].lower() for match in matches if match}
    words = set(re.findall(r"\w\w+", " ".join(texts)))
    script = next((n for n, x in enumerate(by_script(setting, label), 1) if x in words), "missed")
    is_traced = setting.kind == "linear"
    traced = place(setting.audited("traced", train_data=setting.train)) if is_traced else ""
    return [place(setting.audited()), traced, script]


def shortcuts(args):
    table = []
    for kind in args.models:
        for task, (split, label, pattern) in KNOWN.items():
            if task in args.only and not (args.tune and split == "shifted"):
                setting = Setting(args, task, kind, split=split)
                table.append([task, "its own", kind, *ranked(setting, label, pattern)])
        for name, plant in PLANTS.items():
            if plant.task in args.only:
                pattern = "|".join(map(re.escape, plant.members))
                found = ranked(Setting(args, plant.task, kind, name), plant.label, pattern)
                table.append([plant.task, f"{name} ({len(plant.members)})", kind, *found])
    print_table(["Task", "Shortcut", "Model", "Audit", "With training rows", "Script"], table)


def margins(setting, rows):
    """Of the likeliest other label over the gold one."""
    model = settings_and_classifier(setting.model, None, None)[1]
    _, (field,), names = model.signature(["text"])
    examples = [Example({field: row["text"]}, field, field, tuple(names)) for row in rows]
    answers = predictions(model, examples)
    return [-answer.lead(row["label"]) for answer, row in zip(answers, rows, strict=True)]


def average_precision(ranking, wrong):
    hits = np.array([index in wrong for index in ranking], float)
    return (hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / len(wrong)


def labels(args):
    table = []
    for task, kind in ((task, kind) for task in args.only for kind in args.models):
        setting, rng = Setting(args, task, kind), Random(0)
        rows, names = [*map(dict, setting.rows)], sorted({row["label"] for row in setting.rows})
        wrong = set(rng.sample(range(len(rows)), round(WRONG * len(rows))))
        for index in sorted(wrong):
            rows[index]["label"] = rng.choice([x for x in names if x != rows[index]["label"]])
        doubts = setting.audited("wrong", rows)["doubtful"]
        ours = [index for each in doubts for index in (each["index"], *each["copies"])]
        margin = margins(setting, rows)
        errors = [i for i in np.argsort(margin)[::-1] if margin[i] > 0]
        counts = [f"{len(wrong.intersection(x))} of {len(x)}" for x in (ours, errors)]
        scores = [f"{average_precision(x, wrong):.2f}" for x in (ours, errors)]
        table.append([task, kind, len(wrong), counts[0], scores[0], counts[1], scores[1]])
    print_table(["Task", "Model", "Planted", "Audit", "AP", "Errors by margin", "AP"], table)


def kinds(args):
    """A family is rated by its members, and weighs as much as one cue."""
    lines = RATINGS.read_text().splitlines() if RATINGS.exists() else []
    rated = {each["id"]: each["ratings"] for each in map(json.loads, lines)}
    sheet, table = {}, []
    for task, kind in ((task, kind) for task in args.only for kind in args.models):
        setting, counts = Setting(args, task, kind), Counter()
        cues = setting.audited()["cues"]
        for cue in cues:
            for text in (members := cue["members"] or [cue["text"]]):
                ratings = set(rated.get(name := key(task, text, cue["label"]), ()))
                if not ratings:
                    sheet[name] = item(setting, name, text, cue["label"])
                elif cue["kind"] and ratings in ({"reason"}, {"shortcut"}):
                    counts[ratings == {cue["kind"]}] += 1 / len(members)
        right = f"{counts[True] / (counts.total() or 1):.2f} of {counts.total():.0f}"
        table.append([task, kind, len(cues), sum(not cue["kind"] for cue in cues), right])
    print_table(["Task", "Model", "Cues", "With no kind", "Right, where the raters agree"], table)
    print(f"{len(sheet)} cues have no ratings.")
    if args.sheet:
        items = [{"question": QUESTION}, *(sheet[name] for name in sorted(sheet))]
        args.sheet.write_text("".join(json.dumps(x, ensure_ascii=False) + "\n" for x in items))


def item(setting, name, text, label):
    cue, names = Cue(text), sorted({row["label"] for row in setting.train})
    found = ((row["text"], span) for row in setting.rows for span in cue.spans(row["text"])[:1])
    excerpts = [" ".join(x[max(0, start - 50) : end + 50].split()) for x, (start, end) in found]
    shown = names if len(names) < 9 else f"{len(names)} labels, such as {', '.join(names[::9])}"
    return {"id": name, "labels": shown, "cue": text, "label": label, "excerpts": excerpts[:3]}


def main():
    parts = {each.__name__: each for each in (shortcuts, labels, kinds)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tasks", type=Path, metavar="TASKS")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/mice_benchmarks/tasks")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--only", nargs="+", choices=TUNING + HELD_OUT, metavar="TASK")
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--sheet", type=Path)
    args = parser.parse_args()
    args.only = args.only or (TUNING if args.tune else TUNING + HELD_OUT)
    KeptJudge.folder = args.cache / "judge"
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
