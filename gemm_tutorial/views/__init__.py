"""Pictures, tables and controls. They take plain data, and leave computing to the layers below."""

from .controls import explore
from .style import Picture
from .timing import cycles_by_line, grid_over_cus, roofline, timeline

__all__ = ["Picture", "cycles_by_line", "explore", "grid_over_cus", "roofline", "timeline"]
