"""How macro tiles cover the output and fill the CUs: arithmetic, pictures and real kernels."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgba

import gemm_tutorial as gt
from gemm_tutorial import devices, views
from gemm_tutorial.tuning import coverage, rank_tiles
from gemm_tutorial.views import controls, style

M, N, K = 3264, 3072, 1536
CHIP = "sim:mi355x"


@pytest.mark.parametrize(
    ("tile", "tiles", "rounds", "utilisation"),
    [
        ((256, 256), 156, 1, "59.8%"),
        ((192, 256, 64), 204, 1, "79.7%"),
        ((160, 256), 252, 1, "95.6%"),
        ((256, 160), 260, 2, "47.8%"),
        ((128, 128), 624, 3, "79.7%"),
    ],
)
def test_the_worked_case(tile, tiles, rounds, utilisation):
    cover = coverage(M, N, tile, CHIP)
    assert (cover.tiles, cover.rounds, f"{cover.utilisation:.1%}") == (tiles, rounds, utilisation)


@settings(max_examples=50)
@given(*[st.integers(1, 3000)] * 2, *[st.integers(30, 300)] * 2, st.sampled_from(devices.SIMULATED))
def test_it_agrees_with_dealing_out_the_tiles(m, n, high, wide, device):
    cus = gt.device(device).compute_units
    corners = [(row, col) for row in range(0, m, high) for col in range(0, n, wide)]
    busiest = max(Counter(index % cus for index in range(len(corners))).values())
    cover = coverage(m, n, (high, wide), device)
    assert (cover.tiles, cover.rounds) == (len(corners), busiest)
    assert cover.utilisation == pytest.approx(m * n / (cus * busiest * high * wide))


def test_among_equals_the_tile_that_loads_least_is_first():
    ranked = rank_tiles(M, N, [(128, 128), (256, 256), (192, 256), (160, 256)], CHIP)
    assert [cover.tile for cover in ranked] == [(160, 256), (192, 256), (128, 128), (256, 256)]
    assert rank_tiles(4096, 4096, device=CHIP)[0].tile == (256, 256)


@pytest.mark.parametrize("arguments", [(0, N, (64, 64)), (M, N, 64), (M, N, (64, 0)), (M, N, "ab")])
def test_bad_sizes(arguments):
    with pytest.raises(gt.ArgumentError):
        coverage(*arguments)


@pytest.mark.parametrize(("m", "n", "tile"), [(M, N, (128, 160)), (1, 1, (16, 16)), (M, N, (8, 8))])
def test_the_blue_share_of_the_cus_is_the_utilisation(m, n, tile):
    picture, cover = views.tiles_over_cus(m, n, tile, CHIP), coverage(m, n, tile, CHIP)
    pixels = picture.axes[1].images[0].get_array()
    blue = sum(np.all(pixels == to_rgba(colour), -1).mean() for colour in (style.BLUE, style.SKY))
    assert blue == pytest.approx(cover.utilisation, abs=0.005)
    assert str(cover) in picture.alt
    assert picture.png()


def test_too_many_tiles_to_draw_are_refused():
    with pytest.raises(gt.ArgumentError, match="tiles to draw"):
        views.tiles_over_cus(10**9, 10**9, (32, 32))


def test_the_controls_redraw_the_picture(monkeypatch):
    shown, widgets = [], {}

    class Output:
        update = staticmethod(shown.append)

    def remembered(name, control, make=controls._widget):
        return widgets.setdefault(name, make(name, control))

    monkeypatch.setattr(controls, "display", lambda *_, **__: Output)
    monkeypatch.setattr(controls, "_widget", remembered)
    views.explore_tiles(M, N, (256, 256), CHIP)
    widgets["tile_m"].value = 192
    assert "204 tiles, 1 round on 256 CUs, 79.7%" in shown[-1].alt
    widgets["chip"].value = "sim:mi300x"
    assert "on 304 CUs" in shown[-1].alt


def test_the_smaller_tile_is_predicted_faster_on_the_worked_case():
    def result(rows):
        config = gt.GemmConfig((rows, 256, 64), lds_buffers=2, direct_to_lds=True)
        return gt.benchmark(config, M, N, K, CHIP)

    large, small = result(256), result(192)
    gain = small.tflops / large.tflops
    assert 1 < gain < 256 / 192
    assert f"192×256 ×1.33, ×{gain:.2f}" in views.utilisation_and_speed([large, small]).alt
    with pytest.raises(gt.ArgumentError, match="one problem"):
        views.utilisation_and_speed([large, gt.benchmark(small.kernel, 256, 256, 256)])
