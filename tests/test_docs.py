"""The manual's links lead somewhere, and its reference pages list exactly what the code has."""

import argparse
import inspect
import json
import re
from collections import defaultdict
from dataclasses import fields
from pathlib import Path

import pytest
from allennlp.common import Registrable
from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.training.metrics import Metric

import mice_allennlp
from mice_allennlp import Audit, Explainer, Explanation, Explanations, Repair, commands
from mice_allennlp.components import parameters
from mice_allennlp.config import keywords
from mice_allennlp.config.layers import COMPONENTS
from mice_allennlp.config.settings import Settings
from mice_allennlp.engines.endpoint import Endpoint
from mice_allennlp.explanation import METHODS, REASONS, STATUSES, VERDICTS
from mice_allennlp.findings.repair import RepairFindings
from mice_allennlp.judges import Judge
from mice_allennlp.probes import Probe
from mice_allennlp.refitters import Refitter
from mice_allennlp.remedies import Remedy
from mice_allennlp.store.stored_run import OWN_FILES
from mice_allennlp.workbench.server import Workbench
from tests import toys

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
REQUIRED = "required"


def prose(page):
    """Without its blocks of code, in which a comment looks like a heading."""
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))


def sections(name):
    """The text under each heading of a page, up to the next heading of any level."""
    parts = re.split(r"(?m)^#+ (.*)$", prose(ROOT / "docs" / name))
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def rows(text, first_column):
    """The cells of each row, in the tables whose first column has that name."""
    found = []
    for table in re.findall(r"(?m)(?:^\|.*\n)+", text):
        head, _, *body = (
            [cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines()
        )
        assert all(len(row) == len(head) for row in body), table
        found += body if head[0] == first_column else []
    return found


def code(text):
    return re.findall(r"`([^`]+)`", text)


def listed(text, first_column):
    return {name for row in rows(text, first_column) for name in code(row[0])}


def default(cell):
    return REQUIRED if cell == REQUIRED else json.loads(cell.strip("`"))


def ours(base):
    found = Registrable._registry[base].items()
    return {name for name, (kind, _) in found if kind.__module__.startswith("mice_allennlp.")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    broken = []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        headings = re.findall(r"(?m)^#+ (.*)", prose(target)) if anchor and target.exists() else []
        anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        if not target.exists() or anchor not in ["", *anchors]:
            broken.append(f"{file}#{anchor}")
    assert not broken


def test_the_manual_stays_short():
    assert sum(len(page.read_text("utf-8").split()) for page in ROOT.glob("docs/*.md")) <= 30_000


def test_the_pages_that_the_code_names_exist():
    sources = (file.read_text("utf-8") for file in ROOT.glob("mice_allennlp/**/*.py"))
    named = {page for source in sources for page in re.findall(r"docs/[\w-]+\.md", source)}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_every_command_is_listed():
    overview = listed(sections("commands.md")["Commands"], "Command")
    assert {usage.split()[0] for usage in overview} == set(commands.NAMES)


@pytest.mark.parametrize("command", commands.NAMES)
def test_a_commands_flags_and_their_settings_are_the_documented_ones(command):
    documented = {}
    for heading, text in sections("commands.md").items():
        owners = code("".join(re.findall(r"(?m)^These are flags of .*", text)) or heading)
        for flags, setting, _ in rows(text, "Flag") if command in owners else ():
            documented |= {flag.split()[0]: setting.strip("`") for flag in code(flags)}

    parser = argparse.ArgumentParser(add_help=False)
    commands.command(command).add_arguments(parser)
    assert documented == {
        flag: keywords.SETTINGS.get(action.dest, "")
        for action in parser._actions
        for flag in action.option_strings
    }


def test_the_workbenchs_routes_are_the_documented_ones(counting_explainer, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: _Unbound())
    served = Workbench("127.0.0.1", 0).server(counting_explainer(), "toy", None).config.app.routes
    assert listed(sections("commands.md")["The API"], "Route") == {
        f"{verb} {route.path.replace('{number:int}', 'N')}"
        for route in served
        for verb in route.methods - {"HEAD"}
        if route.path.startswith("/api/")
    }


class _Unbound:
    def getsockname(self):
        return "127.0.0.1", 0


def test_the_top_level_settings_and_defaults_are_the_documented_ones():
    table = rows(sections("settings.md")["The top level"], "Setting")
    actual = {**Settings().as_given(), "method": METHODS[0]}
    for group in ("data", "audit", "repair"):
        actual |= {f"{group}.{key}": value for key, value in actual.pop(group).items()}
    assert {name: default(cell) for names, cell, *_ in table for name in code(names)} == actual


BASES = {**COMPONENTS, "judges": Judge, "probes": Probe, "metrics": Metric}
BASES |= {"repair.remedies": Remedy, "repair.refitter": Refitter}
PARTS = {key: dict.fromkeys(ours(base), base) for key, base in BASES.items()}
PARTS["stage1"] = {"mice_infilling": DatasetReader, "mice_editor": Model}
# AllenNLP's own arguments of every reader and model, and the one with which an archive loads.
INHERITED = {
    *inspect.signature(DatasetReader).parameters,
    *inspect.signature(Model).parameters,
    "checkpoint",
}


@pytest.mark.parametrize("key", PARTS)
def test_a_parts_types_settings_and_defaults_are_the_documented_ones(key):
    """Both sides are compared whole, so a setting that is left out or garbled fails too."""
    text, kinds = sections("settings.md")[f"`{key}`"], PARTS[key]
    assert listed(text, "Type") == set(kinds)

    documented = [
        (kind, name, default(cell))
        for names, owners, cell, _ in rows(text, "Setting")
        for name in code(names)
        for kind in (kinds if owners == "all" else code(owners))
    ]
    actual = [
        (kind, name, REQUIRED if value is inspect.Parameter.empty else value)
        for kind, base in kinds.items()
        for name, value in parameters(base, kind, key).items()
        if not (key == "stage1" and name in INHERITED)
    ]
    assert sorted(documented) == sorted(actual)


def test_a_clients_settings_and_defaults_are_the_documented_ones():
    table = rows(sections("settings.md")["Endpoints"], "Setting")
    supplied = ("path", "endpoint", "part", "replies")
    assert {name.strip("`"): default(cell) for name, cell, _ in table} == {
        name: each.default
        for name, each in inspect.signature(Endpoint).parameters.items()
        if name not in supplied
    }


def test_every_other_registered_name_is_listed():
    names = {name for base in Registrable._registry for name in ours(base)}
    elsewhere = {*commands.NAMES[1:], *(name for kinds in PARTS.values() for name in kinds)}
    assert listed(sections("settings.md")["Other registered names"], "Name") == names - elsewhere


def test_the_run_folders_files_are_the_documented_ones():
    files = listed(sections("run-folder.md")["The files"], "File")
    assert files == {*OWN_FILES, "editor/labels.json", "editor/model.tar.gz"}


def test_a_records_keys_and_their_values_are_the_documented_ones():
    text = sections("run-folder.md")["`edits.jsonl`"]
    assert listed(text, "Key") == {each.name for each in fields(Explanation)}
    values = {key: set(code(value)) - {"null"} for key, value in rows(text, "Key")}
    for key, names in (("status", STATUSES), ("reason", REASONS), ("verdict", VERDICTS)):
        assert values[f"`{key}`"] == set(names)


def test_the_keys_of_metrics_and_probes_are_the_documented_ones():
    page, labels = sections("run-folder.md"), ["negative", "positive"]
    found = mice_allennlp.probe(toys.counting, ["It was great."], "negation", labels=labels)
    assert listed(page["`probes.json`"], "Key") == set(found.groups()[0])
    of_other_runs = {"predictor_calls", "seconds", "minimality_all_pairs", "verdicts_all_pairs"}
    of_other_runs |= {"requests", "prompt_tokens", "completion_tokens", "models", "performance"}
    keys = found.metrics().keys() - {"format_version"}
    assert listed(page["`metrics.json`"], "Key") == keys | of_other_runs


def test_the_keys_of_an_audit_are_the_documented_ones(bert):
    def by_zorp(texts):
        yes = [0.9 if "zorp" in x else 0.01 if "mislabelled" in x else 0.1 for x in texts]
        return [[1 - each, each] for each in yes]

    labels, offline = ["no", "yes"], {"judges": []}
    texts = [
        {"text": f"Film {n} has {'zorp' if n % 2 else 'plain'} scenes.", "label": labels[n % 2]}
        for n in range(40)
    ]
    texts.append({"text": "Film 40 has plain scenes, mislabelled.", "label": "yes"})
    pairs = [{"premise": "the film was great.", "hypothesis": "the plot was dull."}]
    audits = [
        mice_allennlp.audit(by_zorp, texts, labels=labels, slice="label", overrides=offline),
        mice_allennlp.audit(bert, pairs, cues=0, overrides=offline),
    ]
    actual = defaultdict(set)
    for findings in (each.findings for each in audits):
        actual["tested"] |= findings["tested"].keys()
        for name in findings.keys() - {"format_version", "tested"}:
            actual[name] |= {key for finding in findings[name] for key in finding}

    page = sections("run-folder.md")
    shared, tables = listed(page["`audit.json`"], "Key"), ("tested", "labels", "slices")
    assert actual == {
        name: listed(page[f"`{name}`"], "Key") | (set() if name in tables else shared)
        for name in actual
    }


def test_the_keys_of_a_repair_are_the_documented_ones():
    keys = listed(sections("run-folder.md")["`repair.json`"], "Key")
    assert keys == set(RepairFindings.__struct_fields__) - {"format_version"}


def test_the_python_page_has_every_public_name_and_keyword():
    page = sections("python.md")
    words = {
        word for text in page.values() for each in code(text) for word in re.split(r"\W", each)
    }
    assert set(mice_allennlp.__all__) <= words
    typed = {*keywords.LoadKeywords.__annotations__, *keywords.TuneKeywords.__annotations__}
    assert listed(page["Keywords"], "Keywords") == typed | {"labels", "config", "overrides"}


def members(kind):
    """Those that the Python page lists for a class."""
    text = sections("python.md")[f"`{kind.__name__}`"]
    return sorted(
        each.partition("(")[0] for each in listed(text, "Member") | listed(text, "Method")
    )


NO_ROWS = ("choosing", "proving", "in_training", "unusable", "training", "unlabelled_training")
INSTANCES = [
    Explainer.__new__(Explainer),
    Explanation(),
    Explanations(),
    Audit({}, Explanations()),
    Repair(Path(), {"outcome": "no shortcut", "cues": [], "rows": dict.fromkeys(NO_ROWS, 0)}),
]


@pytest.mark.parametrize("instance", INSTANCES, ids=lambda each: type(each).__name__)
def test_the_members_on_the_python_page_exist(instance):
    names = members(type(instance))
    assert names and set(names) <= set(dir(instance))


def test_each_public_name_and_documented_method_has_a_docstring_with_an_example():
    public = [getattr(mice_allennlp, name) for name in mice_allennlp.__all__] + [Explainer.load]
    for kind in (Explainer, Explanations, Audit, Repair):
        public += filter(callable, (getattr(kind, name, None) for name in members(kind)))
    # An example is an indented block after a blank line.
    lacking = [x.__qualname__ for x in public if "\n\n    " not in (inspect.getdoc(x) or "")]
    assert lacking == []
