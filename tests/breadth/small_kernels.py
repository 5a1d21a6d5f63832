"""Runs a few lines of HIP on the simulator without the ceremony of a whole kernel."""

import ml_dtypes
import numpy as np

import gemm_tutorial as gt

CHIPS = ["mi250x", "mi300x", "mi355x"]
LANE = np.arange(64)
BF16 = np.dtype(ml_dtypes.bfloat16)

C_TYPES = {
    "uint8": "uint8_t",
    "uint16": "uint16_t",
    "uint32": "unsigned",
    "uint64": "unsigned long long",
    "int32": "int",
    "int64": "long long",
    "float16": "__half",
    "bfloat16": "__hip_bfloat16",
    "float32": "float",
    "float64": "double",
}
HEADERS = "#include <hip/hip_fp8.h>\n"


def run(body, chip="mi300x", grid=1, block=64, before="", shared_bytes=0, **arrays):
    """Launch `body`, in which each array is a pointer of its own name and `i` is the thread."""
    parameters = ", ".join(f"{C_TYPES[a.dtype.name]}* {name}" for name, a in arrays.items())
    source = f"""{HEADERS}{before}
        __global__ void test({parameters}) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            {body}
        }}"""
    kernel = gt.compile(source, device=f"sim:{chip}")
    return kernel.launch(grid, block, *arrays.values(), shared_bytes=shared_bytes)


def evaluate(expressions, dtype, chip="mi300x", before="", **inputs):
    """Each expression for each element of the inputs, whose length is a multiple of 64."""
    count = len(next(iter(inputs.values()))) if inputs else 64
    out = np.zeros((len(expressions), count), dtype)
    body = "".join(f"auto {name} = all_{name}[i];" for name in inputs)
    body += "".join(f"out[{n * count} + i] = {text};\n" for n, text in enumerate(expressions))
    arrays = {f"all_{name}": np.ascontiguousarray(array) for name, array in inputs.items()}
    run(body, chip, count // 64, before=before, out=out, **arrays)
    return dict(zip(expressions, out, strict=True))


def check(cases, dtype, chip="mi300x", before="", **inputs):
    """`cases` maps an expression to what it must equal. NaNs equal each other, and -0 is not 0."""
    for expression, got in evaluate(list(cases), dtype, chip, before, **inputs).items():
        expected = np.broadcast_to(cases[expression], got.shape).astype(dtype)
        bits = f"u{got.itemsize}"
        wrong = (got.view(bits) != expected.view(bits)) & ((got == got) | (expected == expected))
        for place in np.flatnonzero(wrong)[:1]:
            given = {name: array[place] for name, array in inputs.items()}
            raise AssertionError(
                f"{expression} is {got[place]}, not {expected[place]}, in thread {place} of {given}"
            )


def opcodes(report):
    return {i.mnemonic for i in report.instructions if i.counts.instructions}


def random_bits(seed, dtype, count=256):
    size = np.dtype(dtype).itemsize
    return np.random.default_rng(seed).integers(0, 256, count * size, np.uint8).view(dtype)
