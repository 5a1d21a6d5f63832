"""The manual's examples run, its links lead somewhere, and the API page leaves nothing out."""

import re
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote

import pytest

import gemm_tutorial as gt

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """Each is preceded by blank lines, so that a traceback gives the page's own line numbers."""
    text = text_of(page)
    blocks = (block for block in FENCE.finditer(text) if block[1] == "python")
    return ["\n" * text.count("\n", 0, block.start(2)) + block[2] for block in blocks]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in examples(page):
        exec(compile(example, page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", text_of(page)))
    broken = []
    for link in re.findall(r'(?:\]\(|(?:src|href)=")(?!\w+:)([^)"\s]+)', prose):
        file, _, anchor = unquote(link).partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_api_page_has_every_public_name():
    public = {name for name in dir(gt) if not name.startswith("_")}
    public -= {"Any", "import_module", "load_ipython_extension"}
    public = {name for name in public if not isinstance(getattr(gt, name), ModuleType)}
    assert not public - set(re.findall(r"\bgt\.(\w+)", text_of(ROOT / "docs" / "api.md")))
