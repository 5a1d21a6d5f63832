"""Exercise cells as a learner runs them, and the progress that they leave."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import gemm_tutorial as gt
from gemm_tutorial.course import magics, progress, start
from gemm_tutorial.course.exercise import Finding, find
from gemm_tutorial.course.kinds import DataExercise

TASK = find("four_outputs")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a cell, which must not raise, and gives its outputs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()
    magics.register(shell)

    def run(cell):
        with capture_output() as captured:
            shell.run_cell(cell).raise_error()
        return [output.data for output in captured.outputs]

    yield run
    InteractiveShell.clear_instance()


def test_an_exercise_from_starter_to_pass(run):
    def attempt(answer):
        return run(f"%%exercise {TASK.name}\n{answer}"), progress.status(TASK.name)

    (card,), status = attempt(TASK.starter)
    assert "Not started" in card["text/plain"]
    assert card["text/html"].count("<details>") == len(TASK.hints) + 1
    assert status == "not started"

    (card, picture), status = attempt(TASK.mistakes[0].apply(TASK.solution))
    assert "Not yet" in card["text/plain"]
    assert "elements of C fail" in picture["text/plain"]
    assert status == "not yet"

    (card,), status = attempt(TASK.solution)
    assert "Passed" in card["text/plain"]
    assert status == "passed"
    assert attempt("oops")[1] == "passed"
    assert repr(start.path()).startswith("1 of ")


def test_a_compile_error_cites_the_line_as_the_cell_numbers_it(run):
    (card,) = run(f"%%exercise {TASK.name}\n\n\n__global__ void f() {{ a<b>c; }}")
    assert " 4 | " in card["text/plain"]
    assert "<b>c" not in card["text/html"]


def test_the_solution_and_the_starter_come_on_request(run):
    assert "+     float sums[2][2]" in run(f"%solution {TASK.name}")[0]["text/plain"]
    run(f"%starter {TASK.name}")
    assert InteractiveShell.instance().rl_next_input.endswith(TASK.starter.rstrip())


def test_a_damaged_record_costs_only_itself(run):
    progress.FOLDER.mkdir()
    (progress.FOLDER / f"{TASK.name}.json").write_bytes(b'{"form')
    assert repr(start.path()).startswith("0 of ")
    run(f"%%exercise {TASK.name}\n{TASK.solution}")
    assert progress.status(TASK.name) == "passed"


SQUARE = DataExercise(
    lesson=0,
    title="A square tile",
    hints=(),
    mistakes=(),
    schema=dict[str, tuple[int, int]],
    judge=lambda answer: [Finding(m == n, f"{m}×{n}") for m, n in answer.values()],
)


def test_data_may_have_comments_and_indentation():
    assert list(SQUARE.examine('  # mine\n  {"tile": (8, 8)}  # square')) == [Finding(True, "8×8")]


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        ('{"tile": ...}', r"answer\['tile'\] is still to be filled in"),
        ('{"tile": (8, "x")}', r"answer\['tile'\]\[1\]: Input should be a valid integer"),
        ('{\n"tile" (8, 8):: }', "Line 3"),
        ('__import__("os").getcwd()', "must be plain data"),
        ("[" * 10_000, "Line 2"),
    ],
    ids=["unfinished", "wrong type", "syntax", "code", "deep"],
)
def test_bad_data_is_explained(answer, says):
    with pytest.raises(gt.ArgumentError, match=says):
        SQUARE.examine(answer)


@given(st.text("{}[](),:'\"#.-+01ejb\\\n\0 ", max_size=30))
def test_any_text_gives_findings_or_an_error_of_ours(answer):
    try:
        assert all(isinstance(finding, Finding) for finding in SQUARE.examine(answer))
    except gt.Error as error:
        assert str(error)
