"""What a wave finds when it starts, as LLVM's "User Guide for AMDGPU Backend" lays it down."""

import struct
from collections.abc import Sequence

import numpy as np

from .chips import LANES
from .launch import Launch
from .program import Program
from .syntax import EXEC, PRIVATE_APERTURE, SHARED_APERTURE
from .waves import Batch, lanes_to_mask

ADD_THREAD_ID = 1 << 23  # in a buffer descriptor's last word: each lane has its own part


def argument_segment(program: Program, launch: Launch, values: Sequence[bytearray]) -> bytearray:
    hidden = {
        "grid_dims": 1 + max(i for i in range(3) if i == 0 or launch.grid[i] * launch.block[i] > 1),
        "dynamic_lds_size": launch.shared_bytes,
        "shared_base": SHARED_APERTURE >> 32,
        "private_base": PRIVATE_APERTURE >> 32,
    }
    for axis, count, size in zip("xyz", launch.grid, launch.block, strict=True):
        hidden |= {f"block_count_{axis}": count, f"group_size_{axis}": size}
    segment = bytearray(program.argument_bytes)
    for argument, value in zip(program.arguments, values, strict=True):
        segment[argument.offset : argument.offset + len(value)] = value
    for argument in program.hidden_arguments:
        number = hidden.get(argument.kind.removeprefix("hidden_"), 0)
        end = argument.offset + argument.size
        segment[argument.offset : end] = number.to_bytes(argument.size, "little")
    return segment


def dispatch_packet(program: Program, launch: Launch) -> bytearray:
    """HSA's hsa_kernel_dispatch_packet_t, which counts the grid in threads."""
    threads = [count * size % 2**32 for count, size in zip(launch.grid, launch.block, strict=True)]
    sizes = program.resources.scratch_bytes, program.resources.lds_bytes + launch.shared_bytes
    return bytearray(struct.pack("<2H3H2x3I2I32x", 0, 3, *launch.block, *threads, *sizes))


def start_waves(batch: Batch, program: Program, arguments: int, packet: int) -> None:
    settings, launch = program.descriptor, batch.launch
    user_registers = {
        "private_segment_buffer": (0, 0, 0, ADD_THREAD_ID),
        "dispatch_ptr": divmod(packet, 2**32)[::-1],
        "queue_ptr": (0, 0),
        "kernarg_segment_ptr": divmod(arguments, 2**32)[::-1],
        "dispatch_id": (0, 0),
        "flat_scratch_init": (0, 0),
        "private_segment_size": (program.resources.scratch_bytes,),
    }
    words = [w for k, ws in user_registers.items() if settings.get(f"user_sgpr_{k}") for w in ws]
    batch.sgpr[:, : len(words)] = words

    register = settings.get("user_sgpr_count", len(words))
    workgroup = np.repeat(batch.workgroups, batch.waves_per_workgroup)
    for axis, ids in zip("xyz", np.unravel_index(workgroup, launch.grid, "F"), strict=True):
        if settings.get(f"system_sgpr_workgroup_id_{axis}"):
            batch.sgpr[:, register] = ids
            register += 1

    wave = np.arange(batch.size) % batch.waves_per_workgroup
    thread = wave[:, None] * LANES + np.arange(LANES)
    exists = thread < launch.threads_per_workgroup
    batch.sgpr_pairs[:, EXEC // 2] = lanes_to_mask(exists)[:, 0]
    # v0 packs threadIdx, ten bits an axis, but only as far as the kernel asks.
    thread_index = np.unravel_index(thread * exists, launch.block, "F")
    axes = settings.get("system_vgpr_workitem_id", 0) + 1
    batch.vgpr[0, : batch.size] = sum(thread_index[axis] << 10 * axis for axis in range(axes))
