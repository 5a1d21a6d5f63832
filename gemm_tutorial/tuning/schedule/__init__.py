"""Main loops scheduled by hand: describe, validate, build, profile and search."""

from .arranging import every, in_bursts, spread_out, with_bookkeeping
from .building import build, build_unsafe
from .description import Schedule, describe, per_simd
from .generator import generate
from .loop import STREAMS, Loop
from .searching import Search, search
from .spacing import Spacing, spacing
from .stalls import WORKED_CASE, Profile, profile
from .validator import RULES, ScheduleError, Violation, validate, violations
from .waits import with_waits

__all__ = [
    "RULES",
    "STREAMS",
    "WORKED_CASE",
    "Loop",
    "Profile",
    "Schedule",
    "ScheduleError",
    "Search",
    "Spacing",
    "Violation",
    "build",
    "build_unsafe",
    "describe",
    "every",
    "generate",
    "in_bursts",
    "per_simd",
    "profile",
    "search",
    "spacing",
    "spread_out",
    "validate",
    "violations",
    "with_bookkeeping",
    "with_waits",
]
