"""Multiply NumPy matrices with a kernel: one pair, or many pairs in one launch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import catalog, check_shapes, dtypes, limits
from .checking import judge
from .errors import ArgumentError, KernelFault
from .gemm_kernel import GemmKernel
from .kernel import DeviceName
from .problem import LAYOUTS, Matrices, Shape, in_layout, poisoned, require_shape, shape_text
from .selection import Choice, choose, grouped_options, operand_types


def gemm(
    a: np.ndarray,
    b: np.ndarray,
    kernel: Choice = None,
    device: DeviceName = None,
    out: np.ndarray | None = None,
    **parameters: Any,
) -> np.ndarray:
    """a @ b, for any NumPy views. `parameters` are those of `course_kernel`."""
    if out is not None:
        wanted = _shape(a, b, (), "")[:2]
        if not isinstance(out, np.ndarray) or out.shape != wanted or not out.flags.writeable:
            raise ArgumentError(f"out must be a writable {shape_text(wanted)} array.")
    (c,) = _multiply([a], [b], [()], kernel, device, parameters, None if out is None else out.dtype)
    if out is None:
        return c
    out[...] = c  # only now, so that `out` may be an input, and a fault leaves it as it was
    return out


def grouped_gemm(
    a_list: Sequence[np.ndarray],
    b_list: Sequence[np.ndarray],
    d_lists: Sequence[Sequence[np.ndarray]] | None = None,
    op: str | None = None,
    persistent: bool | None = None,
    lds_buffers: int | None = None,
    workgroups: int | None = None,
    kernel: Choice = None,
    device: DeviceName = None,
) -> list[np.ndarray]:
    """op(a @ b, *ds) for each group, in one launch. `d_lists[g]` holds group g's Ds.

    `op` is "multiply", "add", or a HIP expression in c, d0, d1, d2 and d3. Unless you or
    `kernel` say otherwise, it is "multiply", in a persistent launch with one LDS buffer.
    """
    if not all(
        hasattr(each, "__len__") for each in (a_list, b_list, () if d_lists is None else d_lists)
    ):
        raise ArgumentError("a_list, b_list and d_lists must be lists, with one item a group.")
    limits.require_at_most(len(a_list), limits.GROUPS, "The number of groups")
    d_lists = [()] * len(a_list) if d_lists is None else d_lists
    if not len(a_list) == len(b_list) == len(d_lists):
        counts = f"{len(a_list)} As, {len(b_list)} Bs and {len(d_lists)} lists of Ds"
        raise ArgumentError(f"Every group needs one of each, but there are {counts}.")
    if len(a_list) == 0:
        return []
    for index, ds in enumerate(d_lists):
        if not (isinstance(ds, list | tuple) or np.ndim(ds) == 3) or len(ds) != len(d_lists[0]):
            raise ArgumentError(
                f"d_lists[{index}] must be a list of Ds, as many as in every group."
            )
    options = grouped_options(
        kernel,
        d_count=len(d_lists[0]),
        op=op,
        persistent=persistent,
        lds_buffers=lds_buffers,
        workgroups=workgroups,
    )
    return _multiply(a_list, b_list, d_lists, kernel, device, options)


def _multiply(
    a_list: Sequence[np.ndarray],
    b_list: Sequence[np.ndarray],
    d_lists: Sequence[Sequence[np.ndarray]],
    kernel: Choice,
    device: DeviceName,
    parameters: dict[str, Any],
    output: np.dtype | None = None,
) -> list[np.ndarray]:
    labels = [f" of group {index}" * ("d_count" in parameters) for index in range(len(a_list))]
    shapes = list(map(_shape, a_list, b_list, d_lists, labels))
    parameters = {"dtype": _dtype(a_list[0], kernel)} | parameters
    layout = f"{_major(a_list[0], 'r')}{_major(b_list[0], 'c')}r"
    if layout in _layouts_on_offer(kernel):
        parameters.setdefault("layout", layout)
    chosen = choose(kernel, shapes, device, parameters)
    blanks = [chosen.problem(shape).placeholders(chosen.kernel.device.target) for shape in shapes]
    size = sum(matrix.nbytes for blank in blanks for matrix in blank)
    limits.require_at_most(size, limits.ARRAY_BYTES, "The matrices' size in bytes")
    if output is not None and output != blanks[0].c.dtype:
        raise ArgumentError(f"out must hold {blanks[0].c.dtype}, not {output}.")

    groups = []
    for a, b, ds, blank, label in zip(a_list, b_list, d_lists, blanks, labels, strict=True):
        given = [
            ("A", in_layout(a, chosen.layout[0]), blank.a),
            ("B", in_layout(b, chosen.layout[1]), blank.b),
        ]
        given += [(f"D{index}", d, blank.c) for index, d in enumerate(ds)]
        for name, matrix, like in given:
            if matrix.dtype != like.dtype:
                raise ArgumentError(
                    f"{name}{label} holds {matrix.dtype}, and must hold {like.dtype} "
                    f"for {chosen.dtype} on {chosen.kernel.device.model}. Convert it with astype."
                )
        a, b, *ds = (_as_kernel_needs(matrix, chosen) for _, matrix, _ in given)
        groups.append(
            Matrices(blank.shape, a, b, poisoned(blank.c.shape, blank.c.dtype), tuple(ds))
        )

    if chosen.convention == "plain" and shapes[0][2] == 0:
        return [np.zeros(blanks[0].c.shape, blanks[0].c.dtype)]
    if chosen.request:  # the strides may call for 64-bit offsets
        chosen = choose(chosen, groups, None, {}) if _has_gaps(groups) else chosen
    elif chosen.multiples is None and (edges := check_shapes.with_same_edges(chosen, shapes[0])):
        _require_guards(chosen, edges)
    chosen.run(groups)
    return [np.asarray(group.c) for group in groups]


def _shape(a: object, b: object, ds: Sequence[object], label: str) -> Shape:
    named = [("A", a), ("B", b), *((f"D{index}", d) for index, d in enumerate(ds))]
    sizes = []
    for name, matrix in named:
        if not isinstance(matrix, np.ndarray) or matrix.ndim != 2 or np.ma.is_masked(matrix):
            kind = type(matrix).__name__
            if hasattr(matrix, "shape"):
                kind += f" of shape {matrix.shape}"
            raise ArgumentError(f"{name}{label} must be a plain 2-D NumPy array, not a {kind}.")
        sizes.append(matrix.shape)
    (m, k), (rows, n), *d_sizes = sizes
    if k != rows:
        raise ArgumentError(f"A{label} is {m}×{k}, so B needs {k} rows, but it is {rows}×{n}.")
    for index, size in enumerate(d_sizes):
        if size != (m, n):
            raise ArgumentError(f"D{index}{label} must be {m}×{n}, not {shape_text(size)}.")
    return require_shape((m, n, k))


def _dtype(a: np.ndarray, kernel: Choice) -> str:
    name = dtypes.name_of(a.dtype)
    if name not in dtypes.INPUTS or (name == "fp32" and operand_types(kernel, {})[0] != name):
        raise ArgumentError(
            f"A holds {a.dtype}, and the course's kernels take fp16, bf16, fp8, bf8 or int8. "
            "Convert it yourself, as in a.astype(np.float16), since that loses precision."
        )
    return name


def _layouts_on_offer(kernel: Choice) -> Sequence[str]:
    """A name can stand for several layouts. A config or a compiled kernel has only its own."""
    if isinstance(kernel, str) and kernel in catalog.ENTRIES:
        return catalog.ENTRIES[kernel].layouts
    return LAYOUTS if isinstance(kernel, str | None) else ()


def _major(matrix: np.ndarray, usual: str) -> str:
    """The layout that needs no copy."""
    if min(matrix.shape) < 2:
        return usual
    return "r" if abs(matrix.strides[1]) <= abs(matrix.strides[0]) else "c"


def _as_kernel_needs(rows: np.ndarray, kernel: GemmKernel) -> np.ndarray:
    """A view is used where it lies if the kernel can step through it; otherwise it is packed."""
    if kernel.request is None:  # a learner's kernel may write to anything
        return np.array(rows, order="C")
    stride, step = rows.strides
    length = rows.shape[1] * rows.itemsize
    # Much wider rows would send mostly gaps to the device.
    in_place = step == rows.itemsize and stride % 16 == 0 and length <= stride <= 4 * length
    return np.asarray(rows, order=None if in_place and kernel.convention != "plain" else "C")


def _has_gaps(groups: Sequence[Matrices]) -> bool:
    return not all(np.asarray(matrix).flags.c_contiguous for group in groups for matrix in group)


def _require_guards(kernel: GemmKernel, shape: Shape) -> None:
    """A kernel made for whole tiles can be silently wrong on others, so try it on a few first."""
    verdict = judge([(kernel, (shape,))], risky=True)
    tile = shape_text(kernel.tile)
    needs = f"If {kernel.name} has no guards, M, N and K must be multiples of {tile}."
    if fault := verdict.fault:
        raise KernelFault(fault.kind, f"{fault}\n{needs}", fault.line, fault.other_line)
    if not verdict:
        raise ArgumentError(f"{verdict}\n{needs}")
