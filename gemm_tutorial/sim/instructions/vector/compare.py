"""Comparisons, which give one bit a lane. The v_cmpx forms also switch off the lanes that fail."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...instruction import Instruction
from ...syntax import EXEC, scalar_register
from ...waves import Waves
from ..operands import F16, F32, F64, I16, I32, I64, MASK, U16, U32, U64, reader, writer
from ..registry import Step, binds, find_binder
from .floating import is_signalling
from .lanewise import Meaning, lanewise

TESTS: dict[str, Meaning] = {
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ge": np.greater_equal,
    "gt": np.greater,
    "f": lambda a, b: np.False_,
}
INTEGER_TESTS: dict[str, Meaning] = {**TESTS, "ne": np.not_equal, "t": lambda a, b: np.True_}

# With a NaN on either side every plain test fails, so "not less" differs from "greater or equal".
FLOAT_TESTS: dict[str, Meaning] = {
    **TESTS,
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: (a == a) & (b == b),
}
for plain, test in list(FLOAT_TESTS.items()):
    opposite = {"o": "u", "f": "tru"}.get(plain, f"n{plain}")
    FLOAT_TESTS[opposite] = partial(lambda test, a, b: ~test(a, b), test)


def in_classes(a: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Bits 0 and 1 are signalling and quiet NaNs; 2 to 9 run from -infinity to +infinity."""
    size = np.abs(a)
    rank = (size > 0).astype(U32) + (size >= np.finfo(a.dtype).tiny) + np.isinf(a)
    kind = np.where(a != a, ~is_signalling(a), np.where(np.signbit(a), 5 - rank, 6 + rank))
    return classes >> kind & 1 == 1


for name, dtype in {"u16": U16, "u32": U32, "u64": U64, "i16": I16, "i32": I32, "i64": I64}.items():
    for test_name, test in INTEGER_TESTS.items():
        lanewise(f"v_cmp_{test_name}_{name}", MASK, (dtype, dtype), test)
for name, dtype in {"f16": F16, "f32": F32, "f64": F64}.items():
    for test_name, test in FLOAT_TESTS.items():
        lanewise(f"v_cmp_{test_name}_{name}", MASK, (dtype, dtype), test)
    lanewise(f"v_cmp_class_{name}", MASK, (dtype, U32), in_classes)


@binds(r"v_cmpx_\w+")
def compare_and_mask(instruction: Instruction) -> Step:
    plain = replace(instruction, mnemonic=instruction.mnemonic.replace("cmpx", "cmp"))
    compare = find_binder(plain.opcode)(plain)
    read, write_exec = reader(instruction.results[0], U64), writer(scalar_register(EXEC, 2), U64)

    def step(waves: Waves) -> None:
        compare(waves)
        write_exec(waves, read(waves))

    return step
