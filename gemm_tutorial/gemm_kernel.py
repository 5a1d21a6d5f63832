"""A compiled kernel, together with how to launch it on a GEMM problem or on many."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from math import lcm, prod
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from . import devices, dtypes, limits
from .buffers import Placeholder, Strided
from .catalog import Recipe
from .errors import ArgumentError
from .instances import tile_count
from .kernel import DeviceName, Dims, Kernel
from .problem import (
    LAYOUTS,
    Matrices,
    Matrix,
    Problem,
    Shape,
    require_shape,
    row_stride,
    shape_text,
)
from .sim.launch import Launch
from .sim.report import LaunchReport
from .sim.timing.result import Timing

_OPTIONS = {
    "plain": ("dtype", "layout", "output", "multiples", "shared_bytes", "name", "grid"),
    "grouped": (
        *("dtype", "layout", "multiples", "shared_bytes", "name"),
        *("d_count", "op", "persistent", "workgroups"),
    ),
}


class Group(NamedTuple):
    """`Group` in kernels/include/groups.hpp."""

    a: object
    b: object
    d: Sequence[object]
    e: object
    lda: int
    ldb: int
    ldd: Sequence[int]
    lde: int
    m: int
    n: int
    k: int
    first_tile: int


@dataclass(frozen=True, eq=False, repr=False)
class GemmKernel:
    kernel: Kernel
    name: str
    tile: Shape  # one workgroup's share of C, and its step along K
    block: Dims
    convention: str = "plain"  # which arguments it takes: see catalog.Recipe
    dtype: str = "fp16"
    layout: str = "rcr"
    output: str = ""  # the type of C, if it is not the usual one for `dtype`
    multiples: Shape | None = None  # what M, N and K must be multiples of; None if nobody has said
    grid: Callable[[int, int], Dims] | None = None  # from M and N; None for a workgroup per tile
    shared_bytes: int = 0
    d_count: int = 0
    op: str = "multiply"
    persistent: bool = False
    workgroups: int | None = None  # of a persistent launch; None for as many as fit on the chip
    recipe: Recipe | None = None  # of a course kernel
    # What the catalog was asked for, so that it can be asked again for other matrices.
    request: tuple[Any, Mapping[str, Any]] | None = field(default=None, kw_only=True)

    @classmethod
    def of(
        cls, kernel: Kernel, tile: Any, block: Dims, convention: str, **given: Any
    ) -> "GemmKernel":
        """For a learner's kernel: everything is checked now, and not at the first launch."""
        for option in given.keys() - _OPTIONS[convention]:
            raise ArgumentError(f"{option} is not one of {', '.join(_OPTIONS[convention])}.")
        if isinstance(tile, tuple | list) and len(tile) == 2:
            tile = (*tile, 1)
        if convention == "grouped":
            given.setdefault("multiples", (1, 1, 1))
        if given.get("multiples") is not None:
            given["multiples"] = require_shape(given["multiples"], "multiples", least=1)
        given["name"] = str(given.get("name") or kernel.name)
        tile = require_shape(tile, "tile", least=1)
        made = cls(kernel, tile=tile, block=block, convention=convention, **given)
        if made.grid is not None and not callable(made.grid):
            raise ArgumentError("grid must be a function of M and N, as in lambda m, n: (n, m).")
        made.prepare([made.problem(made.small_shape()).placeholders(kernel.device.target)])
        return made

    def __post_init__(self) -> None:
        require_options(self.dtype, self.layout, self.d_count, self.op, self.workgroups)
        if self.output not in ("", "fp16", "bf16", "fp32", "int32"):
            raise ArgumentError(f"output is {self.output!r}. Choose from fp16, bf16, fp32, int32.")

    def __repr__(self) -> str:
        tile = shape_text(self.tile)
        return f"<GemmKernel {self.name}: {self.dtype}, tile {tile}, on {self.kernel.device.name}>"

    @property
    def source(self) -> str:
        return self.kernel.source

    def with_source(self, text: str, name: str | None = None) -> "GemmKernel":
        """An edited copy that is launched in the same way."""
        edited = Kernel.build(replace(self.kernel.binary.source, text=text), self.kernel.device)
        return replace(self, kernel=edited, name=name or f"{self.name} (edited)", request=None)

    def on(self, device: DeviceName) -> "GemmKernel":
        """The same source on another device."""
        moved = self.kernel.on(device)
        if moved is self.kernel:
            return self
        config = self.recipe.config if self.recipe else None
        if config is None:
            return replace(self, kernel=moved)
        dynamic = moved.device.target.startswith("sm_")  # CUDA caps a static array at 48 KiB
        return replace(self, kernel=moved, shared_bytes=config.lds_bytes * dynamic)

    def simulated(self) -> "GemmKernel":
        return self.on(devices.simulator_for(self.kernel.device))

    def problem(self, shape: Shape) -> Problem:
        output = self.output or dtypes.output_of(self.dtype)
        return Problem(shape, self.dtype, self.layout, output, self.d_count)

    def small_shape(self, tiles: Shape = (1, 1, 4)) -> Shape:
        """So many whole tiles and K steps."""
        steps = map(lcm, self.tile, self.multiples or self.tile)
        return require_shape(map(mul, tiles, steps))

    def report(
        self, m: int | None = None, n: int | None = None, k: int | None = None
    ) -> LaunchReport:
        """The simulator's report on one launch: by default one tile, for a few K steps."""
        small = self.small_shape((1, 1, max(4, 32 // self.tile[2])))
        given = zip((m, n, k), small, strict=True)
        problem = self.problem(require_shape([b if a is None else a for a, b in given], least=1))
        limits.require_at_most(problem.bytes, limits.CHECK_BYTES, "The matrices' size in bytes")
        kernel = self.simulated()
        report = kernel.run([problem.sample(np.random.default_rng(0), kernel.kernel.device.target)])
        assert report is not None
        return report

    def time(self, m: int, n: int, k: int) -> Timing:
        """Unchecked, and so only a time: `gt.benchmark` gives throughput."""
        return self.time_groups([require_shape((m, n, k), least=1)])

    def time_groups(self, shapes: Sequence[Shape]) -> Timing:
        device = self.kernel.device
        launch = self.prepare([self.problem(shape).placeholders(device.target) for shape in shapes])
        if device.predicted:  # a GPU finds out for itself
            needed = sum(buffer.nbytes for buffer in launch.buffers)
            limits.require_at_most(
                needed, device.chip.hbm_bytes, f"The bytes needed on {device.model}"
            )
        return device.time(self.kernel.binary, launch)

    def run(self, groups: Sequence[Matrices]) -> LaunchReport | None:
        if not any(self.tiles(group.shape) for group in groups):
            return None
        return self.kernel.run(self.prepare(groups))

    def tiles(self, shape: Shape) -> int:
        m, n, _ = shape
        return self.recipe.tiles(m, n) if self.recipe else tile_count(m, n, self.tile)

    def require_multiples(self, shape: Shape) -> None:
        sizes = zip("MNK", shape, self.multiples or (1, 1, 1), strict=True)
        needs = [f"{axis} to be a multiple of {of}" for axis, size, of in sizes if size % of]
        if needs and self.tiles(shape):
            raise ArgumentError(
                f"{self.name} cannot do {shape_text(shape)}: it needs {' and '.join(needs)}."
            )

    def prepare(self, groups: Sequence[Matrices]) -> Launch:
        for group in groups:
            self.require_multiples(group.shape)
        starts = [0, *accumulate(self.tiles(group.shape) for group in groups)]
        tiles = starts.pop()
        limits.require_at_most(tiles, limits.DIMENSION, "The number of tiles")
        if self.convention == "grouped":
            args: list[object] = [list(map(_table_entry, groups, starts)), len(groups)]
        else:
            (only,) = groups
            matrices = only.a, only.b, only.c
            args = [*map(_pointer, matrices), *only.shape]
            if self.convention == "strided":
                args += map(row_stride, matrices)
        if self.recipe and self.recipe.config:
            args += self._split_k_workspace(self.recipe, tiles, groups[0].c)
        grid = self.grid(*groups[0].shape[:2]) if self.grid else self._workgroups(tiles)
        return self.kernel.prepare(grid, self.block, *args, shared_bytes=self.shared_bytes)

    def _workgroups(self, tiles: int) -> int:
        if not self.persistent:
            return tiles
        device = self.kernel.device
        threads = prod(self.kernel.check_block(self.block, self.shared_bytes))
        resident = device.workgroups_per_cu(self.kernel.binary, threads, self.shared_bytes)
        return self.workgroups or min(tiles, device.compute_units * max(resident, 1))

    def _split_k_workspace(self, recipe: Recipe, tiles: int, like: Matrix) -> list[object]:
        partial_bytes, arrivals = recipe.workspace(tiles)
        if not arrivals:
            return [None, None]
        sums = dtypes.numpy_dtype(dtypes.accumulator_of(self.dtype))
        make = Placeholder if isinstance(like, Placeholder) else np.empty
        return [make((partial_bytes // sums.itemsize,), sums), np.zeros(arrivals, np.uint32)]


def require_options(
    dtype: str, layout: str, d_count: int = 0, op: str = "multiply", workgroups: int | None = None
) -> None:
    for name, value, allowed in (("dtype", dtype, dtypes.INPUTS), ("layout", layout, LAYOUTS)):
        if value not in allowed:
            raise ArgumentError(f"{name} is {value!r}. Choose from {', '.join(allowed)}.")
    limits.whole_number(d_count, "The number of Ds", 0, limits.D_TENSORS)
    if not isinstance(op, str) or not op.strip():
        raise ArgumentError(f'op is "multiply", "add" or a HIP expression in c, d0..., not {op!r}.')
    if workgroups is not None:
        limits.whole_number(workgroups, "workgroups", 1, limits.WORKGROUPS)


def _pointer(matrix: Matrix) -> object:
    return matrix if isinstance(matrix, Placeholder) else Strided(matrix)


def _table_entry(group: Matrices, first_tile: int) -> Group:
    unused = limits.D_TENSORS - len(group.ds)
    a, b, e, *ds = map(_pointer, group)
    lda, ldb, lde, *ldd = map(row_stride, group)
    ds, ldd = ds + [None] * unused, ldd + [0] * unused
    return Group(a, b, ds, e, lda, ldb, ldd, lde, *group.shape, first_tile)
