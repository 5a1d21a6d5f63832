"""Small, awkward shapes to check a kernel at. M, N and K always differ, to catch mixed strides."""

from .gemm_kernel import GemmKernel
from .problem import Shape

DEEP_K = 512  # enough for every ring of buffers to wrap, and for rounding errors to add up


def launches(kernel: GemmKernel) -> list[tuple[Shape, ...]]:
    """The groups of each launch. K takes one, two and three steps: pipelines trip on those."""
    deep = max(DEEP_K // kernel.tile[2], 8) | 1
    shapes = [
        _shape(kernel, (1, 2, 1)),
        _shape(kernel, (2, 1, 2)),
        _shape(kernel, (3, 2, 3), kernel.multiples),
        _shape(kernel, (1, 1, deep), kernel.multiples),
    ]
    if kernel.convention != "grouped":
        return [(shape,) for shape in shapes]
    m, n, k = _shape(kernel, (1, 1, 1), kernel.multiples)
    return [
        (shapes[3], shapes[0]),
        ((0, n, k), shapes[2], (m, n, 0), (m, 0, k), shapes[1], (m, n, k)),
    ]


def ragged(kernel: GemmKernel) -> Shape:
    """Part of a tile is left over along every axis."""
    return _shape(kernel, (3, 2, 3), (1, 1, 1))


def with_same_edges(kernel: GemmKernel, shape: Shape) -> Shape | None:
    """A small shape whose last tiles are as full as this one's. None if they are whole."""
    edges = list(zip(shape, kernel.tile, strict=True))
    m, n, k = (min(size, 2 * edge + size % edge) for size, edge in edges)
    return (m, n, k) if any(size % edge for size, edge in edges) else None


def large(kernel: GemmKernel) -> tuple[Shape, ...]:
    """For a GPU, where more tiles cost nothing."""
    return (_shape(kernel, (7, 5, 12), kernel.multiples),)


def _shape(kernel: GemmKernel, tiles: Shape, multiples: Shape | None = None) -> Shape:
    """With `multiples`, the last tile along each axis is only partly filled, if they allow it."""
    steps = kernel.small_shape((1, 1, 1))
    m, n, k = (
        count * step - _missing(step // multiple) * multiple
        for count, step, multiple in zip(tiles, steps, multiples or steps, strict=True)
    )
    while n == k:
        n += steps[1]
    while m in (n, k):
        m += steps[0]
    return m, n, k


def _missing(units: int) -> int:
    """How many units the last tile lacks: an odd number, to spoil any alignment not promised."""
    return units * 5 // 8 | 1 if units > 1 else 0
