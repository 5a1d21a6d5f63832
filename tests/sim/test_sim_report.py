"""The launch report's counts: banks, coalescing and occupancy."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gemm_tutorial as gt
from gemm_tutorial.sim.banks import lds_cycles, lines_touched
from gemm_tutorial.sim.chips import CHIPS, MI300X

LANE = np.arange(64)[None]
ALL = np.ones((1, 64), bool)


@pytest.mark.parametrize(
    ("rows", "degrees"), [(32, {64: 4, 80: 1, 96: 2}), (16, {64: 2, 80: 2, 96: 1})]
)
def test_padding_that_fails(rows, degrees):
    banking = MI300X.banking(16, write=False)
    for pitch, degree in degrees.items():
        addresses = LANE % rows * pitch + LANE // rows * 16
        assert lds_cycles(addresses, ALL, 16, banking)[0] == 8 * degree


@given(
    st.sampled_from(list(CHIPS.values())),
    st.sampled_from([1, 2, 4, 8, 16]),
    st.booleans(),
    st.integers(0, 2**32),
)
def test_counts_agree_with_their_definitions(chip, width, write, seed):
    random = np.random.default_rng(seed)
    pattern = random.integers(0, random.integers(1, 300), 64)
    addresses = width * (pattern + random.integers(0, 40, (4, 1)))  # the same pattern, moved about
    active = np.broadcast_to(random.random(64) < 0.8, (4, 64))
    banking = chip.banking(width, write)

    def units(wave, lanes, size):
        starts = [addresses[wave, lane] for lane in lanes if active[wave, lane]]
        return {(start + byte) // size for start in starts for byte in range(width)}

    def cycles(wave, lanes):
        return max(Counter(d % banking.banks for d in units(wave, lanes, 4)).values(), default=1)

    expected = [sum(cycles(wave, group) for group in banking.groups) for wave in range(4)]
    assert lds_cycles(addresses, active, width, banking).tolist() == expected
    for size in (1, 128):
        expected = [len(units(wave, range(64), size)) for wave in range(4)]
        assert lines_touched(addresses, active, width, size).tolist() == expected


STRIDED = """\
__global__ void strided(const float* in, float* out) {
    __shared__ float tile[64 * 32];
    const float value = in[threadIdx.x * 32];  // <b>one line each</b>
    tile[threadIdx.x * 32] = value;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}"""


def test_each_line_is_charged_with_its_own_events():
    report = gt.compile(STRIDED).launch(1, 64, np.ones(2048, "f4"), np.zeros(64, "f4"))
    lines = {line.line: line.counts for line in report.lines}
    assert lines[3].global_efficiency == 4 / 128 and lines[6].global_efficiency == 1
    assert (lines[4].lds_write_degree, lines[4].lds_conflict_cycles) == (32, 62)
    assert lines[6].lds_conflict_cycles == 0 and report.unwritten_lds_lines == (6,)
    (load,) = (a for i in report.instructions for a in i.accesses if a.buffer == "in")
    assert (load.offsets == 128 * LANE).all()
    assert re.search(r"\b4 +\d+ +62 +tile\[threadIdx.x \* 32\]", repr(report))
    assert re.search(r"= value;\n(.*\n)*? .* 62 +ds_write_b32", report.listing())
    assert "&lt;b&gt;one" in report._repr_html_() and "<b>" not in report._repr_html_()


@pytest.mark.parametrize("device", ["sim:mi300x", "sim:mi355x", "sim:mi250x"])
@pytest.mark.parametrize(
    ("vgprs", "agprs", "lds"),
    [(8, 0, 4), (64, 0, 4), (65, 0, 4), (97, 31, 4), (130, 128, 4), (8, 0, 20000), (8, 0, 60000)],
)
def test_occupancy_agrees_with_clang(device, vgprs, agprs, lds):
    used = f'"v{vgprs - 1}"' + (f', "a{agprs - 1}"' if agprs else "")
    kernel = gt.compile(
        f"""__global__ __attribute__((amdgpu_flat_work_group_size(256, 256))) void k(char* out) {{
            __shared__ char tile[{lds}];
            asm volatile("" :: "v"(tile) : {used}); }}""",
        device=device,
    )
    clangs = int(re.search(r"; Occupancy: (\d+)", kernel.binary.code.decode())[1])
    assert kernel.launch(1, 256, np.zeros(1, "i1")).occupancy.waves_per_simd == clangs
