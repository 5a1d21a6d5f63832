"""Launches the Hopper pipeline. It takes tensor maps where other kernels take pointers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import numpy as np

from .. import devices, limits
from ..buffers import Allocations, Placeholder, Site
from ..devices.base import Device
from ..gemm_kernel import GemmKernel
from ..instances import Operands
from ..kernel import DeviceName, Kernel
from ..problem import Matrices, row_stride
from ..sim.launch import Buffer, Launch, TensorMap
from ..sim.occupancy import round_up
from .instance import ROW_ALIGNMENT, STEP_K, Instance, choose, multiples

SHARED_BYTES = 227 * 1024
_MAP_BYTES = 128
_BOX_WIDTH = 64
_WARP_ROWS = 16


@dataclass(frozen=True, eq=False, repr=False)
class HopperKernel(GemmKernel):
    instance: Instance = field(kw_only=True)
    # The same request, put to another device. No other can compile this source.
    elsewhere: Callable[[Device], GemmKernel] = field(kw_only=True)

    def on(self, device: DeviceName) -> GemmKernel:
        chosen = devices.device(device or self.kernel.device)
        if chosen.target == self.kernel.device.target:
            return super().on(chosen)
        return replace(self.elsewhere(chosen), workgroups=self.workgroups)

    def prepare(self, groups: Sequence[Matrices]) -> Launch:
        for group in groups:
            self.require_multiples(group.shape)
        # Long tiles first, so that the short ones can even out the workgroups' totals.
        groups = sorted((g for g in groups if self.tiles(g.shape)), key=lambda g: -g.shape[2])
        groups = [group if group.shape[2] else _with_zero_operands(group) for group in groups]
        cluster = self.instance.cluster
        starts = [0, *accumulate(round_up(self.tiles(group.shape), cluster) for group in groups)]
        tiles = starts.pop()
        limits.require_at_most(tiles, limits.DIMENSION, "The number of tiles")
        shapes = np.array([(*g.shape, at) for g, at in zip(groups, starts, strict=True)], np.int32)

        boxes = [
            (f"{name} of {'×'.join(map(str, group.shape))}", matrix, rows)
            for group in groups
            for (name, rows), matrix in zip(self._box_rows(), group, strict=True)
        ]
        allocations = Allocations()
        blank_maps = np.zeros(len(boxes) * _MAP_BYTES, np.uint8)
        holder: Site = ("argument", 0, 0)
        if self.convention == "grouped":  # the parameters of hopper_grouped
            table = Buffer("maps", blank_maps.size, blank_maps.dtype, blank_maps, writable=False)
            holder = ("buffer", allocations.add(table, holder), 0)
            allocations.add_view("shapes", shapes, False, ("argument", 1, 0))
            arguments = [
                bytes(8),
                bytes(8),
                np.int32(len(groups)).tobytes(),
                np.int32(tiles).tobytes(),
            ]
        else:  # struct Plain
            fields = blank_maps.tobytes() + shapes.tobytes() + np.int32(tiles).tobytes()
            arguments = [fields.ljust(self.kernel.binary.parameters[0].type.size, b"\0")]

        sites = [(holder[0], holder[1], index * _MAP_BYTES) for index in range(len(boxes))]
        for site, (name, matrix, _) in zip(sites, boxes, strict=True):
            writable = name.startswith("E")
            if isinstance(matrix, Placeholder):
                allocations.add(Buffer(name, matrix.nbytes, matrix.dtype, None, writable), site)
            else:
                allocations.add_view(name, matrix, writable, site)
        buffers, found = allocations.finish()
        pointers = {(each.site, each.site_index, each.site_offset): each for each in found}
        maps = tuple(
            TensorMap(
                pointers.pop(site), 2, m.shape[::-1], (2 * row_stride(m),), (_BOX_WIDTH, rows)
            )
            for site, (_, m, rows) in zip(sites, boxes, strict=True)
        )
        return Launch(
            (self._workgroups(tiles), 1, 1),
            (self.instance.threads, 1, 1),
            tuple(arguments),
            buffers,
            tuple(pointers.values()),
            SHARED_BYTES,
            maps,
            (cluster, 1, 1) if cluster > 1 else None,
        )

    def _box_rows(self) -> list[tuple[str, int]]:
        """For A, B, E and the Ds: the rows that producer.hpp and epilogue.hpp copy at a time."""
        instance = self.instance
        a, b = (
            extent // instance.cluster if along_k else _BOX_WIDTH
            for extent, along_k in zip(instance.tile, instance.k_contiguous, strict=True)
        )
        ds = [(f"D{index}", instance.tile[0]) for index in range(self.d_count)]
        return [("A", a), ("B", b), ("E", _WARP_ROWS), *ds]

    def _workgroups(self, tiles: int) -> int:
        if not self.persistent:
            return tiles
        count = min(tiles, self.kernel.device.compute_units)
        if self.convention != "grouped":
            # The fewest that need no more rounds. Idle SMs leave their power to the others.
            count = -(-tiles // -(-tiles // count))
        return round_up(self.workgroups or count, self.instance.cluster)


def build(
    device: Device,
    problems: Sequence[Operands],
    options: Mapping[str, Any],
    workgroups: int | None,
    elsewhere: Callable[[Device], GemmKernel],
) -> HopperKernel:
    """Compile the instance that suits these problems. With `d_count`, the kernel is grouped."""
    grouped = "d_count" in options
    d_count, op = options.get("d_count", 0), options.get("op", "multiply")
    persistent = options.get("persistent", True)
    instance = choose(problems, device.compute_units, d_count, pairs=workgroups is None)
    source = instance.source("hopper_grouped" if grouped else "hopper_gemm", op, d_count)
    kind = ("persistent_grouped" if persistent else "grouped") if grouped else "gemm"
    return HopperKernel(
        Kernel.build(source, device),
        "hopper_{}_{}x{}".format(kind, *instance.tile),
        (*instance.tile, STEP_K),
        instance.threads,
        "grouped" if grouped else "strided",
        instance.dtype,
        instance.layout,
        multiples=multiples(instance.layout),
        shared_bytes=SHARED_BYTES,
        d_count=d_count,
        op=op,
        persistent=persistent,
        workgroups=workgroups,
        instance=instance,
        elsewhere=elsewhere,
    )


def _with_zero_operands(group: Matrices) -> Matrices:
    """A tensor map cannot be empty, so K = 0 becomes one step over zeros."""
    zeros = np.zeros((1, ROW_ALIGNMENT), group.a.dtype)
    return replace(group, shape=(*group.shape[:2], 1), a=zeros, b=zeros)
