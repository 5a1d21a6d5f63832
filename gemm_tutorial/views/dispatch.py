"""`gt.plot`: the natural picture of whatever the package returned."""

from collections.abc import Callable, Iterable
from typing import Any

from ..errors import ArgumentError
from ..results import Result
from ..sim.report import LaunchReport
from ..sim.timing.result import Timing
from ..tuning import Sweep
from ..verdict import Verdict
from .residency import occupancy
from .style import Picture
from .sweeps import sweep
from .throughput import ladder
from .timing import timeline
from .verdicts import wrong_elements

# The first type that matches is used.
_PICTURES: dict[type, Callable[..., Picture]] = {
    Result: ladder,
    Verdict: wrong_elements,
    Timing: timeline,
    LaunchReport: occupancy,
    Sweep: sweep,
    Iterable: ladder,
}


def plot(subject: Any, **options: Any) -> Picture:
    """Draw results as a ladder, a verdict's wrong elements, a timing's waves, and so on.

    The picture is a matplotlib figure, so `savefig` saves it.
    """
    for kind, draw in _PICTURES.items():
        if isinstance(subject, kind):
            return draw(subject, **options)
    kinds = ", ".join(kind.__name__ for kind in _PICTURES if kind is not Iterable)
    raise ArgumentError(
        f"gt.plot draws {kinds} or a list of results, not {type(subject).__name__}."
    )
