"""Where the course's files are, in a checkout and in an installed wheel."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_ROOT = PACKAGE / "data" if (PACKAGE / "data" / "kernels").is_dir() else PACKAGE.parent

KERNELS = _ROOT / "kernels"
INCLUDE = KERNELS / "include"
NOTEBOOKS = _ROOT / "notebooks"
HIP_INCLUDE = PACKAGE / "devices" / "include"  # our subset of ROCm's headers, for clang


def cache_dir() -> Path:
    """Holds only what can be made again, so it is always safe to delete."""
    if chosen := os.environ.get("GEMM_TUTORIAL_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gemm-tutorial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write in place of `path`, so that a kill never leaves half of one there."""
    partial = Path(f"{path}.partial")
    yield partial
    partial.replace(path)
