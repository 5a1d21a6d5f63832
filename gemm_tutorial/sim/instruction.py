"""An instruction, and what can be told about it without running it."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from .syntax import EXEC, M0, SCALAR_REGISTERS, SCC, VCC, Modifier, Operand

Unit = Literal["salu", "valu", "mfma", "lds", "vmem", "smem", "branch", "wait", "barrier", "other"]

FUNCTION_END = "end_of_function"  # not an instruction: marks where a function's code stops
OVERRUN = "array_overrun"  # nor this: see checks.arrays


@dataclass(eq=False)
class Instruction:
    index: int  # in Module.instructions; a wave's program counter is such an index
    text: str
    mnemonic: str
    operands: tuple[Operand, ...]
    modifiers: dict[str, Modifier]
    line: int | None  # in the learner's source; for code from a header, the call site
    origin: str = ""  # "mma.hpp:31" for code from a header

    def __post_init__(self) -> None:
        self.opcode, self.unit = _classify(self.mnemonic)  # opcode lacks the encoding's suffix

    def number(self, modifier: str, default: int = 0) -> int:
        return int(self.modifiers.get(modifier, default))  # type: ignore[arg-type]

    @property
    def place(self) -> str:
        """Where it came from, for messages."""
        if self.line is None:
            return self.origin or f"`{self.text}`"
        return f"line {self.line}" + (f" (inside {self.origin})" if self.origin else "")

    @cached_property
    def stored_bytes(self) -> int:
        """The size of each piece that it writes to memory; 0 if it writes none."""
        atomic = self.unit == "lds" and not re.match(
            r"ds_(read|b?permute|swizzle|nop)", self.opcode
        )
        if not (atomic or self.loads_to_lds or re.search("_(store|atomic)_", self.opcode)):
            return 0
        return 4 if self.loads_to_lds and self.width < 4 else self.width

    @cached_property
    def width(self) -> int:
        """The bytes that a memory instruction moves for each lane and address."""
        if dwords := re.search(r"dword(?:x(\d+))?", self.opcode):
            return 4 * int(dwords[1] or 1)
        if short := re.search("byte|short", self.opcode):
            return 1 if short[0] == "byte" else 2
        if "_pk_" not in self.opcode and (bits := re.search(r"_[biuf](\d+)", self.opcode)):
            return int(bits[1]) // 8
        return 8 if self.opcode.endswith("_x2") else 4

    @cached_property
    def loads_to_lds(self) -> bool:
        return self.unit == "vmem" and ("lds" in self.modifiers or "_lds_" in self.opcode)

    @cached_property
    def result_count(self) -> int:
        """How many of the leading operands are written."""
        if self.unit == "vmem" and "_atomic_" in self.opcode:
            return int("glc" in self.modifiers or "sc0" in self.modifiers)
        return 0 if self.loads_to_lds or not self.operands else _effects(self.opcode).results

    @property
    def results(self) -> tuple[Operand, ...]:
        return self.operands[: self.result_count]

    @property
    def sources(self) -> tuple[Operand, ...]:
        return self.operands[self.result_count :]

    @cached_property
    def writes(self) -> int:
        """The registers written, as a set of bits: see `register_bits`."""
        return register_bits(*self.results) | _effects(self.opcode).also_writes

    @cached_property
    def source_bits(self) -> int:
        return register_bits(*self.sources)

    @cached_property
    def reads(self) -> int:
        effects = _effects(self.opcode)
        bits = self.source_bits | effects.also_reads
        keeps_part = (
            self.mnemonic.endswith("_dpp")
            or self.modifiers.get("dst_unused") == "UNUSED_PRESERVE"
            or (self.unit == "valu" and "op_sel" in self.modifiers and "_pk_" not in self.opcode)
        )
        if effects.reads_result or keeps_part:
            bits |= register_bits(*self.results)
        return bits | (1 << M0 if self.loads_to_lds else 0)


def register_bits(*operands: Operand) -> int:
    """A set of registers as one integer: scalar registers first, then vector ones."""
    bits = 0
    for operand in operands:
        first = operand.index + (SCALAR_REGISTERS if operand.kind == "vector" else 0)
        bits |= (1 << operand.count) - 1 << first
    return bits


EXEC_BITS, VCC_BITS, SCC_BIT = 3 << EXEC, 3 << VCC, 1 << SCC
SCALAR_BITS = (1 << SCALAR_REGISTERS) - 1

_UNITS: dict[Unit, str] = {
    "mfma": "v_s?mfma",
    "valu": "v_",
    "lds": "ds_",
    "vmem": "(global|buffer|flat|scratch)_",
    "smem": "s_(load|buffer_load|memtime|memrealtime)",
    "branch": f"s_(c?branch|setpc|swappc|endpgm)|{FUNCTION_END}|{OVERRUN}",
    "wait": "s_waitcnt",
    "barrier": "s_barrier",
    "other": "s_(nop|trap|sleep|setprio|sendmsg|[id]cache|wakeup|setreg|ttracedata|inc|dec)",
    "salu": "s_",
}


@lru_cache(maxsize=4096)
def _classify(mnemonic: str) -> tuple[str, Unit]:
    opcode = re.sub("_(e32|e64|sdwa|dpp)$", "", mnemonic)
    return opcode, next((u for u, start in _UNITS.items() if re.match(start, opcode)), "other")


@dataclass(frozen=True)
class _Effects:
    results: int
    reads_result: bool
    also_reads: int
    also_writes: int


@lru_cache(maxsize=4096)
def _effects(opcode: str) -> _Effects:
    """What an opcode reads and writes beyond "the first operand from the others"."""

    def like(pattern: str) -> bool:
        return re.match(pattern, opcode) is not None

    unit = _classify(opcode)[1]
    if like(r"v_((add|sub)\w*_co_|mad_[ui]64|div_scale|\w*swap)"):
        results = 2
    elif unit == "lds":
        results = int(like(r"ds_(read|b?permute|swizzle|append|consume|\w+_rtn_)"))
    elif unit == "vmem":
        results = int("_load_" in opcode)
    elif unit == "salu":
        results = int(not like("s_(cmp|bitcmp|set_gpr_idx)"))
    else:
        results = int(unit in ("valu", "mfma", "smem") or like("s_swappc"))

    reads = writes = 0
    if unit in ("valu", "lds", "vmem") or like(r"s_(cbranch_exec|\w+_(save|wr)exec)"):
        reads |= EXEC_BITS
    if like("s_cbranch_vcc|v_div_fmas"):
        reads |= VCC_BITS
    if like("s_(cbranch_scc|addc|subb|cselect|cmov)"):
        reads |= SCC_BIT
    if like(r"s_movrel|ds_\w*(addtid|append|consume)"):
        reads |= 1 << M0
    if like(r"v_cmpx|s_\w+_(save|wr)exec"):
        writes |= EXEC_BITS
    keeps_scc = "s_(c?mov|cselect|mul|brev|bfm|ff|flbit|sext|bitset|get|pack|set_gpr|bitrep)"
    if unit == "salu" and not like(keeps_scc):
        writes |= SCC_BIT
    reads_result = like(
        r"v_(\w*mac_|dot\d+c_|writelane|\w*swap|\w+_mix(lo|hi)|cvt_(pk|sr)_[fb]f?p?8|cvt_scale)"
        r"|s_(addk|mulk|cmov|bitset)|\w+_d16"
    )
    return _Effects(results, reads_result, reads, writes)
