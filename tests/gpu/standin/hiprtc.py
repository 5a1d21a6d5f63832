"""The real hiprtc, asked also to keep its assembly, which is what the simulator reads."""

import contextlib
import ctypes
import os
import tempfile
from pathlib import Path

from .node import Failure, Int, assembly_file


def hiprtcCompileProgram(program, count: Int, options):
    real = ctypes.CDLL(Path(os.environ["GEMM_TUTORIAL_TEST_ROCM"], "lib", "libhiprtc.so"))
    program, size = ctypes.c_void_p(program), ctypes.c_size_t()
    flags = [*(ctypes.c_char_p * count).from_address(options), b"-save-temps"]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        array = (ctypes.c_char_p * len(flags))(*flags)
        if status := real.hiprtcCompileProgram(program, len(flags), array):
            raise Failure(status)
        real.hiprtcGetCodeSize(program, ctypes.byref(size))
        code = ctypes.create_string_buffer(size.value)
        real.hiprtcGetCode(program, code)
        assembly_file(code.raw).write_bytes(next(Path(folder).glob("*.s")).read_bytes())
