"""Pictures drawn from a kernel's addresses say what the simulator counted."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

import gemm_tutorial as gt
from gemm_tutorial import views
from gemm_tutorial.sim.banks import lds_cycles
from gemm_tutorial.sim.chips import CHIPS
from gemm_tutorial.views import controls, lds


@pytest.fixture
def shown(monkeypatch):
    """What `explore` displays: its controls by description, and each picture in turn."""

    class Page:
        def __init__(self):
            self.pictures, self.controls = [], {}
            self.update = self.pictures.append

        def display(self, subject, raw=False, display_id=False):
            if display_id:
                self.update(subject)
                return self

    def box(row, **options):
        page.controls = {widget.description: widget for widget in row}
        return real_box(row, **options)

    page, real_box = Page(), controls.ipywidgets.HBox
    monkeypatch.setattr(controls, "display", page.display)
    monkeypatch.setattr(controls.ipywidgets, "HBox", box)
    return page


@given(
    st.sampled_from(list(CHIPS.values())),
    st.sampled_from([2, 4, 8, 16]),
    st.booleans(),
    st.lists(st.integers(0, 100), min_size=64, max_size=64),
)
def test_the_bank_picture_has_a_row_for_each_cycle_counted(chip, width, write, places):
    offsets, banking = np.array(places) * width, chip.banking(width, write)
    boxes = lds.serve(offsets, width, banking)
    assert [len({box.row for box in boxes})] == lds_cycles(
        offsets[None], np.ones((1, 64), bool), width, banking
    )
    taken = [(box.row, box.first_bank + i) for box in boxes for i in range(box.banks)]
    assert len(taken) == len(set(taken))


def test_the_slider_foretells_what_a_padded_kernel_really_does(shown):
    views.explore_banks(gt.course_kernel("padding_k_first", padding="none"), row_bytes=64)
    assert shown.pictures[-1].alt.endswith("4-way.")
    for halves, cost in ((8, "8 cycles, no conflict."), (16, "16 cycles, 2-way.")):
        shown.controls["padding (bytes)"].value = 2 * halves
        assert shown.pictures[-1].alt.endswith(cost)
        assert views.banks(gt.course_kernel("padding_k_first", pad=halves)).alt.endswith(cost)
    shown.controls["padding (bytes)"].value = 8
    assert "misaligned" in shown.pictures[-1].alt


def test_the_switch_is_the_swizzle_kernels_own_layout():
    def reads(kernel):
        report = kernel.report()
        offsets = [
            a.offsets[0] for i in report.instructions for a in i.accesses if a.space == "lds"
        ]
        return np.array(offsets) % 1024  # the layout repeats, and the tiles may be in either order

    plain = reads(gt.course_kernel("mfma_16x16x16", padding="none", warp_tile_k=32))
    swizzled = lds.xor_layout(*np.divmod(plain, 64), 64)
    assert set(map(tuple, swizzled)) == set(map(tuple, reads(gt.course_kernel("xor_swizzle"))))


def test_a_button_holds_back_slow_work_and_shows_its_errors(shown):
    views.explore(lambda pad: gt.course_kernel("padding_k_first", pad=pad), "Go", pad=[8, 7])
    shown.controls["pad"].value = 7
    assert len(shown.pictures) == 1
    shown.controls["Go"].click()
    assert "pad is 7" in shown.pictures[-1].data


def test_elements_follow_an_edit_to_the_kernel():
    naive = gt.course_kernel("naive")
    turned = naive.with_source(
        naive.source.replace("threadIdx.x / BN", "threadIdx.x % BM").replace("x % BN", "x / BM")
    )
    for kernel, lines in ((naive, 4), (turned, 16)):
        picture = views.cache_lines(kernel.report(16, 16, 128), A=(16, 128))
        assert picture.alt.startswith(f"A: {lines} cache lines")
    assert views.threads(naive.report(3, 5, 8), C=(3, 5)).alt.startswith("C: 15 elements, 1 wave.")


def test_the_key_says_when_threads_share_an_element():
    assert "×n" in views.threads("naive", A=(16, 32)).alt
    assert "×n" not in views.threads("naive", C=(16, 16)).alt


def test_the_chunk_map_draws_each_chunk_where_its_layout_puts_it():
    def swizzled(row, chunk):
        return lds.xor_layout(row, 16 * chunk, 64) // 16

    picture = views.chunk_map({"plain": lambda row, chunk: 4 * row + chunk, "xor": swizzled})
    assert picture.alt.endswith("2 of 8 columns; xor: chunk 0 is in 8 of 8 columns.")
    row_3_chunk_0 = picture.axes[1].collections[0].get_paths()[3 * 4]
    assert tuple(row_3_chunk_0.vertices[0]) == (4 * (4 ^ 1), 0.5)  # its first bank, on line 1


def test_the_lane_slider_starts_where_it_is_told(shown):
    views.explore_lane_map((16, 16, 32), lane=20)
    assert "lane 20 holds 8 of A" in shown.pictures[-1].alt
    shown.controls["lane"].value = 63
    assert "lane 63 holds" in shown.pictures[-1].alt


def test_the_lane_map_picks_out_a_lanes_own_elements():
    def centres(picture):
        boxes = picture.axes[2].collections[0]
        picked = np.all(boxes.get_facecolors()[:, :3] == to_rgb(views.style.ORANGE), axis=1)
        return [
            tuple(p.vertices[:4].mean(0))
            for p, on in zip(boxes.get_paths(), picked, strict=True)
            if on
        ]

    # Lane 33 of 32x32x8 holds rows 4 to 7, 12 to 15, 20 to 23 and 28 to 31 of column 1.
    rows = [5.5, 13.5, 21.5, 29.5]
    assert centres(views.lane_map((32, 32, 8), 33)) == [(1, row) for row in rows]
    assert centres(views.lane_map((32, 32, 8), 33, swapped=True)) == [(row, 1) for row in rows]


def test_occupancy_sliders_start_from_the_kernel(shown):
    report = gt.course_kernel("padding_k_first").report()
    views.explore_occupancy(report)
    assert f"Workgroups per CU: {report.occupancy.workgroups_per_cu}." in shown.pictures[-1].alt
    shown.controls["LDS bytes"].value = 40 * 1024
    assert "CU: 1. Waves per SIMD: 1. Limited by LDS" in shown.pictures[-1].alt


def test_persistent_workgroups_stride_and_others_take_the_first_free_place():
    shapes = [(64, 64, 256), (0, 64, 64), (128, 64, 64)]  # tiles of 4, 1 and 1 steps
    draw = views.groups_over_workgroups
    assert "5 K steps long" in draw(shapes, (64, 64, 64), 2).alt
    assert "4 K steps long" in draw(shapes, (64, 64, 64), 2, persistent=False).alt
    assert "6 K steps long" in draw(shapes, (64, 64, 64), 2, owners=[1, 1, 1]).alt


@pytest.mark.parametrize(
    ("draw", "says"),
    [
        (lambda: views.banks("naive"), "makes no LDS read"),
        (lambda: views.banks("niave"), "Did you mean naive"),
        (lambda: views.banks(gt.course_kernel("naive").kernel), "kernel.profile"),
        (lambda: views.explore_banks("mfma_32x32x8", 60), "multiple of 16"),
        (lambda: views.threads("naive", D=(4, 4)), "It touched: A, B, C"),
        (lambda: views.threads("naive", C=(4, 4)), "outside"),
        (lambda: views.threads("naive", C=256), "rows and columns"),
        (lambda: views.lane_map((32, 32, 3)), "32x32x8"),
        (lambda: views.chunk_map({"mine": lambda row, chunk: row + chunk}), "overwrite"),
        (lambda: views.chunk_map({"mine": lambda row, chunk: row / 2}), "whole number"),
        (lambda: views.chunk_map({"mine": lambda row, chunk: 10**9}), "the limit is"),
        (lambda: views.chunk_map(max), "by name"),
        (
            lambda: views.groups_over_workgroups([(1, 1, 1)], (1, 1, 1), 2, owners=[2]),
            "from 0 to 1",
        ),
        (lambda: views.groups_over_workgroups([(10**6, 10**6, 1)], (1, 1, 1), 2), "the limit is"),
    ],
)
def test_bad_requests_are_explained(draw, says):
    with pytest.raises(gt.ArgumentError, match=says):
        draw()
