"""A trace skips the arithmetic on data, yet must take the same path to the same addresses."""

from collections import Counter

import numpy as np
import pytest

import gemm_tutorial as gt
from gemm_tutorial.devices.simulated import program_of
from gemm_tutorial.sim.machine import Observer
from gemm_tutorial.sim.profile import Profile
from gemm_tutorial.sim.run import trace
from gemm_tutorial.sim.slicing import steering_instructions

# Its path and its addresses pass through both arms of an `if`, through LDS and through scratch.
WINDING = """\
__global__ void winding(const int* order, const float* in, float* out) {
    __shared__ int shared_order[128];
    int local[48];
    for (int i = 0; i < 48; ++i) local[i] = order[i] * 5 % 128;
    shared_order[threadIdx.x] = order[threadIdx.x];
    __syncthreads();
    int at = shared_order[127 - threadIdx.x];
    float sum = 0;
    for (int trip = 0; trip < at % 7 + blockIdx.x; ++trip) {
        if (at & 1) at = local[at % 48]; else at = at / (trip + 3) + 17;
        sum = fmaf(sum, sum, in[at]);
    }
    out[blockIdx.x * 128 + threadIdx.x] = sum;
}"""


class Recorder(Observer):
    def __init__(self, watching):
        self.watching, self.runs, self.addresses = watching, Counter(), Counter()

    def block(self, block, ids):
        self.runs[block.start] += len(ids)
        return self.watching

    def memory(self, instruction, ids, addresses, active, width):
        if instruction.unit == "vmem":
            self.addresses.update((instruction.index, a) for a in addresses[active].tolist())


@pytest.mark.parametrize("device", ["sim:mi300x", "sim:mi250x"])
@pytest.mark.parametrize("watching", [True, False])
def test_a_trace_follows_the_full_run(monkeypatch, device, watching):
    kernel = gt.compile(WINDING, device=device)
    order = np.random.default_rng(0).permutation(128).astype("i4")
    launch = kernel.prepare(3, 128, order, np.ones(128, "f4"), np.zeros(384, "f4"))
    program, traced, full = program_of(kernel.binary), Recorder(watching), Recorder(True)
    trace(program, launch, range(3), traced)
    monkeypatch.setattr(Profile, "block", lambda _, *args: full.block(*args))
    monkeypatch.setattr(Profile, "memory", lambda _, *args: full.memory(*args))
    kernel.run(launch)
    assert traced.runs == full.runs
    assert traced.addresses == (full.addresses if watching else {})
    skipped = {i.opcode for i in program.instructions} - {
        i.opcode for i in program.instructions if i.index in steering_instructions(program, True)
    }
    assert "global_store_dword" in skipped


@pytest.mark.parametrize("device", ["sim:mi300x", "sim:mi250x"])
def test_spilled_addresses_are_followed_without_following_every_spill(monkeypatch, device):
    tiled = gt.course_kernel("lds_tiled", device)
    tight = tiled.with_source(tiled.source.replace("bounds__(Threads", "bounds__(Threads, 8"))
    assert tight.kernel.binary.resources.spills
    launch = tight.prepare([tight.problem((70, 64, 40)).sample(np.random.default_rng(0))])
    program, traced, full = program_of(tight.kernel.binary), Recorder(True), Recorder(True)
    trace(program, launch, range(2), traced)
    monkeypatch.setattr(Profile, "memory", lambda _, *args: full.memory(*args))
    tight.kernel.run(launch)
    assert traced.addresses == full.addresses
    steering = steering_instructions(program, True)
    spills = [i for i in program.instructions if i.opcode.startswith(("scratch_st", "buffer_st"))]
    assert 0 < sum(i.index in steering for i in spills) < len(spills)


def test_a_persistent_kernels_walk_does_not_drag_its_data_into_the_trace():
    program = program_of(gt.grouped_kernel(d_count=2).kernel.binary)
    steering = steering_instructions(program, addresses=False)
    opcodes = {i.opcode for i in program.instructions if i.index in steering}
    assert "ds_bpermute_b32" in opcodes
    assert not [opcode for opcode in opcodes if opcode.startswith(("ds_read", "ds_write"))]
