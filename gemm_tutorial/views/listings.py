"""A kernel's source, and what changed between two kernels."""

import difflib
from collections.abc import Iterable
from html import escape
from typing import Any

from pygments import lex
from pygments.lexers import CudaLexer
from pygments.token import Token

from ..errors import ArgumentError
from .markup import Markup
from .subjects import source_text

# Mid-tones and tints, which can be read on white and on black.
_TOKEN_STYLES = {
    Token.Comment.Preproc: "color:#B5651D",
    Token.Comment.PreprocFile: "color:#B5651D",
    Token.Comment: "color:#368C8C",
    Token.Keyword: "color:#3D7FD6",
}
_LINE_STYLES = {"+": "rgba(86,180,233,0.15)", "-": "rgba(230,159,0,0.15)"}

Line = tuple[str, int | None, str, str]  # "+", "-" or " "; its number; its text; that as HTML


def source(kernel: Any, start: str | None = None, stop: str | None = None) -> Markup:
    """List a kernel, a file or some text, with the line numbers that reports and faults use.

    For an excerpt, give some words of its first line as `start`, and of its last as `stop`.
    """
    lines = _lines(kernel)
    first = _find(lines, start, 0) if start else 0
    last = _find(lines, stop, first) if stop else len(lines)
    return _listing(lines[first : last + 1])


def diff(before: Any, after: Any, context: int = 2) -> Markup:
    """The lines that changed from one kernel to the next, numbered as in the second."""
    old, new = _lines(before), _lines(after)
    matcher = difflib.SequenceMatcher(
        None, [line[2] for line in old], [line[2] for line in new], autojunk=False
    )
    shown: list[Line] = []
    for hunk in matcher.get_grouped_opcodes(context):
        if shown:
            shown.append((" ", None, "⋯", "⋯"))
        for change, old_start, old_stop, new_start, new_stop in hunk:
            if change == "equal":
                shown += new[new_start:new_stop]
            else:
                shown += [("-", None, *line[2:]) for line in old[old_start:old_stop]]
                shown += [("+", *line[1:]) for line in new[new_start:new_stop]]
    return _listing(shown or [(" ", None, "The two are the same.", "The two are the same.")])


def _lines(kernel: Any) -> list[Line]:
    text = source_text(kernel)
    plain, coloured = [""], [""]
    for token, value in lex(text.rstrip(), CudaLexer(stripnl=False)):
        style = next((style for kind, style in _TOKEN_STYLES.items() if token in kind), None)
        for index, piece in enumerate(value.split("\n")):
            if index:
                plain.append("")
                coloured.append("")
            plain[-1] += piece
            safe = escape(piece, quote=False)
            coloured[-1] += f'<span style="{style}">{safe}</span>' if style and piece else safe
    pairs = zip(plain[:-1], coloured[:-1], strict=True)  # the lexer ends the text with a newline
    return [(" ", number, *pair) for number, pair in enumerate(pairs, 1)]


def _find(lines: list[Line], words: str, first: int) -> int:
    for index in range(first, len(lines)):
        if words in lines[index][2]:
            return index
    raise ArgumentError(f"No line of this source, from line {first + 1} on, contains {words!r}.")


def _listing(lines: Iterable[Line]) -> Markup:
    html, text = [], []
    for sign, number, plain, coloured in lines:
        margin = f"{number or '':>4} {sign} "
        row = f'<span style="color:#858585">{margin}</span>{coloured}'
        if sign in _LINE_STYLES:
            row = f'<span style="background-color:{_LINE_STYLES[sign]}">{row}</span>'
        html.append(row)
        text.append((margin + plain).rstrip())
    frame = "margin:0;line-height:1.35;white-space:pre;overflow:auto"
    body = "\n".join(html)
    return Markup(f'<pre style="{frame}">{body}</pre>', "\n".join(text))
