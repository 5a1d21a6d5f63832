"""A stand-in for ROCm, which the real hip-python loads as it would the real thing.

hiprtc is real. libamdhip64 and libhipblas are written here from HIP's headers and source: they
decode their arguments as those do, and run the compiler's output in the simulator.
"""

import inspect
import subprocess
from importlib import import_module
from pathlib import Path


def functions(library):
    """The names that a library exports."""
    module = import_module(f"standin.{library}")
    return [name for name, _ in inspect.getmembers(module, callable) if name.startswith("hip")]


def build(folder, real_rocm):
    """Make `folder` a ROCM_PATH."""
    (folder / "lib").mkdir()
    for library in ("amdhip64", "hipblas", "hiprtc"):
        lines = [f"FORWARD({library}, {name})\n" for name in functions(library)]
        (folder / "names.h").write_text("".join(lines), encoding="utf-8")
        command = ["cc", "-shared", "-fPIC", f"-I{folder}", Path(__file__).with_name("forward.c")]
        if library == "hiprtc":  # what is not wrapped is then found in the real one
            command += ["-Wl,--no-as-needed", real_rocm / "lib" / "libhiprtc.so"]
            command += [f"-Wl,-rpath,{real_rocm / 'lib'}"]
        subprocess.run([*command, "-o", folder / "lib" / f"lib{library}.so"], check=True)
