"""Remove each barrier and each explicit wait in turn: it is caught, or we say why not."""

import pytest
from mutants import HEADERS, SUBJECTS, sites

from gemm_tutorial.paths import KERNELS

# By subject, the functions whose barriers and waits it is there to test.
FUNCTIONS = {
    "mem": ("mem", "start"),
    "mem, two buffers": ("mem",),
    "mem, interwave": ("mem", "interwave"),
    "compv3": ("fill", "compv3", "start", "lds_barrier"),
    "compv3, direct": ("fill", "compv3", "pipeline"),
    "compv3, direct, two buffers": ("fill", "compv3", "pipeline"),
    "compv4": ("fill", "compv4", "start"),
    "compv4, direct": ("fill", "compv4", "pipeline"),
    "unaligned": ("unpipelined",),
    "persistent": ("pipelined",),
    "grouped, split-K": ("finish",),
    "persistent grouped": ("persistent_grouped",),
}


def why_harmless(subject, where):
    call = where.split()[1]
    if call == "wave_barrier":
        return "it is no instruction on AMD, where a wave's LDS accesses keep their order"
    if call == "wait" and "direct" not in subject:
        return "it is no instruction without direct-to-LDS"
    if (subject, where) == ("compv3, direct", "pipeline wait 1"):
        return "with one buffer, the loop has already waited for every copy"
    if (subject, where) == ("mem", "start lds_barrier 1"):
        return "mem's last step has already ended with a barrier"
    if where == "mem lds_barrier 2" and subject != "mem":
        return "it is compiled only for one buffer and the intrawave scheduler"
    return None


MUTANTS = [
    (name, where)
    for name, subject in SUBJECTS.items()
    for where in subject.sites()
    if name not in FUNCTIONS or where.split()[0] in FUNCTIONS[name]
]
QUICK = [
    ("lds_tiled", "lds_tiled __syncthreads 1"),
    ("xor_swizzle", "xor_swizzle __syncthreads 2"),
    ("mem, interwave", "interwave lds_barrier 1"),
    ("compv3", "compv3 lds_barrier 1"),
    ("compv3", "lds_barrier wait_counts 1"),
    ("compv4, direct", "compv4 wait 1"),
    ("grouped, split-K", "finish __threadfence 1"),
]


@pytest.mark.parametrize(
    ("subject", "where"),
    [pytest.param(*each, marks=() if each in QUICK else pytest.mark.full) for each in MUTANTS],
)
def test_each_mutant_is_caught_or_harmless(subject, where, tmp_path):
    outcome = SUBJECTS[subject].outcome(where, tmp_path)
    assert outcome in (("clean",) if why_harmless(subject, where) else ("race", "missing_wait"))


def test_no_barrier_or_wait_is_left_out():
    files = [path.name for path in KERNELS.glob("[01]*.hip")]
    everything = {
        site for path in files + [f"include/{h}" for h in HEADERS] for site in sites(path)
    }
    assert {SUBJECTS[name].sites()[where] for name, where in MUTANTS} == everything
    assert set(QUICK) <= set(MUTANTS)
