"""Which exercises a learner has tried and passed, kept in a folder beside the notebooks.

Each exercise has its own file, replaced whole, so two kernels or a killed one can spoil nothing.
"""

import contextlib
import json
import os
from pathlib import Path

from .exercise import Grade, Status

FOLDER = Path(".progress")
FORMAT = 1


def status(name: str) -> Status:
    try:
        saved = json.loads((FOLDER / f"{name}.json").read_bytes())
    except (OSError, ValueError):  # running the exercise again puts a damaged record right
        return "not started"
    return "passed" if saved == {"format": FORMAT, "status": "passed"} else "not yet"


def record(name: str, grade: Grade) -> None:
    """A pass is kept: experimenting afterwards, or going back to the starter, does not undo it."""
    if grade.status == "not started" or status(name) == "passed":
        return
    with contextlib.suppress(OSError):  # in a read-only folder, the grade is still shown
        FOLDER.mkdir(exist_ok=True)
        partial = FOLDER / f"{name}.{os.getpid()}.partial"
        partial.write_text(json.dumps({"format": FORMAT, "status": grade.status}), encoding="utf-8")
        partial.replace(FOLDER / f"{name}.json")
