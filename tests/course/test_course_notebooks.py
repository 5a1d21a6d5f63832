"""The saved notebooks keep to the course's pattern. nbval is what runs them."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pytest

from gemm_tutorial.course.notebook import lessons, shipped
from gemm_tutorial.course.refresh import LARGEST_BYTES, shipped_source

every_notebook = pytest.mark.parametrize("path", shipped(), ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def test_the_course_has_sixteen_lessons():
    assert [lesson.number for lesson in lessons()] == list(range(16))


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.path.stem)
def test_a_lesson_has_the_shared_shape(lesson):
    prose = "\n".join(cell.source for cell in cells(lesson.path, "markdown"))
    code = "\n".join(cell.source for cell in cells(lesson.path, "code"))
    assert prose.startswith(f"# {lesson.number:02} · ")
    assert lesson.question.endswith("?")
    assert "**Predict.**" in prose
    assert len(lesson.exercises) >= 2
    assert "views.scorecard(" in code
    assert "gt.plot(" in code
    assert re.findall(r"^## (.*)", prose, re.MULTILINE)[-1] == "In Composable Kernel and hipBLASLt"


@every_notebook
def test_it_is_small_and_was_run_from_top_to_bottom(path):
    assert path.stat().st_size < LARGEST_BYTES
    counts = [cell.execution_count for cell in cells(path, "code")]
    assert counts == list(range(1, len(counts) + 1))


@every_notebook
def test_its_cells_hold_the_current_starters_and_kernels(path):
    for cell in cells(path, "code"):
        assert cell.source == shipped_source(cell), "run `make notebooks`"


@every_notebook
def test_every_output_can_be_seen_with_no_kernel_and_pictures_have_alt_text(path):
    for output in (output for cell in cells(path, "code") for output in cell.outputs):
        assert output.output_type != "error"
        data = output.get("data", {})
        assert "application/vnd.jupyter.widget-view+json" not in data
        if "image/png" in data or "<img" in data.get("text/html", ""):
            assert re.search(r'<img alt="[^"]{20,}"', data["text/html"])


@every_notebook
def test_its_links_lead_to_other_lessons(path):
    prose = "\n".join(cell.source for cell in cells(path, "markdown"))
    links = set(re.findall(r"\]\((?!https?:|#)([^)#]+)", prose))
    assert links <= {each.name for each in shipped()}  # nothing else is in a learner's copy


@pytest.mark.full
@pytest.mark.parametrize("number", [3, 4])
def test_a_lesson_with_widgets_passes_nbval_ten_times_on_busy_cores(number):
    settings = Path(__file__).parents[1] / "nbval.cfg"
    options = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", settings]
    command = [sys.executable, "-m", "pytest", *options, lessons()[number].path]
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: subprocess.run(command, capture_output=True), range(10)))
    assert [run.stdout.decode() for run in runs if run.returncode] == []
