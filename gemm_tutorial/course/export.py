"""Saved lessons as web pages or slides: single files that need neither Jupyter nor a network.

nbconvert's own pages fetch their scripts from the web, which a workshop's room may not reach.
"""

import re
from html import escape
from pathlib import Path
from typing import Any

import jinja2
import mistune
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from ..errors import ArgumentError
from .exercise import find
from .notebook import START_PAGE, Cell, exercise_in, read_cells

_SHORT_PROSE = 450  # characters that still fit on a slide above a cell
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)


def export_site(notebooks: list[Path], folder: Path) -> Path:
    """One page for each notebook, linked in order. Returns the first."""
    pages = [_page_name(path.name) for path in notebooks]
    for index, path in enumerate(notebooks):
        cells = read_cells(path)
        links = {
            "← Previous": pages[index - 1] if index else None,
            "All lessons": pages[0] if index else None,
            "Next →": pages[index + 1] if index + 1 < len(pages) else None,
        }
        _write(folder / pages[index], cells, [list(map(_render, cells))], links=links)
    return folder / pages[0]


def export_slides(notebook: Path, folder: Path) -> Path:
    """A slide for each cell. Short prose shares one with the cell that it introduces."""
    cells = read_cells(notebook)
    slides: list[list[str]] = []
    for before, cell in zip([None, *cells], cells, strict=False):
        introduced = before and before.cell_type == "markdown" and len(before.text) < _SHORT_PROSE
        if not (introduced and cell.cell_type == "code"):
            slides.append([])
        slides[-1].append(_render(cell))
    return _write(folder / f"{notebook.stem}.slides.html", cells, slides, slides=True)


def _write(path: Path, cells: list[Cell], sections: list[list[str]], **options: Any) -> Path:
    page = _TEMPLATES.get_template("page.html.j2").render(
        title=cells[0].text.partition("\n")[0].lstrip("# ") if cells else path.stem,
        sections=sections,
        highlighting=HtmlFormatter().get_style_defs(".highlight"),
        **options,
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise ArgumentError(f"{path} cannot be written: {error.strerror}.") from None
    return path


def _page_name(notebook: str) -> str:
    return "index.html" if notebook == START_PAGE else notebook.removesuffix(".ipynb") + ".html"


def _render(cell: Cell) -> str:
    if cell.cell_type != "code":
        html = str(_markdown(cell.text))
    else:
        exercise = exercise_in(cell.text)
        hip = find(exercise[0]).suffix == ".hip" if exercise else cell.text.startswith("%%hip")
        outputs = "".join(f'<div class="output">{_output(each)}</div>' for each in cell.outputs)
        html = _highlighted(cell.text, "cuda" if hip else "python") + outputs
    return re.sub(r'href="([\w-]+\.ipynb)"', lambda link: f'href="{_page_name(link[1])}"', html)


def _output(output: dict[str, Any]) -> str:
    data = {kind: "".join(parts) for kind, parts in output.get("data", {}).items()}
    if "text/html" in data:
        return data["text/html"]
    if "image/png" in data:
        alt = escape(data.get("text/plain", ""))
        return f'<img alt="{alt}" src="data:image/png;base64,{escape(data["image/png"])}">'
    if "text/markdown" in data:
        return str(_markdown(data["text/markdown"]))
    text = data.get("text/plain") or "".join(output.get("text") or output.get("evalue", ""))
    return f"<pre>{escape(text)}</pre>"


def _highlighted(code: str, language: str) -> str:
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    return highlight(code, lexer, HtmlFormatter())


class _Renderer(mistune.HTMLRenderer):
    def block_code(self, code: str, info: str | None = None) -> str:
        return _highlighted(code, info or "text")


_markdown = mistune.create_markdown(renderer=_Renderer(escape=False), plugins=["table"])
