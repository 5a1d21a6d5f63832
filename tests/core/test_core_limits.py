"""Input past a stated limit is refused, and a killed process spoils nothing."""

import os
import subprocess
import sys

import pytest

import gemm_tutorial as gt
from gemm_tutorial import limits

# Each would need far more memory than the cap allows, if it were not refused first.
PAST_A_LIMIT = {
    'gt.compile(Path("huge.hip"))': "The source's size",
    'gt.compile(" " * 2**21)': "The source's size",
    """gt.compile('#include "huge.hip"\\n__global__ void f() {}')""": "huge.hip",
    "gt.gemm(ones(2**17, 2**17), ones(2**17, 2**17))": "The matrices' size",
    "gt.gemm(ones(2**31, 1), ones(1, 1))": "M is 2,147,483,648",
    "gt.grouped_gemm(ones(10**9, 8, 8), ones(10**9, 8, 8))": "The number of groups",
    "gt.benchmark_grouped(itertools.repeat((8, 8, 8)))": "The number of groups",
    "gt.benchmark_grouped([(8, 8, 8)], workgroups=2**30)": "workgroups",
    'gt.benchmark("xor_swizzle", 2**19, 2**19, 2**19)': "The bytes needed on MI300X",
    'gt.check("naive", shapes=[(2**15, 2**15, 2**15)])': "a check's matrices",
    'gt.check("naive", shapes=itertools.repeat((8, 8, 8)))': "The number of groups",
    'gt.course_kernel("naive").report(2**15, 2**15, 2**15)': "The matrices' size",
}

UNDER_A_CAP = """
import itertools, resource, sys
from pathlib import Path
import numpy as np
import gemm_tutorial as gt

def ones(*shape):
    return np.broadcast_to(np.float16(1), shape)

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for call in sys.argv[1:]:
    try:
        print(eval(call))
    except gt.ArgumentError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this memory cap")
def test_input_past_each_limit_is_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "huge.hip").open("wb") as file:
        file.truncate(2**33)  # sparse
    command = [sys.executable, "-c", UNDER_A_CAP, *PAST_A_LIMIT]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each reserves memory
    printed = subprocess.check_output(command, cwd=tmp_path, env=one_thread, text=True)
    for says, message in zip(PAST_A_LIMIT.values(), printed.splitlines(), strict=True):
        assert says in message and "the limit is" in message


@pytest.mark.parametrize(
    ("limit", "value", "says"),
    [("COMPILE_SECONDS", 0.5, "limit of 0.5 s"), ("COMPILE_BYTES", 2**27, "limit of 128 MiB")],
)
def test_a_runaway_compiler_is_stopped(monkeypatch, limit, value, says):
    monkeypatch.setattr(limits, limit, value)
    doubling = "".join(f"#define X{i + 1} X{i} X{i}\n" for i in range(40))
    with pytest.raises(gt.CompileError, match=says):
        gt.compile(f"#define X0 ++*x;\n{doubling}__global__ void f(int* x) {{ X40 }}")


# Dies half way through the first file that it writes under a folder, with no chance to tidy up.
KILLED_WHILE_WRITING = """
import os, pathlib, sys
write = pathlib.Path.write_bytes

def write_half(path, data, **_):
    data = data.encode() if isinstance(data, str) else data
    if sys.argv[1] not in path.parts:
        return write(path, data)
    write(path, data[: len(data) // 2])
    os._exit(9)

if sys.argv[1]:
    pathlib.Path.write_bytes = pathlib.Path.write_text = write_half

import gemm_tutorial as gt
from gemm_tutorial.course import exercise, progress, workspace

print(progress.status("add_bias"))
print(gt.compile("__global__ void f() {}").name)
progress.record("add_bias", exercise.Grade("passed", ()))
print(progress.status("add_bias"))
workspace.copy_lessons(pathlib.Path("copy"))
print(all(pathlib.Path("copy", p.name).read_bytes() == p.read_bytes() for p in workspace.shipped()))
"""


@pytest.mark.parametrize(
    ("folder", "kept"), [("cache", "not yet"), (".progress", "not yet"), ("copy", "passed")]
)
def test_a_process_killed_while_it_writes_leaves_everything_usable(
    tmp_path, monkeypatch, folder, kept
):
    from gemm_tutorial.course import exercise, progress

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GEMM_TUTORIAL_CACHE", "cache")
    progress.record("add_bias", exercise.Grade("not yet", ()))
    command = [sys.executable, "-c", KILLED_WHILE_WRITING]
    assert subprocess.run([*command, folder], capture_output=True).returncode == 9
    printed = subprocess.check_output([*command, ""], text=True)
    assert printed.splitlines() == [kept, "f", "passed", "True"]
