from .controls import explore
from .dispatch import plot
from .elements import cache_lines, threads
from .formats import number_formats
from .groups import groups_over_workgroups, rows_of_groups, tiles_of_groups
from .lanes import explore_lane_map, lane_map
from .layouts import chunk_map
from .lds import banks, explore_banks
from .listings import diff, source
from .markup import table
from .residency import explore_occupancy, occupancy
from .routes import launches
from .schedules import slots
from .style import Picture
from .sweeps import sweep
from .tables import lds_cycles, lds_cycles_by_line, scorecard
from .tiles import explore_tiles, tiles_over_cus, utilisation_and_speed
from .timing import cycles_by_line, grid_over_cus, roofline, timeline

__all__ = [
    "Picture",
    "banks",
    "cache_lines",
    "chunk_map",
    "cycles_by_line",
    "diff",
    "explore",
    "explore_banks",
    "explore_lane_map",
    "explore_occupancy",
    "explore_tiles",
    "grid_over_cus",
    "groups_over_workgroups",
    "lane_map",
    "launches",
    "lds_cycles",
    "lds_cycles_by_line",
    "number_formats",
    "occupancy",
    "plot",
    "roofline",
    "rows_of_groups",
    "scorecard",
    "slots",
    "source",
    "sweep",
    "table",
    "threads",
    "tiles_of_groups",
    "tiles_over_cus",
    "timeline",
    "utilisation_and_speed",
]
