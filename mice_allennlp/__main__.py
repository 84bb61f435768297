"""`mice ARGS` is `allennlp mice ARGS`, with no need to register the plugin."""

import argparse

from allennlp.common.plugins import import_plugins
from allennlp.common.util import install_sigterm_handler

from mice_allennlp.commands import mice


def main() -> None:
    parser = argparse.ArgumentParser("mice", description=mice.DESCRIPTION)
    mice.add_arguments(parser)
    args = parser.parse_args()
    install_sigterm_handler()
    import_plugins()
    args.func(args)


if __name__ == "__main__":
    main()
