import sys
from pathlib import Path

import pytest

from tests import toys
from tests.advice import TOY


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Writes a module in the current folder. It is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    names = []

    def write(name, code):
        Path(f"{name}.py").write_text(code)
        names.append(name)

    yield write
    for name in names:
        sys.modules.pop(name, None)


@pytest.fixture
def explain_one(mice, tmp_path):
    """Runs the command on one row, with the toy editor."""
    data = toys.write_rows(tmp_path / "row.jsonl", [{"text": "the cast was great."}])

    def run(predictor, *arguments):
        options = {"predictor": predictor, "editor": None, "settings": TOY}
        return mice(data, *arguments, **options)

    return run
