"""Our commands, as subcommands of `allennlp`."""

import argparse

from allennlp.commands import Subcommand

from mice_allennlp.commands import NAMES, command
from mice_allennlp.commands.options import add_arguments


class _Command(Subcommand):
    # AllenNLP would import --include-package before we can report a mistake in it plainly.
    requires_plugins = False

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        own = command(self.name)
        subparser = parser.add_parser(self.name, description=own.DESCRIPTION, help=own.DESCRIPTION)
        add_arguments(self.name, subparser)
        subparser.set_defaults(func=own.run)
        return subparser


for _name in NAMES:
    Subcommand.register(_name)(type(_name, (_Command,), {}))
