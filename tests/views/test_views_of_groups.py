import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemm_tutorial as gt
from gemm_tutorial import views
from gemm_tutorial.sim.timing.result import Timing

TILE = (64, 64, 64)
SHAPES = [(65, 10, 1), (0, 64, 1), (64, 64, 1)]
PREDICTED, MEASURED = Timing(2e-6, True, "MI300X", 0.1), Timing(5e-6, False, "H100")


def test_tiles_that_a_kernel_missed_or_repeated_are_pointed_out():
    right = views.tiles_of_groups(SHAPES, TILE, [(0, 0, 0), (0, 1, 0), (2, 0, 0)])
    assert right.alt.endswith("takes each") and right.png()
    wrong = views.tiles_of_groups(SHAPES, TILE, [(0, 0, 0), (0, 0, 0), (1, 0, 0), (2, 0, 0)])
    assert wrong.alt.endswith("1 found no tile; 2 not taken exactly once")


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 500), min_size=1, max_size=8).filter(any), st.integers(1, 200))
def test_rows_are_rounded_up_to_whole_tiles(rows, tile_rows):
    covered = sum(len(range(0, m, tile_rows)) * tile_rows for m in rows)
    assert f"fill {sum(rows) / covered:.0%} of" in views.rows_of_groups(rows, tile_rows).alt


def test_a_route_takes_as_long_as_its_launches_together():
    picture = views.launches({"loop": [PREDICTED] * 3, "one": PREDICTED}, floor=1e-6)
    assert picture.alt == (
        "Time predicted for MI300X: loop, 6 µs in 3 launches; one, 2 µs; the floor, 1 µs."
    )
    assert "measured on H100" in views.launches({"one": MEASURED}).alt


@pytest.mark.parametrize(
    ("draw", "says"),
    [
        (lambda: views.launches({"a": PREDICTED, "b": MEASURED}), "all measured or all predicted"),
        (lambda: views.launches({"a": [1.0]}), "must be a Timing"),
        (lambda: views.launches({"a": []}), "must be a Timing"),
        (lambda: views.rows_of_groups([0, 0], 64), "no group has any rows"),
        (lambda: views.rows_of_groups([5, -1], 64), "Each group's rows"),
        (lambda: views.tiles_of_groups(SHAPES, TILE, [1, 2, 3]), "a row"),
        (lambda: views.tiles_of_groups([(10**6, 10**6, 1)], TILE, [(0, 0, 0)]), "the limit is"),
    ],
)
def test_bad_requests_are_explained(draw, says):
    with pytest.raises(gt.ArgumentError, match=says):
        draw()
