"""The simulator against the host's processor, on programs that nobody chose."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest
from random_programs import BLOCK, THREADS, Program, inputs

import gemm_tutorial as gt
from gemm_tutorial.devices import clang

CHIPS = ["mi250x", "mi300x", "mi355x"]
ARGUMENTS = 0x9E3779B9, 0xC2B2AE3D27D4EB4F


def on_host(program, words, folder):
    source, library = folder / "program.cpp", folder / "program.so"
    source.write_text(program.source, encoding="utf-8")
    flags = ["-shared", "-O1", "-w", "-ffp-contract=off", "-fno-strict-aliasing", "-fno-exceptions"]
    flags += ["-mcpu=baseline"]  # newer processors flush subnormal bfloat16s
    subprocess.run(
        [sys.executable, "-m", "ziglang", "cc", *flags, source, "-o", library], check=True
    )
    out = np.zeros((len(program.names), THREADS), np.uint64)
    first, second = ctypes.c_uint32(ARGUMENTS[0]), ctypes.c_uint64(ARGUMENTS[1])
    ctypes.CDLL(str(library)).program(words.ctypes, out.ctypes, first, second)
    return out


def compare(seed, builds, folder, monkeypatch):
    program, words = Program(seed), inputs(seed)
    expected = on_host(program, words, folder)
    for chip, level in builds:
        monkeypatch.setattr(clang.assembly, "__defaults__", ([level],))
        out = np.zeros_like(expected)
        kernel = gt.compile(program.source, device=f"sim:{chip}")
        kernel.launch(THREADS // BLOCK, BLOCK, words, out, *ARGUMENTS)
        wrong = [
            f"{program.names[row]} of thread {id}: {out[row, id]:#x}, not {expected[row, id]:#x}"
            for row, id in np.argwhere(out != expected)
        ]
        assert not wrong, f"{chip} {level}: {len(wrong)} wrong, first {wrong[0]}"


@pytest.mark.parametrize("seed", range(6))
def test_a_sample_of_programs(seed, tmp_path, monkeypatch):
    compare(seed, [(CHIPS[seed % 3], ["-O1", "-O3"][seed % 2])], tmp_path, monkeypatch)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(100, 200))
def test_many_programs_on_every_target(seed, tmp_path, monkeypatch):
    builds = [(chip, level) for chip in CHIPS for level in ("-O1", "-O3")]
    compare(seed, builds, tmp_path, monkeypatch)
