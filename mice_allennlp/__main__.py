"""`mice ARGS` is `allennlp mice ARGS`, and so on for each command."""

import argparse
import sys
from pathlib import Path

from mice_allennlp.commands import NAMES, command
from mice_allennlp.commands.options import add_arguments


def main() -> None:
    program = Path(sys.argv[0]).stem
    name = program if program in NAMES else "mice"
    parser = argparse.ArgumentParser(name, description=command(name).DESCRIPTION)
    add_arguments(name, parser)
    command(name).run(parser.parse_args())


if __name__ == "__main__":
    main()
