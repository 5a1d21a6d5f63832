"""How long the course makes people wait: controls, exercises, grading and export.

python benchmarks/course.py [--notebooks 100]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import ipywidgets
from nbformat.v4 import new_code_cell, new_notebook
from tabulate import tabulate

import gemm_tutorial as gt
from gemm_tutorial import views
from gemm_tutorial.course.exercise import find, names
from gemm_tutorial.course.notebook import lessons
from gemm_tutorial.views import controls

Row = tuple[str, float, float]  # what was timed, then its wall and CPU seconds


def timed(
    work: Callable[..., object], *arguments: object, **options: object
) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work(*arguments, **options)
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def control_times(name: str, show: Callable[[], None]) -> Iterator[Row]:
    """From a slider's new value to the finished PNG: the slowest of eight moves of each control."""
    page = mock.Mock()
    page.return_value.update = lambda picture: picture._repr_mimebundle_()
    with (
        mock.patch.object(controls, "display", page),
        mock.patch.object(ipywidgets, "HBox", wraps=ipywidgets.HBox) as box,
    ):
        show()
    page.call_args.args[0].png()
    moves = []
    for control in box.call_args.args[0]:
        if hasattr(control, "options"):
            trait, values = "index", range(len(control.options))
        elif hasattr(control, "step"):
            trait, values = "value", range(control.min, control.max, control.step)
        else:
            trait, values = "value", (False, True)
        for value in values[1 :: max(len(values) // 8, 1)]:
            moves.append(timed(setattr, control, trait, value))
    yield f"Control: {name}, slowest move", *max(moves)


def exercise_times() -> Iterator[Row]:
    """Each solution with a new comment, so that it is compiled afresh."""
    find(names()[0]).grade(find(names()[0]).solution)  # loads the simulator
    times = {}
    for task in map(find, names()):
        edited = task.solution + comment(task.suffix, time.time())
        times[task.name] = timed(task.grade, edited)
    slowest = max(times, key=times.__getitem__)
    yield (
        f"Exercise: median of {len(times)}",
        *map(statistics.median, zip(*times.values(), strict=True)),
    )
    yield f"Exercise: slowest, {slowest}", *times[slowest]


def comment(suffix: str, text: object) -> str:
    return f"\n{'//' if suffix == '.hip' else '#'} {text}\n"


def command_times(folder: Path, notebooks: int) -> Iterator[Row]:
    """Grading is of the worst kind of pile: every exercise attempted, and no two answers alike."""
    course, answers = lessons(), 0
    for learner in range(notebooks):
        cells = []
        for task in map(find, course[learner % len(course)].exercises):
            text = task.solution if learner % 3 else task.mistakes[0].apply(task.solution)
            text += comment(task.suffix, (folder.name, learner))
            cells.append(new_code_cell(f"%%exercise {task.name}\n{text}"))
        answers += len(cells)
        path = folder / "handed-in" / f"{learner}.ipynb"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(new_notebook(cells=cells)), encoding="utf-8")
    commands = {
        "new": ["new", "copy"],
        "export": ["export"],
        "export --slides": ["export", "--slides", "4"],
        f"grade, {notebooks} notebooks with {answers} answers": ["grade", "handed-in"],
    }
    for name, arguments in commands.items():
        command = [sys.executable, "-m", "gemm_tutorial", *arguments]
        yield f"Command: {name}", *timed(subprocess.run, command, cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notebooks", type=int, default=100)
    notebooks = parser.parse_args().notebooks
    report = gt.course_kernel("mfma_32x32x8", "sim:mi300x").report()
    groups = [(17 * i % 500, 512, 64 + i % 7 * 64) for i in range(1000)]

    def many_groups(workgroups: int) -> views.Picture:
        return views.groups_over_workgroups(groups, (128, 128, 64), workgroups)

    with tempfile.TemporaryDirectory() as folder:
        rows = [
            *control_times("banks", lambda: views.explore_banks(report, 64)),
            *control_times("lane map", views.explore_lane_map),
            *control_times("occupancy", lambda: views.explore_occupancy(report)),
            *control_times(
                "1,000 groups", lambda: views.explore(many_groups, workgroups=range(8, 609))
            ),
            *exercise_times(),
            *command_times(Path(folder), notebooks),
        ]
    print(tabulate(rows, ["", "Wall, s", "CPU, s"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
