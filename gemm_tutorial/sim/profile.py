"""Counts what each instruction does during a launch, for the launch report."""

from collections import Counter, defaultdict
from itertools import groupby

import numpy as np

from .banks import lds_cycles, lines_touched
from .chips import LANES, Chip
from .flow import Block
from .instruction import FUNCTION_END, Instruction
from .launch import Launch
from .machine import Observer
from .memory.global_memory import GlobalMemory
from .occupancy import occupancy
from .program import Program
from .report import Access, Counts, InstructionReport, LaunchReport, LineReport


class Profile(Observer):
    def __init__(self, program: Program, launch: Launch, chip: Chip, memory: GlobalMemory) -> None:
        self.program, self.launch, self.chip, self.global_memory = program, launch, chip, memory
        self.runs: Counter[Block] = Counter()
        self.counts: defaultdict[Instruction, Counter[str]] = defaultdict(Counter)
        self.accesses: defaultdict[Instruction, list[Access]] = defaultdict(list)
        self.unwritten_lds_reads: set[Instruction] = set()
        self.sampled_waves = launch.waves_per_workgroup  # those of workgroup 0
        self.sampling = True
        self.sampled: defaultdict[Block, set[int]] = defaultdict(set)
        self.new_rows: list[int] = []  # the waves to sample in the block that is running
        self.calls: Counter[Instruction] = Counter()

    def block(self, block: Block, ids: np.ndarray) -> bool:
        self.runs[block] += len(ids)
        self.new_rows = []
        if self.sampling and len(seen := self.sampled[block]) < self.sampled_waves:
            first = [
                wave for wave in ids[: self.sampled_waves].tolist() if wave < self.sampled_waves
            ]
            self.new_rows = [row for row, wave in enumerate(first) if wave not in seen]
            seen.update(first)
            self.calls.clear()
        return True

    def lds(
        self,
        instruction: Instruction,
        ids: np.ndarray,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
        write: bool,
    ) -> None:
        banking = self.chip.banking(width, write)
        cycles = sum(lds_cycles(addresses, active, width, banking).tolist())
        counts, name = self.counts[instruction], "lds_write" if write else "lds_read"
        counts[f"{name}_cycles"] += cycles
        counts[f"{name}_conflict_cycles"] += cycles - len(banking.groups) * len(ids)
        if self.new_rows:
            self._sample(instruction, ids, addresses, active, ("lds", write, "LDS", 1, width))

    def memory(
        self,
        instruction: Instruction,
        ids: np.ndarray,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
    ) -> None:
        if instruction.unit == "smem":
            return
        write = bool(instruction.stored_bytes) and not instruction.loads_to_lds
        counts, line = self.counts[instruction], self.chip.l1_line_bytes
        asked = int(np.count_nonzero(active)) * width
        counts["global_store_bytes" if write else "global_load_bytes"] += asked
        counts["global_bytes_used"] += sum(lines_touched(addresses, active, width, 1).tolist())
        lines = sum(lines_touched(addresses, active, width, line).tolist())
        counts["global_bytes_moved"] += line * lines
        if self.new_rows and (used := addresses[self.new_rows][active[self.new_rows]]).size:
            buffer, offset = self.global_memory.find(int(used[0]))
            assert buffer is not None  # the access has passed its bounds check
            about = ("global", write, buffer.name, buffer.dtype.itemsize, width)
            self._sample(instruction, ids, addresses - (used[0] - offset), active, about)

    def _sample(
        self,
        instruction: Instruction,
        ids: np.ndarray,
        offsets: np.ndarray,
        active: np.ndarray,
        about: tuple[str, bool, str, int, int],
    ) -> None:
        accesses, part, rows = self.accesses[instruction], self.calls[instruction], self.new_rows
        self.calls[instruction] += 1
        if part == len(accesses):
            accesses.append(Access(*about, np.full((self.sampled_waves, LANES), -1)))
        accesses[part].offsets[ids[rows]] = np.where(active[rows], offsets[rows], -1)

    def report(self, name: str, printed: str) -> LaunchReport:
        program, launch = self.program, self.launch
        runs = {i: count for block, count in self.runs.items() for i in block.instructions}
        instructions = tuple(
            InstructionReport(
                i.text, i.line, self._counts(i, runs.get(i, 0)), tuple(self.accesses.get(i, ()))
            )
            for i in program.instructions
            if i.opcode != FUNCTION_END
        )
        lines = []
        for line, group in groupby(
            sorted(instructions, key=lambda i: i.line or 0), lambda i: i.line
        ):
            members = tuple(group)
            counts = Counts.total(member.counts for member in members)
            lines.append(LineReport(line, program.module.source_line(line), counts, members))
        threads, shared_bytes = launch.threads_per_workgroup, launch.shared_bytes
        unwritten = {instruction.line for instruction in self.unwritten_lds_reads}
        return LaunchReport(
            kernel=name,
            chip=self.chip.name,
            grid=launch.grid,
            block=launch.block,
            resources=program.resources,
            lds_bytes=program.resources.lds_bytes + shared_bytes,
            occupancy=occupancy(self.chip, program.resources, threads, shared_bytes),
            counts=Counts.total(line.counts for line in lines),
            lines=tuple(lines),
            instructions=instructions,
            unwritten_lds_lines=tuple(sorted(unwritten, key=lambda line: line or 0)),
            printed=printed,
        )

    def _counts(self, instruction: Instruction, runs: int) -> Counts:
        counted = self.counts.get(instruction)
        if counted is None:
            unit = instruction.unit
            return Counts(runs, runs * (unit == "mfma"), runs * (unit == "barrier"))
        return Counts(
            runs,
            lds_reads=runs * ("lds_read_cycles" in counted),
            lds_writes=runs * ("lds_write_cycles" in counted),
            global_loads=runs * ("global_load_bytes" in counted),
            global_stores=runs * ("global_store_bytes" in counted),
            **counted,
        )
