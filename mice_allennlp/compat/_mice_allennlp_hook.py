"""
Does nothing until AllenNLP is imported. Then it runs `before_import.py`, and offers our commands.

The `allennlp` command imports AllenNLP before it loads any plugin, and knows only the plugins that
a user lists in a file. So this file is installed beside the package, with a `.pth` file that
imports it when Python starts. It must stay free of slow imports.
"""

import sys


class _Hook:
    def find_spec(
        self, name: str, path: "list[str] | None" = None, target: object = None
    ) -> object:
        if name == "allennlp" and sys.version_info >= (3, 11):
            _patch_libraries()
        if name != "allennlp.commands":
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        class Loader(SourceFileLoader):
            def exec_module(self, module: object) -> None:
                super().exec_module(module)  # type: ignore[arg-type]
                _offer_commands(vars(module))

        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = Loader(name, spec.origin)
        return spec


def _patch_libraries() -> None:
    import os
    from importlib.util import find_spec, module_from_spec, spec_from_file_location

    package = find_spec("mice_allennlp")
    if package is None or package.origin is None:
        return
    # By path, since importing the package would import AllenNLP.
    file = os.path.join(os.path.dirname(package.origin), "compat", "before_import.py")
    spec = spec_from_file_location("_mice_allennlp_before_import", file)
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.apply()


def _offer_commands(commands: dict) -> None:
    """AllenNLP's own commands, and programs that use it as a library, go without the package."""
    stock = commands["parse_args"]

    def parse_args(prog: "str | None" = None) -> object:
        asked = "".join(sys.argv[1:2])
        if asked in ("", "--help") or asked.startswith("mice"):
            __import__("mice_allennlp")
        return stock(prog)

    commands["parse_args"] = parse_args


sys.meta_path.insert(0, _Hook())  # type: ignore[arg-type]
