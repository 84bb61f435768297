"""Every config builds and trains, with tiny models in the place of the real ones."""

from pathlib import Path

import pytest
from allennlp.common import Params

from mice_allennlp import Explainer
from tests import archives, corpora, toys

CONFIGS = Path(__file__).parents[2] / "training_config"


def tiny(name, model, **overrides):
    config = Params.from_file(CONFIGS / f"{name}.jsonnet").as_dict(quiet=True)
    return archives.with_model(config, model, **overrides)


@pytest.mark.slow
@pytest.mark.parametrize("size", ["", "_small"])
@pytest.mark.parametrize("name", corpora.WRITERS)
def test_a_predictor_and_its_editor_train_and_explain(tmp_path, t5, name, size):
    data = {"dataset_reader.data": str(corpora.WRITERS[name](tmp_path / "data"))}
    encoder = toys.make_encoder(tmp_path / "encoder", "bert")
    predictor = archives.train(
        tmp_path / "predictor", tiny(f"predictor_{name}{size}", encoder, **data)
    )
    settings = tiny(
        f"editor_{name}{size}", t5, **data, **{"dataset_reader.classifier.path": predictor}
    )
    editor = archives.train(tmp_path / "editor", settings)
    row = {"text": "the film was great.", "article": "the film was great."}
    row |= {"question": "was", "options": ["great", "awful"]}
    config = CONFIGS / "mice_paper.jsonnet"
    explainer = Explainer.load(predictor, editor, config=config, overrides={"searcher.rounds": 1})
    assert explainer.explain(row).changes
