import pytest

import mice_allennlp
from mice_allennlp.commands import NAMES


@pytest.mark.parametrize("name", NAMES)
def test_every_command_tells_the_packages_version(allennlp, name):
    assert allennlp(name, "--version")[:2] == (0, f"mice-allennlp {mice_allennlp.__version__}\n")
