"""`%load_ext gemm_tutorial` and `%%hip`, in a real IPython."""

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

import gemm_tutorial as gt

TWO = """template <int V> __global__ void fill(int* x) { *x = V + EXTRA + FLAG; }
__global__ void other() {}"""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()
    shell.run_cell("import numpy as np\nx = np.zeros(1, 'i4')").raise_error()
    gt.load_ipython_extension(shell)
    yield shell
    InteractiveShell.clear_instance()


def test_loading_says_which_device_and_why(shell, capsys):
    shell.run_cell("%load_ext gemm_tutorial").raise_error()
    said = capsys.readouterr().out
    assert "sim:mi300x" in said and "predicted" in said and "GEMM_TUTORIAL_DEVICE names" in said


def test_options_choose_the_kernel_its_variable_and_its_device(shell):
    line = '--name "fill<3 * 100>" -D EXTRA=20 -D FLAG --device sim:mi355x'
    for variable in ("", "mine"):
        shell.run_cell(f"%%hip {variable} {line}\n{TWO}").raise_error()
        kernel = shell.user_ns[variable or "fill"]
        kernel.launch(1, 1, shell.user_ns["x"])
        assert (shell.user_ns["x"][0], kernel.device.name) == (321, "sim:mi355x")


def test_an_error_counts_lines_as_the_cell_does_and_has_no_traceback(shell, capsys):
    error = shell.run_cell("%%hip\n__global__ void f() {\n    oops;\n}").error_in_exec
    assert error.line == 3
    shown = capsys.readouterr().out
    assert "CompileError: kernel.hip, line 3" in shown and "Traceback" not in shown


@pytest.mark.parametrize("line", ["fill<3>", '--name "fill', "--nmae fill"])
def test_a_bad_line_is_explained(shell, line):
    error = shell.run_cell(f"%%hip {line}\n{TWO}").error_in_exec
    assert isinstance(error, gt.ArgumentError | UsageError)


@pytest.mark.parametrize(
    ("body", "kind"),
    [("x[1 << 28] = 1;", "out_of_bounds"), ("while (!*(volatile int*)x) {}", "hang")],
)
def test_the_cell_after_a_fault_works(shell, monkeypatch, body, kind):
    monkeypatch.setenv("GEMM_TUTORIAL_PATIENCE", "0.02")
    shell.run_cell(f"%%hip\n__global__ void f(int* x) {{ {body} }}").raise_error()
    fault = shell.run_cell("f.launch(1, 1, x)").error_in_exec
    assert (fault.kind, fault.line) == (kind, 2)
    shell.run_cell("%%hip\n__global__ void f(int* x) { *x = 1; }").raise_error()
    shell.run_cell("f.launch(1, 1, x)").raise_error()
    assert shell.user_ns["x"][0] == 1
