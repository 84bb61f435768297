"""
Blind ratings of edits. `items` shuffles those of several runs into one file for the raters, and
`score` turns their ratings into each run's figures. With `--whole`, the items are whole texts.
"""

import argparse
import json
from pathlib import Path
from random import Random
from statistics import fmean

from runs import Run, print_table

from mice_allennlp.editors.rewrite.notes import Notes
from mice_allennlp.text.sentences import changed_spans, short_sentences, within


def edits(folder: Path, whole: bool) -> list[tuple]:
    """Each edited record, with its items."""
    notes = folder / "editor/labels.json"
    words = Notes.read(notes).descriptions if notes.exists() else {}
    found = []
    for record in (each for each in Run(folder).records if each.changes):
        edit, label = record.edit, record.contrast_label
        options = next((v for v in record.context.values() if isinstance(v, list)), None)
        toward = options[int(label)] if options else words.get(label, label.lower())
        sentences = (within(edit, s) for s in changed_spans(edit, short_sentences(edit.original)))
        items = [
            {**record.context, "before": each.original, "after": each.text, "toward": toward}
            for each in sentences
        ]
        found.append((record, [{"text": edit.text}] if whole else items))
    return found


def key(item: dict) -> str:
    return json.dumps({name: value for name, value in item.items() if name != "n"})


def write_items(args: argparse.Namespace) -> None:
    found = (item for run in args.runs for _, items in edits(run, args.whole) for item in items)
    items = sorted(set(map(key, found)))
    Random(0).shuffle(items)
    with args.items.open("w", encoding="utf-8") as file:
        for number, item in enumerate(items):
            print(json.dumps({"n": number, **json.loads(item)}, ensure_ascii=False), file=file)


def sentence_figures(rated: list[tuple]) -> dict[str, str]:
    """Each of `rated` is a record, with every rating of every sentence that it changes."""
    ratings = [rating for _, each in rated for rating in each]

    def deserving(verdict: str, wanted) -> str:
        given = [set(each) for record, each in rated if record.verdict == verdict]
        return f"{sum(map(wanted, given))} of {len(given)}"

    def is_brittle(found: set) -> bool:
        return all(reads == "2" for reads, _ in found) and found != {("2", "toward")}

    return {
        "Read well": f"{fmean(reads == '2' for reads, _ in ratings):.2f}",
        "Broken": f"{fmean(reads == '0' for reads, _ in ratings):.2f}",
        "Speak for the label": f"{fmean(meaning == 'toward' for _, meaning in ratings):.2f}",
        "`meaningful` deserved": deserving("meaningful", lambda x: x == {("2", "toward")}),
        "`brittle` deserved": deserving("brittle", is_brittle),
        "`garbled` deserved": deserving("garbled", lambda x: any(r != "2" for r, _ in x)),
    }


def text_figures(rated: list[tuple]) -> dict[str, str]:
    ratings = [(record, *rating) for record, each in rated for rating in each]
    new = [(label == r.contrast_label.lower(), coherent == "yes") for r, label, coherent in ratings]
    right = [label == r.reader_label.lower() for r, label, _ in ratings if r.reader_label]
    return {
        "Get the new label": f"{fmean(has for has, _ in new):.2f}",
        "And are coherent": f"{fmean(map(all, new)):.2f}",
        "Have a `reader_label`": str(sum(bool(record.reader_label) for record, _ in rated)),
        "Which the raters give too": f"{fmean(right):.2f}" if right else "",
    }


def score(args: argparse.Namespace) -> None:
    items = [json.loads(line) for line in args.items.read_text("utf-8").splitlines()]
    raters = [
        {int(n): tuple(rating) for n, *rating in map(str.split, file.read_text().splitlines())}
        for file in args.ratings
    ]
    ratings = {key(item): [rater[item["n"]] for rater in raters] for item in items}
    table = []
    groups = {run.name: [run] for run in args.runs} | {"All": args.runs}
    for name, folders in groups.items():
        found = [pair for folder in folders for pair in edits(folder, args.whole)]
        records = [record for folder in folders for record in Run(folder).records]
        flips = [record for record in records if record.flipped]
        rated = [
            (record, [r for item in each for r in ratings[key(item)]]) for record, each in found
        ]
        table.append(
            {
                "": name,
                "Items": sum(len(each) for _, each in found),
                **(text_figures if args.whole else sentence_figures)(rated),
                "Flipped": f"{len(flips)} of {len(records)}",
                "Minimality": f"{fmean(record.minimality for record in flips):.2f}",
            }
        )
    print_table(list(table[0]), [list(row.values()) for row in table])
    print(f"The raters agree on {sum(len(set(r)) == 1 for r in ratings.values())} of {len(items)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["items", "score"])
    parser.add_argument("items", type=Path, help="the file that the raters get")
    parser.add_argument("runs", nargs="+", type=Path, help="run folders")
    parser.add_argument("--whole", action="store_true", help="rate whole texts")
    ratings = "a file from each rater, with lines such as `12 2 toward` or `12 positive yes`"
    parser.add_argument("--ratings", nargs="+", type=Path, help=ratings)
    args = parser.parse_args()
    (write_items if args.step == "items" else score)(args)


if __name__ == "__main__":
    main()
