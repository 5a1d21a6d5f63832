"""How long each interface makes people wait, on the simulator.

python benchmarks/interfaces.py [commands] [functions] [controls] [exercises] [lessons]

"Cold" is with an empty build cache, and "warm" is the same again.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Annotated
from unittest import mock

import ipywidgets
import numpy as np
import typer
from nbformat.v4 import new_code_cell, new_notebook
from tabulate import tabulate

import gemm_tutorial as gt
from gemm_tutorial import tuning, views
from gemm_tutorial.course.exercise import find, names
from gemm_tutorial.course.notebook import lessons
from gemm_tutorial.course.refresh import refresh
from gemm_tutorial.views import controls as control_module

Rows = Iterator[tuple]
ADD_ONE = "__global__ void add_one(float* x) { x[blockIdx.x * 256 + threadIdx.x] += 1; }"


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def empty_the_cache() -> None:
    os.environ["GEMM_TUTORIAL_CACHE"] = tempfile.mkdtemp(dir=Path.cwd())


def cold_and_warm(cases: dict[str, Callable[[], object]]) -> Rows:
    yield "", "Cold, s", "Warm, s"
    for name, work in cases.items():
        empty_the_cache()
        yield f"`{name}`", seconds(work), seconds(work)


def python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def commands() -> Rows:
    for count in (10, 100):
        hand_in(Path(f"{count}-notebooks"), count)
    for config in tuning.EXAMPLES.iterdir():
        shutil.copy(config, config.name)
    lines = [
        *("--help", "doctor", "new copy", "export", "export --slides 4"),
        *("bench", "bench -m 16384 -n 16384 -k 4096"),
        *("sweep small.json", "sweep wide.json --quick"),
        *("grade 10-notebooks", "grade 100-notebooks"),
    ]
    cases = {"import gemm_tutorial": partial(python, "-c", "import gemm_tutorial")}
    cases |= {line: partial(python, "-m", "gemm_tutorial", *line.split()) for line in lines}
    return cold_and_warm(cases)


def hand_in(folder: Path, count: int) -> None:
    """The worst kind of pile: every exercise attempted, and no two answers alike."""
    folder.mkdir()
    course = lessons()
    for learner in range(count):
        cells = []
        for task in map(find, course[learner % len(course)].exercises):
            text = task.solution if learner % 3 else task.mistakes[0].apply(task.solution)
            text += comment(task.suffix, learner)
            cells.append(new_code_cell(f"%%exercise {task.name}\n{text}"))
        notebook = json.dumps(new_notebook(cells=cells))
        (folder / f"{learner}.ipynb").write_text(notebook, encoding="utf-8")


def comment(suffix: str, text: object) -> str:
    return f"\n{'//' if suffix == '.hip' else '#'} {text}\n"


def functions() -> Rows:
    """In a process that has already loaded the simulator, as a notebook's has."""
    random = np.random.default_rng(0)

    def matrix(rows: int, columns: int) -> np.ndarray:
        return random.normal(size=(rows, columns)).astype(np.float16)

    results = gt.ladder()
    cases: dict[str, Callable[[], object]] = {
        "compile": lambda: gt.compile(ADD_ONE),
        "check('pipelined')": lambda: gt.check("pipelined"),
        "ladder()": gt.ladder,
        "plot(ladder)": lambda: gt.plot(results).png(),
        "load_configs(wide.json)": lambda: gt.load_configs(tuning.EXAMPLES / "wide.json"),
    }
    kernel = gt.compile(ADD_ONE)
    for grid in (4000, 40_000):
        x = np.zeros(256 * grid, np.float32)
        cases[f"launch, {x.size:,} threads"] = partial(kernel.launch, grid, 256, x)
        cases[f"time, {x.size:,} threads"] = partial(kernel.time, grid, 256, x)
    for m, n, k in ((500, 600, 700), (1100, 1300, 1500)):
        cases[f"gemm, {m}×{n}×{k}"] = partial(gt.gemm, matrix(m, k), matrix(k, n))
    for side in (4096, 16384):
        cases[f"benchmark('pipelined'), {side}³"] = partial(gt.benchmark, "pipelined", *[side] * 3)
    for count in (100, 1000):
        shapes = [(17 * i % 100, 64, 32 + i % 3 * 32) for i in range(count)]
        a, b, d = zip(
            *((matrix(m, k), matrix(n, k).T, [matrix(m, n)]) for m, n, k in shapes), strict=True
        )
        cases[f"grouped_gemm, {count:,} groups"] = partial(gt.grouped_gemm, a, b, d)
        larger = [(5 * m, 8 * n, 8 * k) for m, n, k in shapes]
        cases[f"benchmark_grouped, {count:,} groups"] = partial(gt.benchmark_grouped, larger)
    return cold_and_warm(cases)


