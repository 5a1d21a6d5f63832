"""The shipped schedules: their files, their machine code, their results and their cycles."""

import re
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from schedule_mutations import simulate

import gemm_tutorial as gt
from gemm_tutorial import catalog
from gemm_tutorial.paths import KERNELS
from gemm_tutorial.tuning import schedule as sch
from gemm_tutorial.tuning.schedule import shipped

MANY_ROUNDS = (6144, 8192, 8192)
SHIPPED = [(name, make()) for name, functions in shipped.SHIPPED.items() for make in functions]
every_shipped = pytest.mark.parametrize(
    ("name", "schedule"), SHIPPED, ids=[str(schedule.loop) for _, schedule in SHIPPED]
)


def kernel_of(name, schedule, **parameters):
    loop = schedule.loop
    return gt.course_kernel(name, loop.simulator, layout=loop.layout, **parameters)


def instructions(kernel):
    lines = kernel.kernel.binary.code.decode().splitlines()
    return [text for line in lines if (text := line.partition(";")[0].strip())]


def main_loops(kernel):
    """The body of each backward branch that has MFMAs in it and no other label."""
    text = "\n".join(instructions(kernel))
    bodies = re.findall(r"^(\.LBB\w+):\n((?:(?!\.LBB).*\n)*?)s_cbranch\w+ \1$", text, re.MULTILINE)
    return [body.splitlines() for _, body in bodies if "v_mfma" in body]


def compiled_slots(body):
    """Each kind of instruction's slots, found by counting MFMAs. It uses none of our own reader."""
    found, slot = defaultdict(list), -1
    for text in body:
        slot += text.startswith("v_mfma")
        if wait := re.fullmatch(r"s_waitcnt (\w+)\((\d+)\)", text):
            found[wait[1]].append((slot, int(wait[2])))
        elif load := re.match(r"buffer_load\w+ v\d+, (s\[.*?\]).* lds", text):
            found[load[1]].append(slot)  # A and B each have a descriptor of their own
        elif kind := re.match("ds_read|s_barrier|s_add_u32|s_xor_b32|v_xor_b32", text):
            found[kind[0]].append(slot)
        else:
            assert text.startswith(("v_mfma", "s_", ".L", ".loc")), text
    found["loads"] = sorted(found.pop(key) for key in list(found) if key.startswith("s["))
    return {**found, "v_xor_b32": sorted(set(found["v_xor_b32"])), "mfmas": slot + 1}


def asked_slots(schedule, path):
    def of(prefix):
        return sorted(
            entry for stream in path if stream.startswith(prefix) for entry in path[stream]
        )

    return {
        "lgkmcnt": of("wait_lds"),
        "vmcnt": of("wait_loads"),
        "loads": sorted([of("load_a"), of("load_b")]),
        "ds_read": of("read"),
        "s_barrier": of("barrier"),
        "s_add_u32": of("advance"),
        "s_xor_b32": of("swap_write"),
        "v_xor_b32": sorted(set(of("swap_read"))),
        "mfmas": schedule.loop.mfmas,
    }


@pytest.mark.parametrize("name", shipped.SHIPPED)
def test_the_generated_file_is_current_and_in_the_catalog(name):
    schedules = [function() for function in shipped.SHIPPED[name]]
    saved = (KERNELS / "scheduled" / f"{name}.hip").read_text(encoding="utf-8")
    assert saved == sch.generate(schedules), "run `python -m gemm_tutorial.tuning.schedule`"
    entry = catalog.ENTRIES[name]
    assert entry.layouts == tuple(schedule.loop.layout for schedule in schedules)
    assert {(s.loop.tile, s.loop.targets) for s in schedules} == {(entry.tile, entry.targets)}


@every_shipped
def test_the_assembly_has_every_instruction_in_the_slot_asked_for(name, schedule):
    compiled = [compiled_slots(body) for body in main_loops(kernel_of(name, schedule))]
    assert len(compiled) == len(schedule.paths)
    for path in schedule.paths:
        assert asked_slots(schedule, path) in compiled


