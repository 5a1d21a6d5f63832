"""`gemm-tutorial grade`, on notebooks as learners hand them in."""

import csv
import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from gemm_tutorial import limits
from gemm_tutorial.course import commands
from gemm_tutorial.course.exercise import find
from gemm_tutorial.course.grading import grade_notebooks
from gemm_tutorial.errors import ArgumentError

TASK = find("scale_and_add")
UNGUARDED = TASK.solution.replace("if (i < n) ", "")
GIB = 2**30


def answer(text, name=TASK.name):
    return new_code_cell(f"%%exercise {name}\n{text}")


def save(path, *cells, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(new_notebook(cells=list(cells))), encoding=encoding)


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """The CSV's rows by learner, and the folder that was graded."""
    folder = tmp_path_factory.mktemp("room")
    python = new_code_cell(f"open({str(folder / 'ran')!r}, 'w')")
    claimed = answer(UNGUARDED)
    claimed.outputs = [{"output_type": "stream", "name": "stdout", "text": "Passed"}]
    windows = new_code_cell(
        f"\r\n%%exercise {TASK.name} \r\n" + TASK.solution.replace("\n", "\r\n")
    )
    save(folder / "right" / "00.ipynb", python, answer(TASK.solution))
    save(folder / "right" / ".ipynb_checkpoints" / "00.ipynb", answer(UNGUARDED))
    save(folder / "wrong" / "00.ipynb", claimed)
    save(folder / "idle" / "00.ipynb", answer(TASK.starter + "\n\n"))
    save(folder / "retried" / "00.ipynb", answer(TASK.solution), answer(UNGUARDED))
    save(folder / "Zoë on Windows" / "00.IPYNB", windows, encoding="utf-8-sig")
    save(folder / "prose" / "00.ipynb", new_markdown_cell(answer(TASK.solution).source), answer(""))
    save(folder / "misspelt" / "=1+1.ipynb", answer(TASK.solution, "=scale_and_ad"))
    save(folder / "borrowed" / "00.ipynb", answer('#include "../solutions/scale_and_add.hip"'))
    save(folder / "right" / "start.ipynb", python)
    save(folder / "emptied" / "00.ipynb", python)
    shouted = new_code_cell(f"%%Exercise\N{NO-BREAK SPACE}{TASK.name.upper()}\n{TASK.solution}")
    save(folder / "retyped" / "00.ipynb", shouted)
    for name, contents in {
        "cut": b'{"cells": [',
        "other": b"[1]",
        "binary": b"\xff\x00\x80",
    }.items():
        (folder / name).mkdir()
        (folder / name / "00.ipynb").write_bytes(contents)

    commands.grade([folder], folder / "grades.csv", jobs=1)
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    by_learner = {row["folder"].removeprefix(str(folder))[1:]: row for row in rows}
    assert len(by_learner) == len(rows)
    return by_learner, folder


def test_each_learner_gets_the_grade_that_the_answer_earns(room):
    assert {learner: row["status"] for learner, row in room[0].items()} == {
        "right": "passed",
        "wrong": "not yet",
        "idle": "not started",
        "retried": "passed",
        "Zoë on Windows": "passed",
        "prose": "not yet",
        "misspelt": "error",
        "borrowed": "not yet",
        "emptied": "error",
        "retyped": "passed",
        "cut": "error",
        "other": "error",
        "binary": "error",
    }


def test_rows_say_what_is_wrong(room):
    rows, _ = room
    assert "out of bounds" in rows["wrong"]["message"].lower()
    assert "Did you mean 'scale_and_add'" in rows["misspelt"]["message"]
    assert "only the course's headers" in rows["borrowed"]["message"]
    assert "not a Jupyter notebook" in rows["cut"]["message"]


def test_no_python_is_run(room):
    assert not (room[1] / "ran").exists()


def test_a_name_that_looks_like_a_formula_stays_text(room):
    row = room[0]["misspelt"]
    assert (row["notebook"], row["exercise"]) == ("'=1+1.ipynb", "'=scale_and_ad")


def test_an_answer_past_the_time_limit_is_stopped(tmp_path):
    endless = TASK.solution.replace("if (i < n)", "while (*(volatile float*)x > 0) {} if (i < n)")
    save(tmp_path / "00.ipynb", answer(endless), answer(find("add_bias").starter, "add_bias"))
    rows = grade_notebooks([tmp_path], seconds=0.2, memory_bytes=2 * GIB)
    assert [row.status for row in rows] == ["not started", "error"]
    assert "limit of 0.2 s" in rows[1].message


def test_an_answer_past_the_memory_limit_is_stopped(tmp_path):
    save(tmp_path / "00.ipynb", answer(TASK.solution))
    (row,) = grade_notebooks([tmp_path], seconds=60, memory_bytes=GIB // 16)
    assert (row.status, row.message) == ("error", "Grading was stopped at its limit of 0.0625 GiB.")


def test_a_huge_notebook_is_refused_unread(tmp_path):
    with (tmp_path / "00.ipynb").open("wb") as file:
        file.truncate(limits.NOTEBOOK_BYTES + 1)
    (row,) = grade_notebooks([tmp_path], seconds=60, memory_bytes=GIB)
    assert row.status == "error"
    assert "the limit is" in row.message


def test_bad_arguments_are_named_before_any_grading(tmp_path):
    with pytest.raises(ArgumentError, match="no notebooks"):
        commands.grade([tmp_path], tmp_path / "grades.csv")
    with pytest.raises(ArgumentError, match="no folder or notebook"):
        commands.grade([tmp_path / "absent"], tmp_path / "grades.csv")
    with pytest.raises(ArgumentError, match=r"\.csv file"):  # which could overwrite a notebook
        commands.grade([tmp_path], tmp_path / "00.ipynb")
