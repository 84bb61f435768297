"""Each of these fails without its patch."""

import subprocess
import sys

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.data.token_indexers import PretrainedTransformerIndexer
from allennlp.data.tokenizers import PretrainedTransformerTokenizer, SpacyTokenizer
from allennlp.models import Model
from allennlp.training.optimizers import Optimizer

from mice_allennlp import __version__

# Any use of the network ends this program.
QUIET_START = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
assert "torch" not in sys.modules and "mice_allennlp" not in sys.modules
import allennlp.commands
from allennlp.common.plugins import import_plugins
import_plugins()
assert "mice_allennlp" not in sys.modules
print(allennlp.models.Model.by_name("crf_tagger").__name__)
sys.argv = ["allennlp", "mice", "--version"]
allennlp.commands.main()
"""


@pytest.mark.slow
def test_allennlp_starts_quietly_and_whole_in_any_folder_and_knows_our_commands(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", QUIET_START], cwd=tmp_path, capture_output=True, text=True
    )
    printed = f"CrfTagger\nmice-allennlp {__version__}\n"
    assert (done.returncode, done.stdout, done.stderr) == (0, printed, "")


def test_huggingface_adamw_takes_a_step():
    weight = torch.nn.Parameter(torch.ones(1))
    settings = Params({"type": "huggingface_adamw", "lr": 0.1})
    optimizer = Optimizer.from_params(settings, model_parameters=[("weight", weight)])
    weight.sum().backward()
    optimizer.step()
    assert weight.item() == pytest.approx(0.9)


def test_transformer_tokenizers_and_indexers_work(bert):
    tokens = PretrainedTransformerTokenizer(bert).tokenize("the film")
    assert [token.text for token in tokens] == ["[CLS]", "th", "##e", "fi", "##lm", "[SEP]"]
    folded = PretrainedTransformerIndexer(bert, max_length=4).tokens_to_indices(
        tokens, Vocabulary()
    )
    ids = [token.text_id for token in tokens]
    assert folded["token_ids"] == [2, *ids[1:3], 3, 2, *ids[3:5], 3]


def test_the_default_tokenizer_needs_no_download():
    assert [token.text for token in SpacyTokenizer().tokenize("Don't go.")] == [
        "Do",
        "n't",
        "go",
        ".",
    ]


def test_only_an_old_position_counter_is_ignored_among_the_weights():
    model = Model(Vocabulary())
    model.load_state_dict({"bert.embeddings.position_ids": torch.zeros(1)})
    with pytest.raises(RuntimeError, match="Unexpected"):
        model.load_state_dict({"bert.embeddings.weight": torch.zeros(1)})
