"""Choosing and tuning kernels: tile configs, sweeps, tile coverage and main-loop schedules."""

from .ranking import Sweep, ck_name
from .space import EXAMPLES, Configs, load_configs
from .sweeping import sweep
from .tiling import Coverage, coverage, rank_tiles
from .trial import Trial

__all__ = [
    "EXAMPLES",
    "Configs",
    "Coverage",
    "Sweep",
    "Trial",
    "ck_name",
    "coverage",
    "load_configs",
    "rank_tiles",
    "sweep",
]
