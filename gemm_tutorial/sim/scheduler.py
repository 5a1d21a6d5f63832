"""Runs a batch of waves to its end, a basic block at a time."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import KernelFault
from .checks.handovers import is_fence
from .checks.lds_races import LGKM, VM
from .checks.waits import counts_in_lgkmcnt, counts_in_vmcnt
from .checks.watchdog import PATIENCE, SECOND, block_cost
from .flow import Block
from .instruction import FUNCTION_END, Instruction
from .instructions.control import Jump, bind_jump
from .instructions.registry import Step, Unsupported, find_binder
from .machine import Machine
from .waves import Waves

TAKE_TURNS_AFTER = SECOND // 10  # of idling: some waves may be spinning until others have run
_RUNNING, _ENDED = -1, -2  # otherwise a wave is at a barrier, and this is where it will go on


@dataclass(frozen=True)
class _BoundBlock:
    steps: list[tuple[Instruction, Step]]
    jump: Jump | None
    fixed_cost: float
    cost_per_wave: float


class Scheduler:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.blocks = machine, machine.program.blocks
        mode = "checked blocks" if machine.checks else "traced blocks"
        self.bound: dict[tuple[int, bool], _BoundBlock] = machine.program.memo.setdefault(mode, {})
        self.ready: dict[int, Waves] = {}  # by the block that they will run next
        self.status = np.full(machine.batch.size, _RUNNING)
        self.has_direct_loads = any(i.loads_to_lds for i in machine.program.memory_instructions)

    def run(self) -> None:
        machine, watchdog, ready = self.machine, self.machine.watchdog, self.ready
        watchdog.start_batch()
        ready[machine.program.entry] = Waves(machine, np.arange(machine.batch.size))
        taking_turns = False
        while ready:
            # The waves furthest behind go first, so that they catch the others up and join them.
            if taking_turns or len(ready) == 1:
                start = next(iter(ready))
            else:
                start = min(ready, key=lambda start: self.blocks[start].rank)
            block, waves = self.blocks[start], ready.pop(start)
            watching = machine.observer.block(block, waves.ids)
            if not machine.checks:
                machine.watch(watching)
            bound = self.bound.get((start, watching)) or self._bind(block)
            idle = watchdog.spend(bound.fixed_cost + bound.cost_per_wave * waves.count)
            if idle > TAKE_TURNS_AFTER:
                taking_turns = bool(machine.checks) or idle > watchdog.idle_limit / 2
                if idle > watchdog.idle_limit and self._closes_loop(block, idle):
                    raise self._hang(block, waves)
            self._run_block(block, bound, waves)

    def _run_block(self, block: Block, bound: _BoundBlock, waves: Waves) -> None:
        machine, last = self.machine, block.instructions[-1]
        if machine.checks:
            machine.checks.waits.check(waves, block)
        try:
            for instruction, step in bound.steps:  # noqa: B007 (it names the culprit below)
                step(waves)
            instruction = last
            targets = bound.jump(waves) if bound.jump else block.end
        except Unsupported as lack:
            raise machine.fault(
                "unsupported",
                instruction,
                waves.ids[0],
                int(waves.active[0].argmax()),
                f"reached `{instruction.text}`, and the simulator lacks {lack}",
                "It never guesses. Write this step another way, or run it on a GPU.",
            ) from None
        if last.unit == "barrier":
            self._arrive(waves, block.end)
        elif last.opcode == "s_endpgm":
            self._end(waves)
        elif last.opcode == FUNCTION_END:
            what = "ran off the end of its function"
            advice = "The compiler drops code after undefined behaviour, such as a missing return."
            raise machine.fault("hang", last, waves.ids[0], 0, what, advice)
        elif isinstance(targets, int):
            self._go(targets, waves)
        else:
            self._scatter(waves.ids, targets)

    def _go(self, start: int, waves: Waves) -> None:
        if there := self.ready.get(start):
            waves = Waves(self.machine, np.sort(np.concatenate([there.ids, waves.ids])))
        self.ready[start] = waves

    def _scatter(self, ids: np.ndarray, targets: np.ndarray) -> None:
        for start in sorted(set(targets.tolist())):
            self._go(start, Waves(self.machine, ids[targets == start]))

    def _arrive(self, waves: Waves, resume: int) -> None:
        if waves.count == self.machine.batch.size:
            self._synchronise(waves.rows)
            self._go(resume, waves)
        else:
            self.status[waves.rows] = resume
            self._open_barriers()

    def _end(self, waves: Waves) -> None:
        self.machine.watchdog.progressed()
        if self.machine.checks:
            self.machine.checks.lds_races.end(waves)
        self.status[waves.rows] = _ENDED
        self._open_barriers()

    def _open_barriers(self) -> None:
        """As on the hardware, a barrier does not wait for waves that have ended."""
        status = self.status.reshape(-1, self.machine.batch.waves_per_workgroup)
        complete = (status != _RUNNING).all(axis=1) & (status >= 0).any(axis=1)
        members = np.flatnonzero(complete.repeat(status.shape[1]))
        if members.size:
            self._synchronise(members)
            ids = members[self.status[members] >= 0]
            self._scatter(ids, self.status[ids])
            self.status[ids] = _RUNNING

    def _synchronise(self, rows: np.ndarray | slice) -> None:
        if checks := self.machine.checks:
            checks.lds_races.barrier(rows)
            checks.global_races.handovers.barrier(rows)

    def _closes_loop(self, block: Block, idle: float) -> bool:
        """The branch back is the best line to blame, but a loop of calls may have none."""
        goes_back = any(self.blocks[start].rank <= block.rank for start in block.successors)
        return goes_back or idle > 1.1 * self.machine.watchdog.idle_limit

    def _hang(self, block: Block, waves: Waves) -> KernelFault:
        what = "keeps going round a loop, while no wave ends or touches new memory"
        advice = "Check that the loop's variable moves towards its limit and cannot step over it."
        barrier = None
        if (resume := int(self.status.max())) >= 0:
            barrier = self.machine.program.module.instructions[resume - 1]
            what += f", and other waves wait at the barrier at {barrier.place}"
            advice += " A wave must not wait for one that is itself held at a barrier."
        advice += f" If the loop is just very long, set {PATIENCE}=10 in the environment."
        lane = int(waves.active[0].argmax())
        return self.machine.fault(
            "hang", block.instructions[-1], waves.ids[0], lane, what, advice, barrier
        )

    def _bind(self, block: Block) -> _BoundBlock:
        machine, last = self.machine, block.instructions[-1]
        jumps = last.unit == "branch" and last.opcode.startswith(("s_branch", "s_cb", "s_s"))
        steps: list[tuple[Instruction, Step]] = []
        running = []
        for instruction in block.instructions:
            if machine.checks:
                steps += [(instruction, step) for step in self._bookkeeping(instruction)]
            if instruction.unit in ("wait", "barrier") or (instruction is last and jumps):
                continue
            if instruction.opcode in ("s_endpgm", FUNCTION_END):
                continue
            if machine.computes(instruction) or (
                machine.watching and instruction.unit in ("lds", "vmem")
            ):
                running.append(instruction)
                steps.append((instruction, _bind_step(instruction)))
        jump = bind_jump(last, machine.program.module.labels) if jumps else None
        bound = _BoundBlock(steps, jump, *block_cost(block, running))
        self.bound[block.start, machine.watching] = bound
        return bound

    def _bookkeeping(self, instruction: Instruction) -> list[Step]:
        """The steps that tell the race checks of counted operations, waits and fences."""
        steps: list[Step] = []
        counters = {LGKM: ("lgkmcnt", counts_in_lgkmcnt)}
        if self.has_direct_loads:
            counters[VM] = ("vmcnt", counts_in_vmcnt)
        for counter, (name, counts) in counters.items():
            if counts(instruction):
                steps.append(partial(_issue, counter))
            elif instruction.unit == "wait" and name in instruction.modifiers:
                steps.append(partial(_wait, counter, instruction.number(name)))
        if is_fence(instruction):
            steps.append(partial(_fence, instruction))
        return steps


def _issue(counter: int, waves: Waves) -> None:
    if checks := waves.machine.checks:
        checks.lds_races.issue(waves, counter)


def _wait(counter: int, allowed: int, waves: Waves) -> None:
    if checks := waves.machine.checks:
        checks.lds_races.wait(waves, counter, allowed)


def _fence(instruction: Instruction, waves: Waves) -> None:
    if checks := waves.machine.checks:
        checks.global_races.handovers.fence(instruction, waves.ids)


def _bind_step(instruction: Instruction) -> Step:
    try:
        return find_binder(instruction.opcode)(instruction)
    except Unsupported as lack:
        return partial(_refuse, str(lack))
    except (ValueError, IndexError, KeyError):
        return partial(_refuse, "this form of its operands")


def _refuse(lack: str, waves: Waves) -> None:
    raise Unsupported(lack)
