"""Whether the label in the prompt steers a tuned editor: the share of its samples that flip."""

import argparse
from itertools import islice
from random import Random
from statistics import fmean

from runs import print_table

from mice_allennlp import Edit, Explainer
from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.text.words import top_share, word_spans

MASKED_SHARE, SAMPLES = 0.07, 8


def flip_shares(explainer: Explainer, row: dict) -> list[float]:
    """With the predicted label in the prompt, with none, and with the contrast label."""
    example, editor, rng = explainer.task.example(row), explainer.editor, Random(0)
    text, (probs,) = example.text, explainer.score([row])
    predicted, contrast = sorted(probs, key=probs.get, reverse=True)[:2]
    scorer = Scorer(explainer.classifier, example)
    ranked = explainer.masker.rank(scorer, text, word_spans(text), Target(predicted), rng)
    mask, shares = top_share(text, ranked, MASKED_SHARE), []
    for label, shown in ((predicted, True), (contrast, False), (contrast, True)):
        editor.use_label = shown
        fillings = editor.sample(example, mask, label, SAMPLES, rng)
        scores = explainer.score([Edit(text).filled(mask, each.texts).text for each in fillings])
        shares.append(fmean(max(each, key=each.get) == contrast for each in scores))
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the IMDB archive or folder")
    parser.add_argument("predictor")
    parser.add_argument("editor", help="a tuned editor's model.tar.gz")
    parser.add_argument("--rows", type=int, default=12)
    args = parser.parse_args()
    rows = [row for _, row in islice(RowSource(args.data, "imdb", "train"), args.rows)]
    table = []
    for name, words in (("20 words on either side", 20), ("The whole text", 380)):
        settings = {"editor.context": words, "language_model": None, "judges": []}
        explainer = Explainer.load(args.predictor, args.editor, overrides=settings)
        columns = zip(*(flip_shares(explainer, row) for row in rows), strict=True)
        table.append([name, *(f"{fmean(column):.2f}" for column in columns)])
    print_table(
        ["The editor reads", "The predicted label", "No label", "The contrast label"], table
    )


if __name__ == "__main__":
    main()
