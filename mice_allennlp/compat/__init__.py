"""The only code that knows AllenNLP is older than its dependencies. See docs/install.md."""

import importlib.metadata
import sys

try:
    importlib.metadata.version("allennlp")
    importlib.metadata.version("allennlp-models")
except importlib.metadata.PackageNotFoundError as error:
    raise ImportError(
        f"mice-allennlp needs {error.name}. Add it without its outdated pins:\n"
        "  pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1"
    ) from None

if sys.version_info >= (3, 11):
    from mice_allennlp.compat import before_import

    before_import.apply()

    from mice_allennlp.compat import after_import

    after_import.apply()
