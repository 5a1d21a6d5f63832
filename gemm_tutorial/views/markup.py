"""Text for a notebook: HTML with a plain twin. Its colours suit a light and a dark theme alike."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from tabulate import tabulate

_LONGEST_FIGURE = 40  # characters: a column with anything longer holds sentences


@dataclass(frozen=True, repr=False)
class Markup:
    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


def table(header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> Markup:
    """The first column names each row. Floats keep three digits; None is a dash."""
    cells = [[_cell(value) for value in row] for row in rows]
    prose = [max(map(len, column)) > _LONGEST_FIGURE for column in zip(*cells, strict=True)]
    align = ["left" if long or not index else "right" for index, long in enumerate(prose)] or None
    html, text = (
        str(tabulate(cells, header, style, colalign=align, disable_numparse=True))
        for style in ("html", "simple")
    )
    html = re.sub(r"<(t[dh])>", r'<\1 style="text-align:left">', html)  # Jupyter's default is right
    if note:
        html += f'<p style="font-size:90%">{escape(note)}</p>'
        text += f"\n\n{note}"
    return Markup(f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>', text)


def figure(value: float) -> str:
    """Three significant digits, and never an exponent above one."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _cell(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return figure(value)
    return f"{value:,}" if isinstance(value, int) and not isinstance(value, bool) else str(value)
