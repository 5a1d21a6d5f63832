"""Reading saved notebooks, without running any of them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic

from .. import limits
from ..errors import ArgumentError
from ..paths import NOTEBOOKS

START_PAGE = "start.ipynb"

# Like IPython, this allows blank lines and indentation before the magic.
_EXERCISE = re.compile(r"\s*%%exercise[^\S\n]+(\S+)[^\n]*\n?(.*)", re.DOTALL | re.IGNORECASE)


class Cell(pydantic.BaseModel):
    cell_type: str
    source: str | list[str]
    outputs: Any = ()  # left unchecked, since a grade never rests on them

    @property
    def text(self) -> str:
        return "".join(self.source)


class _Notebook(pydantic.BaseModel):
    cells: list[Cell]


def read_cells(path: Path) -> list[Cell]:
    try:
        limits.require_at_most(
            path.stat().st_size, limits.NOTEBOOK_BYTES, f"The size in bytes of {path.name}"
        )
        return _Notebook.model_validate(json.loads(path.read_bytes())).cells
    except OSError as error:
        raise ArgumentError(f"{path} cannot be read: {error.strerror}.") from None
    except pydantic.ValidationError:
        raise ArgumentError(
            f"{path.name} is JSON, but not a Jupyter notebook of format 4."
        ) from None
    except ArgumentError:
        raise
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"{path.name} is not a Jupyter notebook: {error}.") from None


def exercise_in(source: str) -> tuple[str, str] | None:
    """The name and the answer, if this is the source of an exercise cell."""
    match = _EXERCISE.fullmatch(source)
    return (match[1].lower(), match[2]) if match else None


def answers(cells: list[Cell]) -> list[tuple[str, str]]:
    found = (exercise_in(cell.text) for cell in cells if cell.cell_type == "code")
    return [answer for answer in found if answer]


@dataclass(frozen=True)
class Lesson:
    path: Path
    title: str
    question: str
    exercises: tuple[str, ...]

    @property
    def number(self) -> int:
        return int(self.path.name[:2])


def lessons() -> list[Lesson]:
    """The course as it ships. A lesson opens with `# NN · Title`, then its question in bold."""
    found = []
    for path in lesson_paths():
        cells = read_cells(path)
        title, question, *_ = cells[0].text.split("\n\n")
        names = tuple(name for name, _ in answers(cells))
        found.append(
            Lesson(path, title.partition("· ")[2], " ".join(question.strip("*").split()), names)
        )
    return found


def lesson_paths() -> list[Path]:
    return sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))


def lesson_path(lesson: str) -> Path:
    """By its number or its file's name."""
    for path in lesson_paths():
        if lesson.zfill(2) in (path.name[:2], path.stem, path.name):
            return path
    known = ", ".join(path.stem for path in lesson_paths())
    raise ArgumentError(f"There is no lesson {lesson!r}. There are: {known}.")


def shipped() -> list[Path]:
    return [NOTEBOOKS / START_PAGE, *lesson_paths()]
