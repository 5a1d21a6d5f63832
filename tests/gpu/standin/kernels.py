"""Running a queued kernel: raw device addresses in, the simulator, and a GPU's ways of failing."""

import os
import sys
import time

import numpy as np

from gemm_tutorial.errors import KernelFault
from gemm_tutorial.sim.launch import Buffer, Launch, Pointer

from .node import FIRST_ADDRESS, node

SECONDS_PER_WORKGROUP = 4e-6


def run(program, chip, grid, block, arguments, shared, timed):
    # The first launch is slow, and every seventh is disturbed: neither may show in a timing.
    node.launches += 1
    delay = 0.01 if node.launches == 1 else 1e-3 if node.launches % 7 == 0 else 0
    node.clock += delay + SECONDS_PER_WORKGROUP * np.prod(grid)
    if log := node.settings["log"]:
        with open(log, "a", encoding="utf-8") as file:
            print(node.card, os.getpid(), int(timed), file=file)
        time.sleep(0.002)
    # A timing launches a hundred times, which is affordable for a single thread only.
    if node.settings["simulate"] and (not timed or grid == block == (1, 1, 1)):
        _simulate(program, chip, Launch(grid, block, arguments, *_reachable(arguments), shared))


def _simulate(program, chip, launch):
    from gemm_tutorial.sim.run import run

    try:
        run(program, launch, chip, name=program.symbol)
    except KernelFault as fault:
        if fault.kind == "hang":
            time.sleep(3600)
        if fault.kind != "out_of_bounds":
            raise
        if node.settings["version"] < 70000000:
            print(
                "Memory access fault by GPU node-2. Reason: Unknown.", file=sys.stderr, flush=True
            )
            os.abort()
        node.poisoned = True


def _reachable(arguments):
    """The allocations that the arguments lead to, and every address on the way."""
    firsts, pointers = [], []

    def scan(site, index, contents):
        words = np.frombuffer(contents, np.uint64, len(contents) // 8)
        for position in np.flatnonzero((words >= FIRST_ADDRESS) & (words < node.next_address)):
            first, offset = node.find(int(words[position]))
            if first not in firsts:
                firsts.append(first)
            pointers.append(Pointer(site, index, 8 * int(position), firsts.index(first), offset))

    for index, argument in enumerate(arguments):
        scan("argument", index, argument)
    for index, first in enumerate(firsts):  # which grows as tables are found
        scan("buffer", index, node.memory[first])
    contents = [node.memory[first] for first in firsts]
    buffers = [Buffer("memory", len(each), each.dtype, each) for each in contents]
    return tuple(buffers), tuple(pointers)
