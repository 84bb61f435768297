"""Trains what is missing, and prints Tables 1, 2 and 3 of the paper. Run it again to resume."""

import argparse
import json
from fnmatch import fnmatch
from pathlib import Path

import _jsonnet
from tables import tables


def load_plan(scale: str, data: Path) -> dict:
    file = (
        Path(scale) if scale.endswith(".jsonnet") else Path(__file__).with_name(f"{scale}.jsonnet")
    )
    return json.loads(_jsonnet.evaluate_file(str(file), tla_vars={"folder": str(data.resolve())}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scale", help="paper, small, pretrained, or a .jsonnet file like theirs")
    add("data", type=Path, help="the folder of the data sets that the scale names")
    add("out", type=Path, help="a folder for the models and the runs")
    add("--results", type=Path, help="a folder for each cell's figures (default: OUT/results)")
    add("--imdb-predictor", metavar="X", help="a predictor that you have, to save training one")
    add("--only", nargs="*", metavar="STEP", default=["*"], help="such as race_default or 'imdb_*'")
    args = parser.parse_args()
    if args.scale not in ("paper", "small", "pretrained") and not Path(args.scale).is_file():
        parser.error(f"{args.scale}: no such scale. Give paper, small, pretrained, or a file.")
    plan, results = load_plan(args.scale, args.data), args.results or args.out / "results"
    if args.only:
        from steps import Steps  # Only here, since it imports the model libraries.

        steps = Steps(plan, args.out.resolve(), results, {"imdb": args.imdb_predictor})
        chosen = {each: [n for n in steps.by_name() if fnmatch(n, each)] for each in args.only}
        if unknown := [pattern for pattern, names in chosen.items() if not names]:
            known = ", ".join(steps.by_name())
            parser.error(f"--only {unknown[0]}: no such step. They are {known}.")
        for names in chosen.values():
            for name in names:
                steps.finish(name)
    saved = {file.stem: json.loads(file.read_text("utf-8")) for file in results.glob("*.json")}
    print(tables(plan, saved))


if __name__ == "__main__":
    main()
