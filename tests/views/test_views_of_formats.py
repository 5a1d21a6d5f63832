"""The ruler of floating-point formats."""

import ml_dtypes
import numpy as np
import pytest

import gemm_tutorial as gt
from gemm_tutorial import views

FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz}


def test_a_bar_runs_from_the_least_subnormal_to_the_largest_number():
    picture = views.number_formats(FNUZ)
    subnormal, normal = picture.axes[0].patches
    ends = subnormal.get_x(), normal.get_x(), normal.get_x() + normal.get_width()
    assert 2 ** np.array(ends) == pytest.approx([2**-10, 2**-7, 240])
    assert "fp8: up to 240" in picture.alt


def test_losses_are_shares_of_the_finite_numbers_that_are_not_zero():
    data = [0, np.nan, np.inf, 2**-11, -(2**-9), 2**-8, 1, 2**-7, 240, 2, 3, 4, -1e30]
    picture = views.number_formats(FNUZ, np.array(data))
    assert "10% become zero, 20% subnormal, 10% too large" in picture.alt
    assert picture.png()


@pytest.mark.parametrize("formats", [{}, {"int8": np.int8}, {"fp8": "no such type"}])
def test_what_is_not_a_float_is_refused(formats):
    with pytest.raises(gt.ArgumentError, match="format"):
        views.number_formats(formats)
