"""Conversions to and from floats of 8, 6 and 4 bits."""

import re

import ml_dtypes
import numpy as np

from ...chips import LANES
from ...instruction import Instruction
from ...syntax import Operand
from ...waves import Waves
from ..operands import F16, F32, F64, U32, U64, Reader, Writer, reader, writer
from ..registry import Step, allow_modifiers, binds
from .convert import BF16, pack
from .fields import field_reader, field_writer, flags
from .lanewise import Operation, bits_of, make_step
from .packed import nth_register

OCP = {
    "fp8": np.dtype(ml_dtypes.float8_e4m3fn),
    "bf8": np.dtype(ml_dtypes.float8_e5m2),
    "fp6": np.dtype(ml_dtypes.float6_e2m3fn),
    "bf6": np.dtype(ml_dtypes.float6_e3m2fn),
    "fp4": np.dtype(ml_dtypes.float4_e2m1fn),
}
FNUZ = {"fp8": np.dtype(ml_dtypes.float8_e4m3fnuz), "bf8": np.dtype(ml_dtypes.float8_e5m2fnuz)}
WIDE = {"f32": F32, "f16": F16, "bf16": BF16}


def decode(words: np.ndarray, small: np.dtype) -> np.ndarray:
    return words.astype(np.uint8).view(small).astype(F32)


def round_at_random(a: np.ndarray, random: np.ndarray, small: np.dtype) -> np.ndarray:
    """Add random bits below the last place that is kept, then truncate."""
    limits = ml_dtypes.finfo(small)
    dropped_bits = 23 - limits.nmant
    last_place = np.ldexp(1.0, np.maximum(np.frexp(a)[1] - 1, limits.minexp) - limits.nmant)
    steps = np.floor(np.abs(a) / last_place + (random >> 32 - dropped_bits) / 2**dropped_bits)
    return np.copysign(steps * last_place, a).astype(small)


@binds(r"v_cvt_(pk_|sr_)?(f32_(fp8|bf8)|(fp8|bf8)_f32)")
def chips_own_fp8(instruction: Instruction) -> Step:
    """The same instruction means FNUZ on gfx942 and OCP on gfx950."""
    name = "fp8" if "fp8" in instruction.opcode else "bf8"
    bind = from_float if instruction.opcode.endswith("f32") else to_float
    fnuz, ocp = bind(instruction, FNUZ[name]), bind(instruction, OCP[name])
    return lambda waves: (fnuz if waves.machine.program.module.arch == "gfx942" else ocp)(waves)


def to_float(instruction: Instruction, small: np.dtype) -> Step:
    if "_pk_" not in instruction.opcode:
        return Operation((F32,), (U32,), lambda a: decode(a, small)).bind(instruction)
    both = Operation((U64,), (U32,), lambda a: pack(decode(a, small), decode(a >> 8, small)))
    return both.bind(instruction)


def from_float(instruction: Instruction, small: np.dtype) -> Step:
    """op_sel says which half or byte of the destination to fill. An overflow does not saturate."""
    allow_modifiers(instruction, "op_sel")
    (destination, first, second), select = instruction.operands, flags(instruction, "op_sel")
    if "_pk_" in instruction.opcode:
        return make_step(
            lambda a, b: pack(a.astype(small), b.astype(small)),
            [reader(first, F32), reader(second, F32)],
            [field_writer(destination, 16 * select[2], 16)],
        )
    return make_step(
        lambda a, random: round_at_random(a, random, small),
        [reader(first, F32), reader(second, U32)],
        [field_writer(destination, 8 * (select[2] + 2 * select[3]), 8)],
    )


def width_of(dtype: np.dtype) -> int:
    return int(ml_dtypes.finfo(dtype).bits)


def elements_reader(operand: Operand, dtype: np.dtype, count: int, part: int) -> Reader:
    """The `part`th run of `count` numbers in some registers, as [wave, lane, number] doubles."""
    width = width_of(dtype)
    if count == 1 and width >= 16:
        read_one = field_reader(operand, dtype, part * width, width)
        return lambda waves: np.broadcast_to(read_one(waves), (waves.count, LANES))[
            ..., None
        ].astype(F64)
    reads = [reader(nth_register(operand, n), U32) for n in range(max(operand.count, 1))]
    starts = (part * count + np.arange(count)) * width

    def read(waves: Waves) -> np.ndarray:
        words = [np.broadcast_to(read(waves), (waves.count, LANES)) for read in reads]
        stacked = np.stack([*words, words[0]], axis=-1).astype(U64)
        windows = stacked[..., starts // 32] | stacked[..., starts // 32 + 1] << 32
        bits = windows >> (starts % 32).astype(U64) & (1 << width) - 1
        return bits.astype(f"u{dtype.itemsize}").view(dtype).astype(F64)

    return read


def elements_writer(operand: Operand, dtype: np.dtype, count: int, part: int) -> Writer:
    width = width_of(dtype)
    writes = [writer(nth_register(operand, n), U32) for n in range(operand.count)]
    if count * width < 32:
        writes = [field_writer(operand, part * count * width, count * width)]

    def write(waves: Waves, values: np.ndarray) -> None:
        bits = bits_of(values.astype(F32).astype(dtype)).astype(U64)
        words = np.zeros((len(writes) + 1, waves.count, LANES), U32)
        for n in range(count):
            word, start = divmod(n * width, 32)
            window = bits[..., n] << start
            words[word] |= window.astype(U32)
            words[word + 1] |= (window >> 32).astype(U32)
        for write_word, values in zip(writes, words, strict=False):
            write_word(waves, values)

    return write


_SCALED = r"v_cvt_scalef32_(pk_|pk32_|2xpk16_)?(\w+?)_(\w+)"


@binds(r"v_cvt_scalef32_(?!sr_)\w+")
def scaled(instruction: Instruction) -> Step:
    """gfx950's block scaling. The last source's exponent multiplies on the way out of a small type
    and divides on the way in. op_sel chooses among runs of numbers shorter than a register."""
    allow_modifiers(instruction, "op_sel")
    ((form, to_name, from_name),) = re.findall(_SCALED, instruction.opcode)
    to, source = (OCP | WIDE)[to_name], (OCP | WIDE)[from_name]
    count = {"": 1, "pk_": 2}.get(form, 32)
    *inputs, scale = instruction.sources
    select = flags(instruction, "op_sel")
    if to_name in WIDE:
        source_part, result_part, direction = select[0] + 2 * select[1], select[2], 1
    elif to_name == "fp4":
        source_part, result_part, direction = 0, select[2] + 2 * select[3], -1
    else:
        source_part, result_part, direction = 0, select[len(inputs) + 1], -1
    reads = [elements_reader(o, source, count // len(inputs), source_part) for o in inputs]

    def rescale(scale_bits: np.ndarray, *parts: np.ndarray) -> np.ndarray:
        interleaved = np.stack(parts, axis=-1).reshape(-1, LANES, count)
        exponent = (scale_bits[..., None] >> 23 & 255).astype(np.int32)
        return np.where(
            exponent == 255, np.nan, np.ldexp(interleaved, direction * (exponent - 127))
        )

    write = elements_writer(instruction.results[0], to, count, result_part)
    return make_step(rescale, [reader(scale, U32), *reads], [write])
