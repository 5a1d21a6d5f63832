"""Another build of clang schedules and spells things differently. The simulator must not mind."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import gemm_tutorial as gt
from gemm_tutorial.devices import clang

pytestmark = pytest.mark.integration


@pytest.fixture
def second_clang(monkeypatch):
    path = os.environ.get("GEMM_TUTORIAL_TEST_CLANG")
    if not path:
        pytest.skip("set GEMM_TUTORIAL_TEST_CLANG to another clang, such as conda-forge's")
    monkeypatch.setenv("GEMM_TUTORIAL_CLANG", path)
    assert "ziglang" not in clang.command()[0]


def test_the_breadth_tests_pass_with_it(second_clang):
    tests = [sys.executable, "-m", "pytest", "-q", "-x", "-k", "not damaged", Path(__file__).parent]
    result = subprocess.run(tests, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stdout[-4000:]


@pytest.mark.parametrize("device", ["sim:mi250x", "sim:mi300x", "sim:mi355x"])
@pytest.mark.parametrize("name", ["xor_swizzle", "pipelined"])
def test_course_kernels_pass_their_checks(second_clang, name, device):
    verdict = gt.check(gt.course_kernel(name, device=device))
    assert verdict, verdict
