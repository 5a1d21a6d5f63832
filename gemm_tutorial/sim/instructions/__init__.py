"""What each instruction means. Importing a module here registers its instructions."""

from . import control, lds, matrix, memory, printing, scalar, vector

__all__ = ["control", "lds", "matrix", "memory", "printing", "scalar", "vector"]
