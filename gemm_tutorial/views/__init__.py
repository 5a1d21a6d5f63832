"""Pictures, tables and controls. They draw what the layers below have counted or timed."""

from .controls import explore
from .dispatch import plot
from .elements import cache_lines, threads
from .groups import groups_over_workgroups
from .lanes import explore_lane_map, lane_map
from .lds import banks, explore_banks
from .listings import diff, source
from .markup import table
from .residency import explore_occupancy, occupancy
from .style import Picture
from .tables import lds_cycles, lds_cycles_by_line, scorecard, traffic_by_line
from .timing import cycles_by_line, grid_over_cus, roofline, timeline

__all__ = [
    "Picture",
    "banks",
    "cache_lines",
    "cycles_by_line",
    "diff",
    "explore",
    "explore_banks",
    "explore_lane_map",
    "explore_occupancy",
    "grid_over_cus",
    "groups_over_workgroups",
    "lane_map",
    "lds_cycles",
    "lds_cycles_by_line",
    "occupancy",
    "plot",
    "roofline",
    "scorecard",
    "source",
    "table",
    "threads",
    "timeline",
    "traffic_by_line",
]
