"""Our searches beside the paper's, on IMDB test reviews at full length."""

import argparse
from pathlib import Path
from random import Random
from statistics import fmean, median

from runs import DISTILBERT, Run, print_table

from mice_allennlp.metrics import Fluency, PerplexityRatio

JUDGE = "openai-community/gpt2"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the IMDB archive or folder")
    parser.add_argument("editor", help="the T5 of the paper's search: a tuned model.tar.gz")
    parser.add_argument("out", type=Path, help="a folder for the runs; the command resumes in it")
    parser.add_argument("--predictor", default=DISTILBERT)
    parser.add_argument("--rows", type=int, default=60)
    parser.add_argument("--split", default="test", help="train, when tuning the search")
    parser.add_argument("--only", nargs="+", choices=["baseline", "any", "default"])
    parser.add_argument("--fluency-rows", type=int, default=20)
    parser.add_argument("--fluency-model", default="google-t5/t5-small")
    parser.add_argument("--fluency-context", type=int, default=30)
    return parser.parse_args()


def main() -> None:
    args = arguments()
    rows = [args.data, "--reader", "imdb", "--split", args.split, "--sample", args.rows]
    arms = {
        "baseline": ["--editor", args.editor, "--method", "paper"],
        "any": ["--find", "any"],
        "default": [],
    }
    runs = {
        name: Run(args.out / name, args.predictor, *rows, *arms[name]).finish()
        for name in args.only or arms
    }
    columns = {name: figures(run) for name, run in runs.items()}
    for name, run in runs.items() if "baseline" in runs else ():
        ratio = runs["baseline"].metrics["seconds"] / run.metrics["seconds"]
        columns[name]["Times as fast as the baseline"] = f"{ratio:.1f}"
    for name, reading in readability(runs, args).items():
        columns[name].update(reading)
    names = list(next(iter(columns.values())))
    print_table(["", *columns], [[n, *(each[n] for each in columns.values())] for n in names])
    if run := runs.get("default") or runs.get("any"):
        records = run.records
        for record in Random(0).sample(records, min(5, len(records))):
            print(f"[{record.id}] {record}\n")


def figures(run: Run) -> dict[str, str]:
    metrics, flips = run.metrics, [record for record in run.records if record.flipped]
    return {
        "Flip rate": f"{metrics['flip_rate']:.3f}",
        "Mean minimality": f"{metrics['minimality']:.4f}",
        "Meaningful": f"{sum(record.verdict == 'meaningful' for record in flips)}",
        "Median words changed": f"{median(record.edit.size for record in flips):g}",
        "Shown to be irreducible": f"{sum(bool(r.irreducible) for r in flips)} of {len(flips)}",
        "Mean seconds a row": f"{metrics['seconds']:.2f}",
        "Mean predictor calls": f"{metrics['predictor_calls']:.1f}",
        "Peak memory, GB": f"{run.peak_gb:.2f}",
        "Without mapped files": f"{run.peak_unmapped_gb:.2f}",
    }


def readability(runs: dict[str, Run], args: argparse.Namespace) -> dict[str, dict[str, str]]:
    judge = PerplexityRatio(JUDGE)
    found = {}
    for name, run in runs.items():
        losses = [judge.losses(record.edit) for record in run.records if record.flipped]
        ratio = fmean(after / before for before, after in filter(None, losses))
        found[name] = {"Loss on the changed sentences, edited over original": f"{ratio:.3f}"}
    if args.fluency_rows:
        fluency = Fluency(args.fluency_model, args.fluency_context)
        # Row by row, so that the runs share the passes over each original.
        firsts = zip(*(run.records[: args.fluency_rows] for run in runs.values()), strict=True)
        scores = zip(*([fluency.score(record) for record in row] for row in firsts), strict=True)
        for name, each in zip(runs, scores, strict=True):
            found[name]["Paper's fluency ratio"] = f"{fmean(filter(None, each)):.3f}"
    return found


if __name__ == "__main__":
    main()
