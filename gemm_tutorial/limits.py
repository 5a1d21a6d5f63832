"""The largest inputs that are accepted. Each is well above what the course needs."""

from .errors import ArgumentError

SOURCE_BYTES = 2**20  # of a kernel's text, and of each header that it includes
COMPILE_SECONDS = 60  # of CPU time
COMPILE_BYTES = 2 * 2**30  # of the compiler's memory
ASSEMBLY_BYTES = 64 * 2**20
DIMENSION = 2**31 - 1  # M, N and K reach a kernel as `int`
GROUPS = 100_000
D_TENSORS = 4


def require_at_most(value: int, limit: int, what: str) -> None:
    if value > limit:
        raise ArgumentError(f"{what} is {value:,}, and the limit is {limit:,}.")
