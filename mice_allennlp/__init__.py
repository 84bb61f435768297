"""
Minimal contrastive edits for text models. Importing this package registers everything.

The public interface is the `__all__` of `api.py`, which this package has too, and that of `tasks`,
`classifiers`, `maskers`, `editors`, `judges`, `searchers`, `probes`, `remedies`, `refitters`,
`metrics`, `dataset_readers` and `training`.
"""

import gc

from mice_allennlp.version import VERSION

__version__ = VERSION

_collects = gc.isenabled()
gc.disable()  # It saves seconds while the model libraries are imported.
try:
    from mice_allennlp.api import *  # noqa: F403
    from mice_allennlp.api import __all__  # noqa: F401
finally:
    if _collects:
        gc.enable()
