"""Branches, calls, and the instructions that change nothing that a result depends on."""

from collections.abc import Callable, Mapping

import numpy as np

from ..instruction import Instruction
from ..memory.global_memory import CODE_ADDRESS
from ..syntax import EXEC, SCC, VCC, scalar_register
from ..waves import Waves
from .operands import I64, U32, U64, reader, writer
from .registry import Step, Unsupported, binds

# Says where the waves go next: one place for all of them, or one each.
Jump = Callable[[Waves], int | np.ndarray]

# For each conditional branch: the register tested, and whether it branches if that is not zero.
_SCC, _VCC, _EXEC = scalar_register(SCC), scalar_register(VCC, 2), scalar_register(EXEC, 2)
_CONDITIONS = {
    "s_cbranch_scc0": (_SCC, False),
    "s_cbranch_scc1": (_SCC, True),
    "s_cbranch_vccz": (_VCC, False),
    "s_cbranch_vccnz": (_VCC, True),
    "s_cbranch_execz": (_EXEC, False),
    "s_cbranch_execnz": (_EXEC, True),
}


def bind_jump(instruction: Instruction, labels: Mapping[str, int]) -> Jump:
    opcode, following = instruction.opcode, instruction.index + 1
    if opcode in ("s_setpc_b64", "s_swappc_b64"):
        return _bind_indirect(instruction)
    target = labels.get(instruction.operands[0].text) if instruction.operands else None
    if target is None or (opcode != "s_branch" and opcode not in _CONDITIONS):

        def refuse(waves: Waves) -> int:
            raise Unsupported("this kind of branch")

        return refuse
    if opcode == "s_branch":
        return lambda waves: target
    register, if_set = _CONDITIONS[opcode]
    read = reader(register, U32 if register is _SCC else U64)
    when_set, when_clear = (target, following) if if_set else (following, target)

    def jump(waves: Waves) -> int | np.ndarray:
        values = read(waves)
        count = np.count_nonzero(values)
        if count in (0, waves.count):
            return when_set if count else when_clear
        return np.where(values[:, 0], when_set, when_clear)

    return jump


def _bind_indirect(instruction: Instruction) -> Jump:
    read = reader(instruction.sources[0], I64)
    links = [writer(result, I64) for result in instruction.results]
    return_address = np.full((1, 1), CODE_ADDRESS + 4 * (instruction.index + 1))

    def jump(waves: Waves) -> np.ndarray:
        targets = (read(waves)[:, 0] - CODE_ADDRESS) // 4
        for row, target in enumerate(targets.tolist()):
            if target not in waves.machine.program.blocks:
                what = "calls or returns to an address that holds no function"
                advice = "Check that the function is defined here, and not only declared."
                raise waves.machine.fault("gpu_fault", instruction, waves.ids[row], 0, what, advice)
        for link in links:
            link(waves, return_address)
        return targets

    return jump


@binds("s_getpc_b64")
def _get_program_counter(instruction: Instruction) -> Step:
    """Zero, because the symbols added to it give whole addresses: see `operands`."""
    write, zero = writer(instruction.results[0], U64), np.zeros((1, 1), U64)
    return lambda waves: write(waves, zero)


@binds(r"s_(nop|sleep|setprio|wakeup|icache_inv|dcache_\w+)|ds_nop|buffer_(wb|inv)\w*")
def _no_effect(instruction: Instruction) -> Step:
    """These affect timing and caches. Memory here has no caches to go stale."""
    return lambda waves: None


@binds("s_memtime|s_memrealtime")
def _clock(instruction: Instruction) -> Step:
    """A count that only ever rises, so that waiting on it ends. It measures nothing."""
    write = writer(instruction.results[0], U64)
    return lambda waves: write(waves, np.full((1, 1), int(waves.machine.watchdog.work), U64))


@binds("s_getreg_b32")
def _hardware_id(instruction: Instruction) -> Step:
    """Only the SIMD's number, bits 5:4 of HW_ID. A workgroup's waves go round the SIMDs in turn."""
    field = instruction.sources[0].text.replace(" ", "")
    masks = {"hwreg(HW_REG_HW_ID,4,2)": 3, "hwreg(HW_REG_HW_ID,4,1)": 1}
    if field not in masks:
        raise Unsupported(f"the hardware register {field}")
    write = writer(instruction.results[0], U32)

    def step(waves: Waves) -> None:
        wave = waves.ids[:, None] % waves.batch.waves_per_workgroup
        write(waves, (wave & masks[field]).astype(U32))

    return step
