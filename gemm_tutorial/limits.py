"""The largest inputs that are accepted. Each is well above what the course needs."""

from numbers import Integral

from .errors import ArgumentError

SOURCE_BYTES = 2**20  # of a kernel's text, and of each header that it includes
COMPILE_SECONDS = 60  # of CPU time
COMPILE_BYTES = 2 * 2**30  # of the compiler's memory
ASSEMBLY_BYTES = 64 * 2**20
DIMENSION = 2**31 - 1  # M, N and K reach a kernel as `int`
ARRAY_BYTES = 32 * 2**30  # of all the matrices of one call that computes a result
CHECK_BYTES = 2**27  # of all the matrices of one checked launch; float64 copies take far more
WORKGROUPS = 2**20  # of a persistent launch
GROUPS = 100_000
D_TENSORS = 4
NOTEBOOK_BYTES = 64 * 2**20  # of a notebook to grade or export


def require_at_most(value: int, limit: int, what: str) -> None:
    if value > limit:
        raise ArgumentError(f"{what} is {value:,}, and the limit is {limit:,}.")


def whole_number(value: object, what: str, least: int = 0, most: int = 2**32 - 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ArgumentError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    require_at_most(int(value), most, what)
    return int(value)
