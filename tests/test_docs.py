"""The manual stays true to the code."""

import re
from pathlib import Path

import pytest
from allennlp.common import Registrable

from mice_allennlp.settings import resolved

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SNIPPETS = [
    code
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
]


@pytest.mark.parametrize("code", SNIPPETS, ids=range(len(SNIPPETS)))
def test_a_python_snippet_prints_an_edit(shared, capsys, code):
    exec(code, {})
    assert re.search(r"→ .* · minimality", printed := capsys.readouterr().out)
    assert "not flipped" not in printed


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for file, anchor in re.findall(
            r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ]


def test_every_component_and_setting_is_in_the_reference():
    reference = (ROOT / "docs/configuration.md").read_text("utf-8")
    for base, kinds in Registrable._registry.items():
        for name, (kind, _) in kinds.items():
            if base.__module__.startswith("mice_allennlp") and kind.__module__.startswith(
                "mice_allennlp"
            ):
                for word in (name, *resolved(base, name, "")):
                    assert f"`{word}`" in reference
