"""The saved results as Markdown tables, beside the paper's, with 95% intervals."""

import numpy as np
from scipy.stats import binomtest, bootstrap

TASKS = {"imdb": "IMDB", "newsgroups": "Newsgroups", "race": "RACE"}
TABLE_1 = {
    "pred_grad": "PRED + GRAD",
    "gold_grad": "GOLD + GRAD",
    "pred_rand": "PRED + RAND",
    "gold_rand": "GOLD + RAND",
    "no_finetune": "NO-FINETUNE",
    "default": "Single words",
}
TABLE_2 = {
    "no_label_no_label": "No label, no label",
    "no_label_label": "No label, label",
    "label_no_label": "Label, no label",
    "pred_grad": "Label, label",
}
# The paper finds that the first of each pair makes the smaller edits.
CLAIMS = [
    ("pred_grad", "pred_rand"),
    ("gold_grad", "gold_rand"),
    ("pred_grad", "no_finetune"),
    *(("pred_grad", other) for other in TABLE_2 if other != "pred_grad"),
]
METRICS = ("flip_rate", "minimality", "fluency")
NOT_RUN = "not run"


def tables(plan: dict, results: dict[str, dict]) -> str:
    figures = ["Flip rate", "Minimality", "Fluency", "The paper's"]
    table_1 = [
        [TASKS[task], name, *_figures(plan, results, f"{task}_{variant}")]
        for task in TASKS
        for variant, name in TABLE_1.items()
        if f"{task}_{variant}" in plan["cells"]
    ]
    table_2 = [
        [name, *_figures(plan, results, f"imdb_{variant}")]
        for variant, name in TABLE_2.items()
        if f"imdb_{variant}" in plan["cells"]
    ]
    fluency = plan["fluency"]
    parts = [
        "## Predictors",
        _table(["Task", "Test accuracy", "Test rows", "The paper's"], _accuracies(plan, results)),
        "## Table 1",
        _table(["Task", "Variant", *figures], table_1),
        f"Fluency is on each cell's first {fluency['rows']} rows, by {fluency['path']} with "
        f"{fluency['context']} words on either side of the masked one.",
        "## Table 2",
        _table(["IMDB: Stage 1, Stage 2", *figures], table_2),
        "## Differences in minimality",
        _table(["Task", "Variant", "Less", "On rows that both flip"], _differences(results)),
    ]
    if plan["artifacts"]:
        found = results.get("imdb_artifacts")
        parts += ["## Table 3", *(_artifacts(found) if found else [NOT_RUN])]
    return "\n\n".join(parts)


def estimate(values: list[float | None]) -> str:
    """The mean of the values that there are, and its interval."""
    known = np.array([value for value in values if value is not None], dtype=float)
    if len(set(known)) < 2:
        return f"{known[0]:.3f}" if len(known) else "none"
    found = bootstrap([known], np.mean, method="percentile", random_state=0).confidence_interval
    return f"{known.mean():.3f} ({found.low:.3f} to {found.high:.3f})"


def share(values: list[float | None]) -> str:
    """With Wilson's interval, since a bootstrap's is too narrow near 0 and 1."""
    known = [value for value in values if value is not None]
    if not known:
        return "none"
    found = binomtest(round(sum(known)), len(known)).proportion_ci(method="wilson")
    return f"{np.mean(known):.3f} ({found.low:.3f} to {found.high:.3f})"


def _figures(plan: dict, results: dict[str, dict], cell: str) -> list[str]:
    ours = [
        (share if key == "flip_rate" else estimate)(results[cell][key])
        if cell in results
        else NOT_RUN
        for key in METRICS
    ]
    return [*ours, ", ".join(f"{value:.3f}" for value in plan["published"].get(cell, []))]


def _accuracies(plan: dict, results: dict[str, dict]) -> list[list]:
    rows = []
    for task in (*plan["predictors"], *plan["classifiers"]):
        found = results.get(f"{task}_accuracy")
        ours = [f"{found['accuracy']:.3f}", f"{found['rows']:,}"] if found else [NOT_RUN, ""]
        rows.append([TASKS[task], *ours, f"{plan['published']['accuracy'][task]:.3f}"])
    return rows


def _differences(results: dict[str, dict]) -> list[list]:
    """Every cell of a task has the same rows, so a paired interval can tell more than two can."""
    names, rows = TABLE_2 | TABLE_1, []
    for task in TASKS:
        for pair in CLAIMS:
            if all(f"{task}_{variant}" in results for variant in pair):
                sizes = [results[f"{task}_{variant}"]["minimality"] for variant in pair]
                gaps = [a - b for a, b in zip(*sizes, strict=True) if None not in (a, b)]
                rows.append([TASKS[task], *(names[variant] for variant in pair), estimate(gaps)])
    return rows


def _artifacts(found: dict) -> list[str]:
    listed, ratings = [], []
    for label, each in found["labels"].items():
        for side in ("removed", "inserted"):
            words = ", ".join(f"`{row['word']}` {row['count']}" for row in each[side])
            listed.append([f"{label} ({each['edits']} edits)", side, words])
        counts = [each["ratings"][kind] for kind in ("low", "high", "other")]
        ratings.append([label, *(f"{removed:,} of {seen:,}" for removed, seen in counts)])
    kinds = ["Ratings under 5/10 removed", "Ratings from 7/10 removed", "Other words removed"]
    return [
        f"From {found['rows']:,} reviews. Words are in the order of their ratios, with counts.",
        _table(["Toward", "Words", "Top ten"], listed),
        _table(["Toward", *kinds], ratings),
    ]


def _table(header: list[str], rows: list[list]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)
