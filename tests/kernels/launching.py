"""Launches a course kernel exactly as its recipe says, with the strides that a test wants.

gt.gemm is free to copy a view or to choose another instance. These tests must not be.
"""

import shutil
from dataclasses import dataclass, replace

import numpy as np

from gemm_tutorial import catalog, devices, dtypes, reference
from gemm_tutorial.buffers import Strided
from gemm_tutorial.kernel import Kernel
from gemm_tutorial.paths import INCLUDE


@dataclass
class Matrices:
    a: np.ndarray
    b: np.ndarray
    ds: list[np.ndarray]
    e: np.ndarray
    operands: catalog.Operands

    def right(self, epilogue):
        expected = reference.expect(self.a, self.b, self.e.dtype, self.ds, epilogue)
        gaps = self.e.base.copy()
        gaps[:, : self.e.shape[1]] = poison(self.e.dtype)
        untouched = gaps.tobytes() == np.full_like(gaps, poison(self.e.dtype)).tobytes()
        return untouched and not expected.wrong(self.e).any()


def poison(dtype):
    return np.iinfo(dtype).min if dtype.kind == "i" else np.nan


def matrices(shape, dtype, layout, target, d_count, gap, rng):
    """Each row is followed by `gap` poisoned elements, which a right kernel never looks at."""

    def matrix(rows, cols, name, order="r", fill=True):
        if order == "c":
            view, stride = matrix(cols, rows, name)
            return view.T, stride
        kind = dtypes.numpy_dtype(name, target)
        view = np.full((rows, cols + gap), poison(kind), kind)[:, :cols]
        if fill:
            view[:] = rng.normal(size=view.shape) * (16 if kind.kind == "i" else 1)
        return view, cols + gap

    m, n, k = shape
    output = dtypes.output_of(dtype)
    (a, lda), (b, ldb) = matrix(m, k, dtype, layout[0]), matrix(k, n, dtype, layout[1])
    ds = [matrix(m, n, output)[0] for _ in range(d_count)]
    e, lde = matrix(m, n, output, fill=False)
    operands = catalog.Operands(m, n, k, dtype, layout, lda, ldb, lde, (lde,) * d_count)
    return Matrices(a, b, ds, e, operands)


def run(
    kernel,
    shapes,
    device="sim:mi300x",
    *,
    grouped=False,
    d_count=0,
    op="multiply",
    epilogue=None,
    gap=0,
    workgroups=3,
    alter=lambda source: source,
    **parameters,
):
    """Asserts that every result is right, and returns the report. `alter` edits the Source."""
    device = devices.device(device)
    dtype = parameters.pop("dtype", getattr(kernel, "dtype", "fp16"))
    layout = parameters.pop("layout", getattr(kernel, "layout", "rcr"))
    rng = np.random.default_rng(0)
    groups = [matrices(s, dtype, layout, device.target, d_count, gap, rng) for s in shapes]
    operands = [group.operands for group in groups]
    where = kernel, device.target, device.compute_units
    if grouped:
        recipe = catalog.grouped_recipe(*where, operands, d_count, op, **parameters)
    else:
        recipe = catalog.recipe(*where, *operands, **parameters)

    starts = np.cumsum([0, *(recipe.tiles(m, n) for m, n, _ in shapes)]).tolist()
    partial_bytes, arrival_count = recipe.workspace(starts[-1])
    partials = np.zeros(partial_bytes // 4 + 1, dtypes.numpy_dtype(dtypes.accumulator_of(dtype)))
    arrivals = np.zeros(arrival_count + 1, np.uint32)
    if grouped:
        arguments = list(map(descriptor, groups, starts)), len(groups), partials, arrivals
    else:
        a, b, _, e, lda, ldb, _, lde, *sizes, _ = descriptor(groups[0], 0)
        extras = (lda, ldb, lde, partials, arrivals) if recipe.convention == "strided" else ()
        arguments = a, b, e, *sizes, *extras

    grid = workgroups if recipe.config and recipe.config.persistent else starts[-1]
    built = Kernel.build(alter(recipe.source), device)
    report = built.launch(grid, recipe.block, *arguments, shared_bytes=recipe.shared_bytes)
    wrong = [
        shape
        for shape, group in zip(shapes, groups, strict=True)
        if not group.right(epilogue or reference.EPILOGUES[op])
    ]
    assert not wrong, f"{recipe.name} is wrong on {wrong}"
    assert not arrivals.any(), "split-K must leave its counters ready for the next launch"
    return report


def descriptor(group, first_tile):
    def pointer(view):
        return Strided(view) if view.size else None

    o, unused = group.operands, 4 - len(group.ds)
    ds, ldd = [*map(pointer, group.ds), *[None] * unused], [*o.ldd, *[0] * unused]
    a, b, e = map(pointer, (group.a, group.b, group.e))
    return a, b, ds, e, o.lda, o.ldb, ldd, o.ldc, o.m, o.n, o.k, first_tile


def edited(old, new, header=None):
    """An `alter` that replaces one piece of text in the kernel's own file.

    Or in one of the headers: `header` is a folder to copy them all to, and that one's name.
    """

    def changed(text):
        assert text.count(old) == 1
        return text.replace(old, new)

    def alter(source):
        if header is None:
            return replace(source, text=changed(source.text))
        folder, name = header
        shutil.copytree(INCLUDE, folder, dirs_exist_ok=True)
        (folder / name).write_text(changed((INCLUDE / name).read_text("utf-8")), "utf-8")
        return replace(source, include_dirs=(folder,))

    return alter
