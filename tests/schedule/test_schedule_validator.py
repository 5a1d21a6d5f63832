"""Each rule, each race that hipBLASLt's schedules have had, and input that is no schedule."""

import json
import pickle
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from schedule_mutations import mutant, simulate, small_schedules

import gemm_tutorial as gt
from gemm_tutorial.tuning import schedule as sch
from gemm_tutorial.tuning.schedule import per_simd, shipped
from gemm_tutorial.tuning.schedule.loop import LAYOUTS

# 24 MFMAs, so that it compiles quickly. Its waits allow as much as is safe.
GOOD = sch.describe(
    tile=(96, 128, 64),
    read_a_second=[0, 1, 2],
    read_b_second=[3, 4, 5, 6],
    wait_lds=[(-1, 0), (8, 0)],
    barrier=[8, 15],
    advance_a=[3],
    advance_b=[4],
    swap_read_a=[7],
    swap_read_b=[7],
    load_a=[9, 11, 13],
    load_b=[16, 18, 20, 22],
    swap_write_a=[14],
    swap_write_b=[23],
    wait_loads=[(15, 3)],
    read_a_next=[15, 16, 17],
    read_b_next=[18, 19, 20, 21],
)

# The change, and the rule, stream and slot that the first complaint must name.
BROKEN = [
    ({"load_a": [9, 11]}, "wrong count", "load_a", 11),
    ({"advance_b": []}, "wrong count", "advance_b", None),
    ({"wait_lds": [(-1, 16), (8, 0)]}, "wrong count", "wait_lds", -1),
    ({"barrier": per_simd([8, 15], [8])}, "wrong count", "barrier", 8),
    ({"load_b": [16, 18, 20, 24]}, "slot order", "load_b", 24),
    ({"load_a": [9, 13, 11]}, "slot order", "load_a", 11),
    ({"advance_a": [10]}, "pointer advance", "advance_a", 10),
    ({"swap_read_b": [5]}, "buffer swap", "swap_read_b", 5),
    ({"swap_read_a": [16]}, "buffer swap", "swap_read_a", 16),
    ({"swap_write_b": [21]}, "buffer swap", "swap_write_b", 21),
    ({"read_a_next": [8, 16, 17]}, "register overwritten", "read_a_next", 8),
    ({"wait_lds": [(-1, 1), (8, 0)]}, None, None, None),  # the wait at 8 is in time for MFMA 9
    ({"wait_lds": [(-1, 2), (8, 0)]}, "read not complete", "read_b_next", 20),
    ({"wait_lds": [(-1, 0), (9, 0)]}, "LDS overwritten", "read_a_second", 2),
    ({"wait_loads": [(15, 4)]}, "LDS not ready", "load_b", 22),
    ({"wait_loads": [(16, 3)]}, "LDS not ready", "load_a", 13),
    ({"barrier": [8, 16]}, "LDS not ready", "load_a", 13),
]

# Section "Races from hipBLASLt" in docs/schedules.md: the change, our rule, the simulator's fault.
UPSTREAM = {
    "a read shares its wait's slot": (
        {"read_b_next": [18, 19, 20, 23], "wait_lds": [(11, 0), (23, 0)], "barrier": [11, 15]}
        | {"load_a": [11, 12, 13]},
        "read not complete",
        "missing_wait",
    ),
    "an LDS wait is missing": ({"wait_lds": [(8, 0)]}, "read not complete", "missing_wait"),
    "an LDS wait is too lax on odd SIMDs": (
        {"wait_lds": per_simd([(-1, 0), (8, 0)], [(-1, 2), (8, 0)])},
        "read not complete",
        "missing_wait",
    ),
    "a load moves past a barrier and the count stays": (
        {"load_a": [9, 11, 15], "swap_write_a": [15]},
        "LDS not ready",
        "missing_wait",
    ),
    "no barrier before the loads": ({"barrier": [15]}, "LDS overwritten", "race"),
    "the loads swap order and the advances do not": (
        {"load_b": [9, 10, 11, 13], "load_a": [16, 18, 20], "advance_b": [14]}
        | {"swap_write_a": [23], "wait_loads": [(15, 4)]},
        "pointer advance",
        None,  # no fault: the result is wrong
    ),
}


def test_the_schedule_that_these_tests_break_is_good():
    assert sch.violations(GOOD) == []
    assert simulate(GOOD)


@pytest.mark.parametrize(("change", "rule", "stream", "slot"), BROKEN, ids=str)
def test_a_complaint_names_the_rule_the_stream_and_the_slot(change, rule, stream, slot):
    schedule = GOOD.replace(**change)
    if rule is None:
        assert sch.violations(schedule) == []
        return
    with pytest.raises(sch.ScheduleError) as caught:
        sch.build(schedule)
    first = caught.value.violations[0]
    assert (first.rule, first.stream, first.slot) == (rule, stream, slot)
    assert f"[{rule}] {stream}{'' if slot is None else f' at slot {slot}'}" in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_every_rule_is_tested():
    assert {rule for _, rule, _, _ in BROKEN if rule} | {"wrong tile"} == set(sch.RULES)