def controls() -> Rows:
    """From a control's new value to the finished PNG, over eight moves of each control."""
    report = gt.course_kernel("mfma_32x32x8").report()
    timings = {
        name: gt.course_kernel(name).time(3328, 4096, 4096) for name in ("xor_swizzle", None)
    }
    groups = [(17 * i % 500, 512, 64 + i % 7 * 64) for i in range(1000)]

    def over_workgroups(count: int) -> None:
        draw = partial(views.groups_over_workgroups, groups[:count], (128, 128, 64))
        views.explore(draw, workgroups=range(8, 16 if count < 100 else 609))

    shows = {
        "LDS banks": lambda: views.explore_banks(report, 64),
        "Lane map": views.explore_lane_map,
        "Occupancy": lambda: views.explore_occupancy(report),
        "Wave timeline": lambda: views.explore(
            lambda name: views.timeline(timings[name]), name=list(timings)
        ),
        "Tiles over CUs": lambda: views.explore_tiles(3264, 3072, (256, 256)),
        "10 groups over workgroups": partial(over_workgroups, 10),
        "1,000 groups over workgroups": partial(over_workgroups, 1000),
    }
    yield "Picture", "Median move, s", "Slowest, s"
    for name, show in shows.items():
        moves = list(move_controls(show))
        yield name, statistics.median(moves), max(moves)


def move_controls(show: Callable[[], None]) -> Iterator[float]:
    page = mock.Mock()
    page.return_value.update = lambda picture: picture._repr_mimebundle_()
    with (
        mock.patch.object(control_module, "display", page),
        mock.patch.object(ipywidgets, "HBox", wraps=ipywidgets.HBox) as box,
    ):
        show()
    page.call_args.args[0].png()
    for control in box.call_args.args[0]:
        if hasattr(control, "options"):
            trait, values = "index", range(len(control.options))
        elif hasattr(control, "max"):
            trait, values = "value", range(control.min, control.max, control.step)
        elif isinstance(control.value, bool):
            trait, values = "value", (False, True)
        else:
            trait, values = "value", range(control.value, 2 * control.value, 100)
        for value in values[1 :: max(len(values) // 8, 1)]:
            yield seconds(setattr, control, trait, value)


def exercises() -> Rows:
    """Compiling and grading each solution."""
    tasks = list(map(find, names()))
    tasks[0].grade(tasks[0].solution)  # loads the simulator
    empty_the_cache()
    times = {task.name: seconds(task.grade, task.solution) for task in tasks}
    yield "Exercise", "Cold, s"
    yield f"The median of {len(times)}", statistics.median(times.values())
    for name in sorted(times, key=times.__getitem__)[-3:]:
        yield f"`{name}`", times[name]


def each_lesson() -> Rows:
    yield "Lesson", "Cold, s", "Its slowest cell", "Warm, s"
    for lesson in lessons():
        empty_the_cache()
        copy = Path(shutil.copy(lesson.path, lesson.path.name))
        cold, warm = refresh(copy), refresh(copy)
        yield lesson.path.stem, sum(cold), max(cold), sum(warm)


PARTS = {part.__name__: part for part in (commands, functions, controls, exercises)}
PARTS["lessons"] = each_lesson


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    os.environ["GEMM_TUTORIAL_DEVICE"] = "sim:mi300x"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in parts or PARTS:
            table = tabulate(list(PARTS[part]()), "firstrow", "github", floatfmt=".2f")
            print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
