"""Regrade the exercise cells of saved notebooks. The learners' Python is never run.

Answers are graded in worker processes, so one that runs away costs only its own row.
"""

import csv
import io
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import redirect_stdout, suppress
from dataclasses import astuple, dataclass, fields
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import psutil
from pebble import ProcessExpired, ProcessPool
from tqdm import tqdm

from ..errors import ArgumentError, Error
from ..paths import replacing
from .exercise import find
from .notebook import START_PAGE, answers, read_cells

_OUT_OF_MEMORY = 77  # a worker's exit code
_LONGEST_MESSAGE = 1000
_BEST_FIRST = ("passed", "not yet", "error", "not started")


@dataclass(frozen=True)
class Row:
    folder: str
    notebook: str
    lesson: int | None
    exercise: str
    status: str  # one of _BEST_FIRST
    message: str = ""


def grade_notebooks(
    paths: Sequence[Path], seconds: float, memory_bytes: int, jobs: int | None = None
) -> list[Row]:
    """One row for each exercise in each notebook. Of several tries, the best counts."""
    exercise = cache(find)
    rows: list[Row] = []
    waiting: dict[tuple[str, str], list[Path]] = {}  # equal answers are graded once

    def row(path: Path, name: str, status: str, message: str = "") -> Row:
        return Row(str(path.parent), path.name, exercise(name).lesson, name, status, message)

    for path in _notebooks(paths):
        try:
            cells = answers(read_cells(path))
            if not cells and path.name.lower() != START_PAGE:  # or its owner would go unmentioned
                raise ArgumentError(f"{path.name} has no cell that begins with %%exercise.")
        except Error as error:
            rows.append(Row(str(path.parent), path.name, None, "", "error", str(error)))
            continue
        for name, answer in cells:
            try:
                if exercise(name).untouched(answer):
                    rows.append(row(path, name, "not started"))
                else:
                    waiting.setdefault((name, answer), []).append(path)
            except Error as error:
                rows.append(Row(str(path.parent), path.name, None, name, "error", str(error)))

    for (name, answer), outcome in _grade_all(list(waiting), seconds, memory_bytes, jobs):
        rows += [row(path, name, *outcome) for path in waiting[name, answer]]

    best: dict[tuple[str, str, str], Row] = {}
    for each in sorted(rows, key=lambda each: (_BEST_FIRST.index(each.status), each.message)):
        best.setdefault((each.folder, each.notebook, each.exercise), each)
    return [best[key] for key in sorted(best)]


def write_csv(rows: Iterable[Row], path: Path) -> None:
    """With a byte order mark, by which Excel knows UTF-8. The file appears whole or not at all."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(field.name for field in fields(Row))
        writer.writerows(map(_as_text, astuple(row)) for row in rows)


def _as_text(value: object) -> object:
    """A spreadsheet would run a cell that begins like a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def _notebooks(paths: Sequence[Path]) -> list[Path]:
    found = set()
    for path in paths:
        if not path.exists():
            raise ArgumentError(f"There is no folder or notebook {path}.")
        if not path.is_dir():
            found.add(path)
        for inside in path.rglob("*.[iI][pP][yY][nN][bB]"):
            # Jupyter's checkpoints and the litter in macOS archives are both hidden.
            hidden = any(part.startswith(".") for part in inside.relative_to(path).parts)
            if not hidden and not inside.is_dir():
                found.add(inside)
    if not found:
        raise ArgumentError(f"There are no notebooks in {', '.join(map(str, paths))}.")
    return sorted(found)


def _grade_all(
    tasks: list[tuple[str, str]], seconds: float, memory_bytes: int, jobs: int | None
) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    if not tasks:
        return
    workers = min(jobs or os.cpu_count() or 1, len(tasks))
    pool = ProcessPool(
        workers, initializer=_start_worker, initargs=[memory_bytes], context=get_context("spawn")
    )
    try:
        futures = {pool.schedule(_grade, list(task), timeout=seconds): task for task in tasks}
        for future in tqdm(as_completed(futures), "Grading", len(tasks), delay=2, disable=None):
            yield futures[future], _outcome(future, seconds, memory_bytes)
    finally:
        pool.stop()
        pool.join()


def _outcome(future: Future, seconds: float, memory_bytes: int) -> tuple[str, str]:
    error = future.exception()
    if error is None:
        return future.result()
    if isinstance(error, TimeoutError):
        return "error", f"Grading was stopped at its limit of {seconds:g} s."
    if isinstance(error, ProcessExpired) and error.exitcode == _OUT_OF_MEMORY:
        return "error", f"Grading was stopped at its limit of {memory_bytes / 2**30:g} GiB."
    return "error", f"The grader failed: {error!r}"


def _grade(name: str, answer: str) -> tuple[str, str]:
    with redirect_stdout(io.StringIO()):  # the answer's printf
        grade = find(name).grade(answer)
    return grade.status, grade.problems[:_LONGEST_MESSAGE]


def _start_worker(memory_bytes: int) -> None:
    # Unlike a limit on address space, watching works on every system and counts only real memory.
    def watch() -> None:
        me = psutil.Process()
        while me.memory_info().rss <= memory_bytes:
            time.sleep(0.05)
        _stop_worker(_OUT_OF_MEMORY)

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: _stop_worker(1))  # sent at the time limit


def _stop_worker(exit_code: int) -> None:
    """A compiler left behind would have nobody to hold it to its limits."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(exit_code)
