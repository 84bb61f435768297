from itertools import chain
from pathlib import Path
from runpy import run_path

from setuptools import Command, Distribution, find_packages, setup

# Below Python 3.11 AllenNLP installs with its own pins. From 3.11 on those pins cannot be met, so
# we depend on what it imports, and the install line adds its two wheels with --no-deps.
STOCK = ["allennlp==2.10.1", "allennlp-models==2.10.1", "numpy<1.24"]
CURRENT = [
    "torch>=2.13,<3",
    "transformers>=5.24,<6",
    "spacy>=3.8,<4",
    "base58",
    "cached-path",
    "conllu",
    "dill",
    "ftfy",
    "h5py",
    "icu4py",
    "lmdb",
    "more-itertools",
    "nltk",
    "numpy",
    "protobuf",
    "pytest",
    "scikit-learn",
    "sentencepiece",
    "tensorboardX",
    "termcolor",
]
ON_ARM_LINUX = 'sys_platform == "linux" and platform_machine == "aarch64"'
ELSEWHERE = '(sys_platform != "linux" or platform_machine != "aarch64")'
OURS = [
    "backports.tarfile",
    "filelock",
    "gguf",
    "cloudpickle",
    "jinja2",
    "msgspec",
    "openpyxl>=3.1",
    "openvino>=2025.4",
    "openvino-genai",
    "py3langid",
    "pyarrow>=14",
    "rapidfuzz",
    "regex",
    "rich",
    "safetensors",
    "tqdm",
    "typing-extensions>=4.1",
    "xllamacpp>=2026.10.11549,<2026.11",  # It follows llama.cpp, which renames settings often.
]
EXTRAS = {
    "openai": ["openai"],
    "pandas": ["pandas"],
    "peft": ["peft"],
    "ray": ["ray"],
    "serve": ["starlette", "uvicorn"],
    "setfit": ["setfit"],
    "skops": ["skops"],
}
FOR_TESTS = ["datasets", "hypothesis", "playwright", "psutil", "pytest-xdist", "uv"]
LINTERS = ["import-linter", "mypy", "ruff"]
PACKAGE = Path(__file__).with_name("mice_allennlp")
COMMANDS = run_path(str(PACKAGE / "commands/__init__.py"))["NAMES"]


class InstallBesideThePackage(Command):
    """Puts `data_files` at the top of site-packages, the only place where Python reads a `.pth`."""

    user_options = []

    def initialize_options(self):
        self.outputs = []

    def finalize_options(self):
        self.target = self.get_finalized_command("install").install_lib

    def run(self):
        self.mkpath(self.target)
        self.outputs = [self.copy_file(file, self.target)[0] for file in self.get_inputs()]

    def get_inputs(self):
        return self.distribution.data_files

    def get_outputs(self):
        return self.outputs


class DistributionWithData(Distribution):
    # An editable install asks for `data_files` by this name, which setuptools does not define.
    has_data = Distribution.has_data_files


setup(
    name="mice-allennlp",
    version=run_path(str(PACKAGE / "version.py"))["VERSION"],
    description="Minimal contrastive edits (MiCE) for text models, as an AllenNLP plugin",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    license_files=["LICENSE"],
    python_requires=">=3.10",
    packages=find_packages(include=["mice_allennlp*"]),
    package_data={
        "mice_allennlp": ["py.typed", "*/templates/*", "*/*.json", "*/*/*.json", "*/static/*"]
    },
    data_files=[
        "mice_allennlp/compat/mice_allennlp.pth",
        "mice_allennlp/compat/_mice_allennlp_hook.py",
        "mice_allennlp/commands/_mice_allennlp_launcher.py",
    ],
    distclass=DistributionWithData,
    cmdclass={"install_data": InstallBesideThePackage},
    entry_points={
        "console_scripts": [f"{name} = _mice_allennlp_launcher:main" for name in COMMANDS]
    },
    install_requires=[
        *OURS,
        *(f'{name}; python_version < "3.11"' for name in STOCK),
        *(f'{name}; python_version >= "3.11"' for name in CURRENT),
        f'jsonnet; python_version >= "3.11" and {ELSEWHERE}',
        f'rjsonnet; python_version >= "3.11" and {ON_ARM_LINUX}',
    ],
    extras_require={**EXTRAS, "dev": [*chain(*EXTRAS.values()), *FOR_TESTS, *LINTERS]},
)
