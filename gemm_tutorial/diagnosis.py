"""Says what it can about why a result is wrong."""

from collections.abc import Iterator

import numpy as np

from . import reference
from .sim.report import LaunchReport
from .verdict import Mismatch

MOST_K_TO_SOLVE = 1024


def explain(found: Mismatch, report: LaunchReport | None) -> Iterator[str]:
    """What the pattern of the wrong elements shows."""
    unwritten = int(found.unwritten.sum())
    if unwritten == found.wrong.size:
        yield "The kernel wrote nothing: every output still holds the poison that it started with."
        return
    if unwritten:
        row, column = np.argwhere(found.unwritten)[0]
        yield (
            f"{unwritten:,} of {found.wrong.size:,} outputs were never written, "
            f"starting at row {row}, column {column}."
        )
    if np.isnan(found.expected).any():
        yield "The epilogue itself gives NaN on this data, which has both signs. NaN never passes."
    elif (np.isnan(found.got) & ~found.unwritten).any():
        yield "Some outputs are NaN. Outputs start as NaN too, so adding to one gives NaN."
    if (found.wrong & ~found.unwritten & ~np.isnan(found.got)).any():
        yield "Some outputs differ from the float64 reference by more than rounding can explain."
    for line in report.unwritten_lds_lines if report else ():
        yield f"{f'Line {line}' if line else 'The kernel'} reads LDS that nothing has written."
    m, n, _ = found.shape
    whole = found.wrong[: m - m % found.tile[0], : n - n % found.tile[1]]
    if whole.size and not whole.any():
        yield "Only tiles that hang over the edge of the matrix are wrong: look at their guards."


def guess(found: Mismatch, a: np.ndarray, b: np.ndarray) -> str | None:
    """For a plain A·B: the common mistake that would give exactly this result."""
    got, expected = found.got, found.expected
    if not np.isfinite(got).all() or found.unwritten.any():
        return None
    slack = 2 * found.allowed.max()

    def matches(one: np.ndarray, other: np.ndarray) -> bool:
        return bool(np.abs(one - other).max() <= slack)

    if np.abs(got - expected).max() < 0.1 * expected.std():
        return (
            "The errors are small, as if products or sums were rounded to 16 bits. "
            "Convert to float before multiplying, and accumulate in float."
        )
    if matches(got.reshape(got.shape[::-1]).T, expected):
        return "The result is transposed: C is M×N and row-major, so C[row * N + column]."
    for name, pair in (("A", (_misread(a), b)), ("B", (a, _misread(b)))):
        if matches(got, reference.gemm(*pair)):
            return f"{name} is read as if it were stored transposed: its strides are mixed up."
    if matches(np.sort(got, axis=None), np.sort(expected, axis=None)):
        return "The values are right but in the wrong places: look at which thread stores what."
    return _miscounted_k(got, a, b, slack)


def _misread(matrix: np.ndarray) -> np.ndarray:
    """The same memory, taken as row-major if it is column-major and the other way round."""
    if matrix.strides[0] > matrix.strides[1]:
        return matrix.ravel("C").reshape(matrix.shape, order="F")
    return matrix.ravel("F").reshape(matrix.shape, order="C")


def _miscounted_k(got: np.ndarray, a: np.ndarray, b: np.ndarray, slack: float) -> str | None:
    """Solve for how many times each k was added. In a right result, every count is 1."""
    k = a.shape[1]
    if not 0 < k <= MOST_K_TO_SOLVE or got.size < 2 * k:
        return None
    picked = np.random.default_rng(0).choice(got.size, min(got.size, 2 * k + 32), replace=False)
    rows, columns = np.unravel_index(picked, got.shape)
    products = a[rows].astype(np.float64) * b.T[columns].astype(np.float64)
    ridge = 1e-9 * np.eye(k)
    counts = np.rint(
        np.linalg.solve(products.T @ products + ridge, products.T @ got[rows, columns])
    )
    if np.abs(reference.gemm(a.astype(np.float64) * counts, b) - got).max() > slack:
        return None
    if not counts.any():
        return "Every output is zero."
    first = int(np.argmax(counts != 1))
    last = first + int(np.argmax(np.append(counts[first:], np.nan) != counts[first])) - 1
    what = "left out of" if counts[first] == 0 else f"counted {counts[first]:.0f} times in"
    return f"The products for k = {first} to {last} are {what} every sum."
