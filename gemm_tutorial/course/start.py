"""The start page's table: the path through the course, and how far the learner has come."""

from html import escape

from ..views.markup import Markup
from . import progress
from .notebook import lessons

_MARKS = {"passed": "●", "not yet": "◐", "not started": "○"}


def path() -> Markup:
    """Every lesson, with a link and a mark for each of its exercises."""
    rows, lines = [], []
    statuses: list[str] = []
    upcoming = None
    for lesson in lessons():
        states = {name: progress.status(name) for name in lesson.exercises}
        statuses += states.values()
        heading = f"{lesson.number:02} · {lesson.title}"
        if upcoming is None and set(states.values()) - {"passed"}:
            upcoming = heading
        marks = " ".join(
            f'<span title="{name}: {state}">{_MARKS[state]}</span>'
            for name, state in states.items()
        )
        cells = (
            f'<a href="{lesson.path.name}">{escape(heading)}</a>',
            escape(lesson.question),
            marks,
        )
        rows.append(
            "<tr>" + "".join(f'<td style="text-align:left">{c}</td>' for c in cells) + "</tr>"
        )
        lines.append(f"{heading}  {' '.join(_MARKS[state] for state in states.values())}")
    summary = f"{statuses.count('passed')} of {len(statuses)} exercises passed. " + (
        f"Next: {upcoming}." if upcoming else "That is the whole course. Well done!"
    )
    key = "● passed  ◐ tried  ○ not started"
    html = (
        f"<p><b>{escape(summary)}</b></p>"
        f'<table style="margin-left:0;font-size:100%">{"".join(rows)}</table><p>{key}</p>'
    )
    return Markup(html, "\n".join([summary, *lines, key]))
