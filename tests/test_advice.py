"""One message tells each reader the fix in that reader's own terms."""

import ast
import logging
import pickle

import pytest

from mice_allennlp import MiceError
from mice_allennlp.commands.frame import command_frame
from mice_allennlp.config.keywords import LoadKeywords, keyword_layers
from mice_allennlp.messages.advice import for_python, option, warn
from mice_allennlp.messages.errors import at, describe

ADVICE = f"Pass {option('task.field', 'my text')}."
FLAG, ARGUMENT = "--field 'my text'", 'field="my text"'


def test_an_error_keeps_both_wordings_on_its_way_from_a_worker(capsys):
    with pytest.raises(MiceError) as raised, at("rows.csv"):
        raise MiceError(ADVICE)
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error) == f"rows.csv: Pass {ARGUMENT}."
    assert describe(error) == f"rows.csv: Pass {FLAG} (in Python, {ARGUMENT})."
    with pytest.raises(SystemExit), command_frame(models=False):
        raise error
    assert capsys.readouterr().err == f"Error: rows.csv: Pass {FLAG}.\n"


def test_a_warning_is_worded_for_its_reader(capsys, caplog):
    logger = logging.getLogger("mice_allennlp.any")
    warn(logger, "%d%% are long. %s", 5, ADVICE)
    assert caplog.messages == [f"5% are long. Pass {ARGUMENT}."]
    with command_frame(models=False):
        warn(logger, ADVICE)
    assert capsys.readouterr().err == f"Pass {FLAG}.\n"


@pytest.mark.parametrize(
    "key",
    [
        *("task.field", "task.label_field", "editor.endpoint", "language", "describe"),
        *(f"classifier.{name}" for name in ("predictor", "threshold", "prompt", "endpoint")),
        *("cuda_device", "row_timeout"),
    ],
)
def test_python_is_told_the_keyword_of_a_setting_that_has_one(key):
    name, _, value = for_python(option(key, "x")).partition("=")
    assert keyword_layers({name: ast.literal_eval(value)}, LoadKeywords) == [{key: "x"}]
