"""What a learner sees after running an exercise."""

import re
from collections.abc import Sequence
from html import escape

from . import style
from .markup import Markup

_HEADLINES = {
    "passed": (style.GREEN, "Passed"),
    "not yet": (style.ORANGE, "Not yet"),
    "not started": (style.SKY, "Not started: edit the cell above and run it again"),
}


def grade_card(
    title: str, status: str, findings: Sequence[tuple[bool, str]], hints: Sequence[str], last: str
) -> Markup:
    """Each hint is folded inside the one before, and `last` inside them all. Needs no kernel."""
    colour, headline = _HEADLINES[status]
    lines = [f"{'✓' if ok else '✗'} {text}" for ok, text in findings]
    folded = ""
    if status != "passed":
        steps = [(f"Hint {i} of {len(hints)}", hint) for i, hint in enumerate(hints, 1)]
        for summary, text in reversed([*steps, ("Still stuck?", last)]):
            folded = (
                f'<details><summary style="cursor:pointer;font-weight:bold">{summary}</summary>'
                f'<p style="margin:4px 0 8px 16px">{_prose(text)}</p>{folded}</details>'
            )
    body = "".join(
        f'<pre style="margin:4px 0;white-space:pre-wrap;word-break:normal">{escape(line)}</pre>'
        for line in lines
    )
    html = (
        f'<div class="mathjax_ignore" style="border-left:5px solid {colour};padding:4px 12px">'
        f"<b>{escape(title)}</b> · {headline}{body}{folded}</div>"
    )
    return Markup(html, "\n".join([f"{title} · {headline}", *lines]))


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
