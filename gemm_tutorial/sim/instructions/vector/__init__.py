"""Vector ALU instructions. Start with lanewise.py: the other files are tables that use it."""

from . import bits, compare, convert, division, floating, integer, lanes, packed, small_floats

__all__ = [
    "bits", "compare", "convert", "division", "floating", "integer", "lanes", "packed",
    "small_floats",
]  # fmt: skip
