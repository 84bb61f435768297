"""
Starts a command without running the package's `__init__.py`, whose model libraries take seconds
to import. Help and reports need none, and `frame.py` runs that file for the commands that do.

This file is installed beside the package, since importing it from inside would run that file.
"""

import sys
from importlib.util import find_spec, module_from_spec


def main() -> None:
    spec = find_spec("mice_allennlp")
    assert spec
    sys.modules.setdefault(spec.name, module_from_spec(spec))

    from mice_allennlp.__main__ import main

    main()