@every_shipped
def test_the_compiler_never_moves_a_sum_between_the_mfmas(name, schedule):
    """It cannot see that our assembly holds MFMAs, so it would not pause before moving a sum."""
    kernel = kernel_of(name, schedule)
    text = "\n".join(instructions(kernel))
    runs = re.findall(r"^v_mfma.*?^s_nop 15$", text, re.MULTILINE | re.DOTALL)
    assert len(runs) == len(schedule.paths)
    for run in runs:
        assert not re.findall(r"^(?!v_mfma).* a[\d\[].*", run, re.MULTILINE)
    assert "scratch_" not in text


@every_shipped
def test_it_is_safe_and_right_from_one_k_tile_up(name, schedule):
    assert sch.violations(schedule) == []
    m, n, k = schedule.loop.tile
    shapes = [(m, n, tiles * k) for tiles in (1, 2, 3, 4)]
    shapes += [(1, 1, 1), (35, 79, 19), (m + 9, n + 3, 5 * k + 3)]
    verdict = gt.check(kernel_of(name, schedule), shapes, seed=0)
    assert verdict, verdict
    # Only the epilogue may have bank conflicts, so they do not grow with K.
    assert len({report.counts.lds_read_conflict_cycles for report in verdict.reports[:4]}) == 1


@pytest.mark.parametrize(("order", "layout"), [("C", "rcr"), ("F", "ccr")])
def test_gemm_picks_tn_or_nn_from_the_arrays(order, layout, monkeypatch):
    launched, run = [], gt.GemmKernel.run
    monkeypatch.setattr(gt.GemmKernel, "run", lambda k, g: launched.append(k) or run(k, g))
    rng = np.random.default_rng(0)
    a = np.asarray(rng.integers(-2, 3, (200, 192)), np.float16, order=order)
    b = np.asarray(rng.integers(-2, 3, (192, 72)), np.float16, order="F")
    c = gt.gemm(a, b, kernel="scheduled_192x256x64", device="sim:mi355x")
    np.testing.assert_array_equal(c, a.astype(int) @ b.astype(int))
    assert launched[-1].layout == layout


def test_bf16_with_neither_operand_along_k():
    verdict = gt.check(sch.build(sch.spread_out((64, 96, 64), "crr"), dtype="bf16"))
    assert verdict, verdict


def test_a_matrix_beyond_32_bit_offsets_stops_the_kernel():
    kernel = sch.build(sch.spread_out((64, 96, 64), "crr"), dtype="bf16")
    with pytest.raises(gt.Error, match="abort"):
        kernel.kernel.launch(1, 256, None, None, None, 2**16, 96, 2**15)


def test_a_named_device_that_lacks_the_instructions_is_refused():
    with pytest.raises(gt.ArgumentError, match=r"needs gfx950.*sim:mi355x"):
        sch.build(shipped.tn_192x256x64(), device="sim:mi300x")


def test_the_shipped_loop_fills_the_matrix_core_and_beats_the_compilers_order():
    ours = gt.course_kernel("scheduled_192x256x64", "sim:mi355x")
    config = gt.GemmConfig((192, 256, 64), (2, 4), lds_buffers=2, direct_to_lds=True)
    plain = gt.compile(KERNELS / "scheduled" / "compiler_order.hip", device="sim:mi355x")
    rivals = gt.course_kernel(config, "sim:mi355x"), plain.as_gemm(ours.tile, 256)
    assert ours.time(*MANY_ROUNDS).why.loop_matrix_busy >= 0.9
    for shape, rival in product((MANY_ROUNDS, sch.WORKED_CASE), rivals):
        assert ours.time(*shape).why.loop_cycles < 0.94 * rival.time(*shape).why.loop_cycles


def test_192_by_256_beats_256_by_256_on_the_worked_case():
    ours = gt.course_kernel("scheduled_192x256x64", "sim:mi355x")
    square = sch.build(sch.spread_out((256, 256, 64)))
    assert ours.time(*sch.WORKED_CASE).seconds < square.time(*sch.WORKED_CASE).seconds


@pytest.mark.full
@every_shipped
def test_it_is_right_in_bf16(name, schedule):
    verdict = gt.check(kernel_of(name, schedule, dtype="bf16"))
    assert verdict, verdict


@pytest.mark.full
@pytest.mark.parametrize("side", range(64, 257, 32))
@pytest.mark.parametrize(("k", "layout"), [(32, "rcr"), (64, "rcr"), (64, "crr")])
def test_every_side_of_a_tile_is_right(side, k, layout):
    verdict = simulate(sch.spread_out((side, 320 - side, k), layout))
    assert verdict, verdict
