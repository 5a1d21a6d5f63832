import numpy as np
import pytest

import gemm_tutorial as gt
from gemm_tutorial import views
from gemm_tutorial.sim.timing import Timing

PICTURES = [views.timeline, views.cycles_by_line, views.grid_over_cus, views.roofline]


@pytest.fixture(scope="module")
def conflicted():
    return gt.course_kernel("mfma_32x32x8").time(3328, 4096, 1024)


def test_each_picture_states_its_point(conflicted):
    pictures = [draw(conflicted) for draw in PICTURES]
    assert all(picture.png().startswith(b"\x89PNG") for picture in pictures)
    timeline, lines, grid, roofline = (picture.alt for picture in pictures)
    assert "Limited by LDS" in timeline and "LDS" in roofline
    assert max(conflicted.why.lines, key=lambda line: line.share).source in lines
    assert f"{416 / 608:.0%}" in grid


def test_a_kernel_with_no_loop_is_drawn_from_its_start():
    kernel = gt.compile("__global__ void fill(float* x) { x[threadIdx.x] = 1; }")
    timing = kernel.time(1, 32, np.zeros(32, np.float32))
    assert timing.why.loop_cycles is None
    assert "from the start" in views.timeline(timing).alt
    with pytest.raises(gt.ArgumentError, match="arithmetic"):
        views.roofline(timing)


@pytest.mark.parametrize("draw", PICTURES)
def test_a_measured_time_has_no_picture(draw):
    with pytest.raises(gt.ArgumentError, match="sim:mi300x"):
        draw(Timing(1e-3, False, "H100"))
