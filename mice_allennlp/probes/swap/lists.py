"""Swaps with word lists of their own. `path` replaces a list by a file of the same form."""

from pathlib import Path
from typing import Optional

from mice_allennlp.probes.probe import Probe
from mice_allennlp.probes.swap.probe import SwapProbe


@Probe.register("nationality")
class NationalityProbe(SwapProbe):
    """Each list has an adjective, then the country. Registered as `nationality`."""

    in_audits = "one text"

    def __init__(self, path: Optional[str] = None) -> None:
        super().__init__(path or str(Path(__file__).with_name("nationalities.json")), aligned=True)
        self.english_only = path is None


@Probe.register("names")
class NamesProbe(SwapProbe):
    """First names. Each list has women's, then men's, so gender stays. Registered as `names`."""

    in_audits = "one text"

    def __init__(self, path: Optional[str] = None) -> None:
        super().__init__(path or str(Path(__file__).with_name("names.json")), aligned=True)
