"""Stalls, spacing, the picture and the search."""

import pytest

import gemm_tutorial as gt
from gemm_tutorial import views
from gemm_tutorial.tuning import schedule as sch
from gemm_tutorial.tuning.schedule import listing, shipped

BURSTS = sch.in_bursts((128, 128, 64))
SHAPE = (8192, 8192, 2048)


@pytest.fixture(scope="module")
def profile():
    return sch.profile(BURSTS, SHAPE)


def test_the_stalls_and_the_mfmas_add_up_to_the_loop(profile):
    idle = sum(stall.cycles for stall in profile.stalls)
    assert idle + 32 * 16 == pytest.approx(profile.loop_cycles, rel=0.02)
    assert profile.matrix_busy == pytest.approx(profile.timing.why.loop_matrix_busy, rel=0.02)


def test_stalls_are_found_where_the_bursts_are(profile):
    assert [stall.slot for stall in profile.stalls] == [15, 31]  # 31 is also slot -1
    assert "load" in profile.stalls[0].step.stream


def test_a_loop_that_is_not_the_schedules_is_noticed(profile):
    loop = [each.text for each in profile.timing.why.instructions if each.in_main_loop]
    with pytest.raises(gt.Error, match="where the schedule has"):
        listing.identify(sch.spread_out((128, 128, 64)), loop)


def test_a_k_with_no_main_loop_is_refused():
    with pytest.raises(gt.ArgumentError, match="too short"):
        sch.profile(BURSTS, (128, 128, 128))


def test_spacing_is_counted_in_slots():
    # Reads end at 13 and wait at 20. The odd SIMDs' last load is at 89, and waits at 70 + 96.
    assert sch.spacing(shipped.tn_192x256x64()) == sch.Spacing(2, 5, 7, 77)
    assert sch.spacing(BURSTS).load_gap == 0


def test_the_picture_has_a_box_for_each_instruction_and_a_bar_for_each_stall(profile):
    picture = views.slots(profile)
    assert [bar.get_height() for bar in picture.axes[1].patches] == [
        stall.cycles for stall in profile.stalls
    ]
    assert "slot 15" in picture.alt
    assert picture.png()

    schedule = shipped.tn_192x256x64()
    (axes,) = views.slots(schedule).axes
    drawn = sorted(box.vertices[0, 0] + 0.5 for box in axes.collections[0].get_paths())
    steps = {step for path in (0, 1) for step in schedule.steps(path) if step.stream != "mfma"}
    assert drawn == sorted(step.slot for step in steps)
    with pytest.raises(gt.ArgumentError, match="not str"):
        views.slots("scheduled_192x256x64")


def test_the_search_finds_a_faster_schedule_that_is_safe_and_right():
    # A larger tile: 128×128 waits for its loads in any order.
    found = sch.search(sch.in_bursts((192, 256, 64)), SHAPE, tries=2)
    assert len(found.tried) == 2
    assert found.best.loop_cycles < 0.95 * found.start.loop_cycles
    assert gt.check(sch.build(found.schedule), [(192, 256, 320)])
    assert "kept" in repr(found)


def test_the_search_refuses_an_unsafe_start():
    with pytest.raises(sch.ScheduleError):
        sch.search(BURSTS.replace(barrier=[]))
