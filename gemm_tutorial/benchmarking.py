"""Check, and only then time."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import catalog, check_shapes, devices
from .checking import judge, usual_cases
from .errors import ArgumentError, Error
from .gemm_kernel import GemmKernel
from .kernel import DeviceName
from .problem import USUAL_SHAPE, Shape, require_shape, require_shapes
from .results import Result
from .selection import Choice, choose, grouped_options
from .verdict import CheckFailed

M, N, K = USUAL_SHAPE
USUAL_D_COUNT = 2


def benchmark(
    kernel: Choice, m: int = M, n: int = N, k: int = K, device: DeviceName = None, **parameters: Any
) -> Result:
    """The kernel's throughput at this size. Raises CheckFailed if the kernel is wrong."""
    shapes = [require_shape((m, n, k), least=1)]
    return _measure(choose(kernel, shapes, device, parameters), shapes)


def benchmark_grouped(
    shapes: Iterable[Sequence[int]],
    d_count: int | None = None,
    op: str | None = None,
    persistent: bool | None = None,
    lds_buffers: int | None = None,
    workgroups: int | None = None,
    kernel: Choice = None,
    device: DeviceName = None,
    dtype: str | None = None,
    layout: str | None = None,
) -> Result:
    """The same for one launch over groups of these (M, N, K). There are two Ds unless you say."""
    groups = require_shapes(shapes)
    if not any(m and n for m, n, _ in groups):
        raise ArgumentError("There is nothing to time: no group has any outputs.")
    options = grouped_options(
        kernel,
        USUAL_D_COUNT,
        d_count=d_count,
        op=op,
        persistent=persistent,
        lds_buffers=lds_buffers,
        workgroups=workgroups,
        dtype=dtype,
        layout=layout,
    )
    return _measure(choose(kernel, groups, device, options), groups)


def ladder(
    last: str | None = None, m: int = M, n: int = N, k: int = K, device: DeviceName = None
) -> list[Result]:
    """Each of the course's kernels in the order taught, as far as `last`."""
    if last is not None and last not in catalog.LADDER:
        raise ArgumentError(f"{last!r} is not on the ladder: {', '.join(catalog.LADDER)}.")
    names = catalog.LADDER[: catalog.LADDER.index(last) + 1] if last else catalog.LADDER
    shapes, chosen = [require_shape((m, n, k), least=1)], devices.device(device)
    # The later rungs compile, longest first, while the earlier ones are checked and timed.
    with ThreadPoolExecutor(1) as compiler:
        for name in reversed(names[1:]):
            compiler.submit(choose, name, shapes, chosen, {})
        try:
            return [benchmark(name, m, n, k, device) for name in names]
        finally:
            compiler.shutdown(cancel_futures=True)


def _measure(kernel: GemmKernel, shapes: Sequence[Shape]) -> Result:
    """The check is of the very binary that is timed."""
    for shape in shapes:
        kernel.require_multiples(shape)
    cases = usual_cases(kernel)
    if kernel.multiples is None and (edges := check_shapes.with_same_edges(kernel, shapes[0])):
        cases.append((kernel, (edges,)))
    if not (verdict := judge(cases)):
        raise CheckFailed(verdict)
    device, problems = kernel.kernel.device, [kernel.problem(shape) for shape in shapes]
    result = Result(
        kernel.name,
        tuple(shapes),
        kernel.dtype,
        kernel.layout,
        kernel.convention == "grouped",
        sum(problem.flops for problem in problems),
        sum(problem.bytes for problem in problems),
        device.name,
        kernel.time_groups(shapes),
        verdict,
        kernel,
    )
    peak = device.peak_tflops(kernel.dtype)
    if peak is not None and result.flops > peak * 1e12 * result.seconds:
        raise Error(
            f"{kernel.name} finished too soon to be true: {device.model} cannot pass "
            f"{peak:,.0f} TFLOP/s. At this size the kernel must be skipping some of its work."
        )
    return result
