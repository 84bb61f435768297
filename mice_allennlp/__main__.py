"""`mice ARGS` is `allennlp mice ARGS`, and so on for each command, with no plugin to register."""

import argparse

from mice_allennlp.commands import add_arguments, command, own_command


def main() -> None:
    name = own_command() or "mice"
    parser = argparse.ArgumentParser(name, description=command(name).DESCRIPTION)
    add_arguments(name, parser)
    command(name).run(parser.parse_args())


if __name__ == "__main__":
    main()