def test_the_wrong_tile_or_layout_is_rejected_by_name():
    schedule = shipped.tn_192x256x64()
    with pytest.raises(sch.ScheduleError, match=r"wrong tile.*192x256x64 rcr.*256x192x64 rcr"):
        sch.build(schedule, tile=(256, 192, 64))
    with pytest.raises(sch.ScheduleError, match=r"wrong tile.*192x256x64 ccr"):
        sch.build(schedule, layout="ccr")
    with pytest.raises(sch.ScheduleError, match=r"6 instructions, and 256x192x64 rcr needs 8"):
        sch.build(schedule.replace(tile=(256, 192, 64)))


def test_one_simds_early_load_endangers_the_others():
    (found,) = sch.violations(GOOD.replace(load_a=per_simd([9, 11, 13], [7, 11, 13])))
    assert found.rule == "LDS overwritten"
    assert "load_a[0] at slot 7 on another SIMD" in found.reason


@pytest.mark.parametrize("race", UPSTREAM)
def test_an_upstream_race_is_rejected_and_also_fails_on_the_simulator(race):
    change, rule, fault = UPSTREAM[race]
    schedule = GOOD.replace(**change)
    assert {found.rule for found in sch.violations(schedule)} == {rule}
    verdict = simulate(schedule)
    assert not verdict
    assert (verdict.fault.kind if verdict.fault else None) == fault


def test_the_ready_made_schedules_are_safe_for_every_tile():
    sides = range(64, 257, 32)
    for m, n, (k, layout) in product(sides, sides, [(32, "rcr"), *product([64], LAYOUTS)]):
        assert sch.violations(sch.in_bursts((m, n, k), layout)) == []
        assert sch.violations(sch.spread_out((m, n, k), layout)) == []


def test_new_waits_repair_any_schedule_whose_only_fault_is_its_waits():
    bases, repaired = small_schedules(), 0
    for seed in range(100):
        schedule = mutant(bases[seed % len(bases)], seed)
        everywhere = [(slot, 0) for slot in range(-1, schedule.loop.mfmas)]
        if not sch.violations(schedule.replace(wait_lds=everywhere, wait_loads=everywhere)):
            assert sch.violations(sch.with_waits(schedule)) == []
            repaired += bool(sch.violations(schedule))
    assert repaired >= 10


def test_a_schedule_survives_json():
    schedule = shipped.tn_192x256x64()
    assert sch.describe(json.loads(json.dumps(schedule.to_data()))) == schedule


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: sch.describe([1]), "a dict of streams"),
        (lambda: sch.describe(load_a=[1]), "tile must be three whole numbers"),
        (lambda: sch.describe(tile=(200, 256, 64)), "steps of 32"),
        (lambda: sch.describe(tile=(64, 64, 32), layout="ccr"), "transposing"),
        (lambda: GOOD.replace(load_c=[1]), "no stream 'load_c'"),
        (lambda: GOOD.replace(load_a=[1.5]), "load_a must be a list"),
        (lambda: GOOD.replace(wait_lds=[3]), r"\(slot, count\) pairs"),
        (lambda: GOOD.replace(barrier=per_simd([1], [2], [3])), "two lists"),
        (lambda: GOOD.replace(barrier=range(10**9)), "up to 256"),
        (lambda: GOOD.replace(format=2), "format must be 1"),
        (lambda: sch.validate(GOOD.to_data()), r"from describe\(\), not dict"),
        (lambda: sch.validate(GOOD, tile=(96, 128)), "tile must be three"),
        (lambda: sch.with_waits(None), r"from describe\(\)"),
        (lambda: sch.with_bookkeeping(sch.describe(tile=(64, 64, 64))), "wrong count"),
        (lambda: sch.build(GOOD, dtype="fp8"), "fp16 or bf16"),
        (lambda: sch.build_unsafe(GOOD.replace(load_a=[])), "wrong count"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, says):
    with pytest.raises(gt.ArgumentError, match=says):
        call()


_NUMBERS = st.integers(-2, 25) | st.integers()
_ANYTHING = st.recursive(
    _NUMBERS | st.none() | st.booleans() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.fixed_dictionaries({"per_simd": inner}),
    max_leaves=8,
)
_SLOTS = st.lists(st.integers(-1, 23), min_size=1, max_size=4).map(sorted)
_WAITS = st.lists(st.tuples(st.integers(-1, 23), st.integers(0, 15)), max_size=4).map(sorted)
_STREAM = st.one_of(_SLOTS, _WAITS, st.builds(per_simd, _SLOTS, _SLOTS), _ANYTHING)
_KEYS = st.sampled_from([*sch.STREAMS, "tile", "layout", "format", "other"])


@settings(max_examples=300)
@given(st.dictionaries(_KEYS, _STREAM, max_size=2))
def test_any_data_gives_a_verdict_or_one_of_our_errors(changes):
    try:
        schedule = GOOD.replace(**changes)
        found = sch.violations(schedule)
        assert all(each.rule in sch.RULES and each.stream in sch.STREAMS for each in found)
        assert sch.describe(schedule.to_data()).to_data() == schedule.to_data()
        sch.violations(sch.with_bookkeeping(schedule))
        assert "iteration" in sch.generate(schedule)
        assert sch.spacing(schedule).load_head_start >= 0
    except gt.Error as error:
        assert str(error)
