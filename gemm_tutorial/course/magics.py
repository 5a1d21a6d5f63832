"""`%%exercise NAME` grades its cell; `%solution NAME` and `%starter NAME` help the stuck."""

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from . import progress
from .exercise import find


def register(shell: InteractiveShell) -> None:
    shell.register_magic_function(exercise, "cell")
    shell.register_magic_function(solution, "line")
    shell.register_magic_function(starter, "line")


def exercise(line: str, cell: str) -> None:
    """Grade this cell on the simulator. A wrong answer is explained, and never stops Run All."""
    from ..views import plot  # matplotlib is slow to load, and the first cell should not be
    from ..views.feedback import grade_card

    task = find(line.strip())
    grade = task.grade(cell)
    progress.record(task.name, grade)
    findings = [(finding.ok, finding.text) for finding in grade.findings]
    last = (
        f"Run `%solution {task.name}` in a new cell to see an answer, "
        f"or `%starter {task.name}` to see what you began with."
    )
    display(grade_card(task.title, grade.status, findings, task.hints, last))
    if grade.status == "not yet":
        display(*(plot(f.evidence) for f in grade.findings if f.evidence is not None))


def solution(line: str) -> None:
    """Show how an exercise's solution differs from its starter."""
    from ..views import diff

    task = find(line.strip())
    display(diff(f"\n{task.starter}", f"\n{task.solution}", context=4))  # numbered as in the cell


def starter(line: str) -> None:
    """Put an exercise, as it first was, in a new cell below."""
    task = find(line.strip())
    shell = InteractiveShell.instance()
    shell.set_next_input(f"%%exercise {task.name}\n{task.starter.rstrip()}")
