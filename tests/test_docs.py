"""Runs the Python blocks of each page in order, in one namespace, with every model scripted."""

import re
import sys
from pathlib import Path
from types import ModuleType

import dspy
import pytest

import promptoon

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ROWS = "[N]{name,age}:\n  Ana,31\n  Ben,45"
REPLIES = {
    "README.md": ["order_id: 17\nwants: replacement"],
    "replies.md": [ROWS] * 2,
    "dspy.md": ["people" + ROWS] * 2,
    "local.md": ["name: Ada\nage: 36"],
}


def blocks(page):
    found = re.findall(r"^```python\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [each for each in found if sys.version_info >= (3, 14) or not each.startswith("# Python 3.14")]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_runs(page, server, lm, monkeypatch, tmp_path):
    replies = REPLIES.get(page.name, [])
    server.reply(*replies)
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(promptoon, "LocalLM", lambda: lm)  # First, since loading it needs the real dspy.LM.
    monkeypatch.setattr(dspy, "LM", lambda name, **options: lm)
    try:
        for block in blocks(page):
            exec(compile(block, page.name, "exec"), vars(module))
    finally:
        dspy.configure(lm=None, adapter=None)
    assert len(server.requests) == len(replies)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
