"""The amd device on machines that are not as they should be, through the real hip-python."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import standin
from gpu_kernels import SCALE, WILD_STORE, assert_works, launch_of, scale_launch
from standin.kernels import SECONDS_PER_WORKGROUP

from gemm_tutorial import devices
from gemm_tutorial.devices.base import Source
from gemm_tutorial.devices.diagnostics import WrongTarget
from gemm_tutorial.devices.gpu.session import Session
from gemm_tutorial.devices.gpu.worker import Worker
from gemm_tutorial.errors import DeviceError, Error, KernelFault

pytestmark = pytest.mark.integration

MI300X = ["AMD Instinct MI300X", "gfx942:sramecc+:xnack-"]
MI210 = ["", "gfx90a:sramecc+:xnack-"]
RADEON = ["AMD Radeon RX 7900 XTX", "gfx1100"]


def test_a_card_is_described_from_its_properties(node):
    node(cards=[RADEON, MI300X, MI210])
    chosen = devices.device("amd")
    assert (chosen.name, chosen.model, chosen.target) == ("amd:1", MI300X[0], "gfx942")
    assert (chosen.compute_units, chosen.lds_bytes, chosen.notes) == (304, 65536, ())
    assert chosen.peak_tflops("fp16") == pytest.approx(1307.4, abs=0.1)
    assert devices.device("amd:1") is chosen is pickle.loads(pickle.dumps(chosen))

    older = devices.device("amd:2")
    assert (older.model, older.chip.name, older.peak_tflops("fp8")) == ("gfx90a", "MI250X", None)
    assert_works(older)
    with pytest.raises(DeviceError, match=r"no amd:3, only amd:0 .*amd:2 .*sim:mi300x"):
        devices.device("amd:3")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"cards": [RADEON]}, "XTX is gfx1100, and the course's MFMA kernels need one of gfx90a, "),
        ({"cards": []}, "finds no AMD GPU"),
        ({"version": 60241134}, "HIP 6.2 is too old"),
    ],
)
def test_an_unusable_machine_says_why_and_gets_the_simulator(
    node, monkeypatch, capsys, settings, reason
):
    node(**settings)
    monkeypatch.delenv("GEMM_TUTORIAL_DEVICE")
    monkeypatch.setattr(devices, "GPUS", ("amd",))
    devices.which_device()
    said = capsys.readouterr().out
    assert said.startswith("Device: sim:mi300x") and reason in said
    with pytest.raises(DeviceError, match=reason):
        devices.device("amd")


def test_the_real_runtime_has_every_function_that_the_stand_in_has(real_rocm):
    # ...and the stand-in has every function that we call, or its tests would fail.
    code = "import ctypes, sys; hip = ctypes.CDLL(sys.argv[1]); [hip[f] for f in sys.argv[2:]]"
    library = real_rocm / "lib" / "libamdhip64.so"
    subprocess.run(
        [sys.executable, "-c", code, library, *standin.functions("amdhip64")], check=True
    )


@pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="this machine has an AMD GPU")
def test_the_real_runtime_without_a_gpu(machine, real_rocm, monkeypatch):
    machine(real_rocm)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(real_rocm / "lib"))  # for its own libstdc++
    assert "hipErrorNoDevice" in devices.probe("amd")


@pytest.mark.parametrize("library", ["hipblas", "hiprtc"])
def test_half_installed_rocm(node, standin_rocm, tmp_path, library):
    shutil.copytree(standin_rocm / "lib", tmp_path / "lib")
    (tmp_path / "lib" / f"lib{library}.so").unlink()
    node(tmp_path)
    found = devices.probe("amd")
    if library == "hiprtc":
        assert "cannot load" in found and "libhiprtc.so" in found
    else:
        assert "libhipblas.so is missing, so results stand beside the peak" in found.notes[0]
        assert found.time_vendor(64, 64, 64, "fp16", "rcr") is None
        assert_works(found)


def test_a_broken_blas_costs_only_its_own_bar(node, capsys):
    node(fail={"hipblasGemmEx_v2": 6})
    device = devices.device("amd")
    assert [device.time_vendor(64, 64, 64, "fp16", "rcr") for _ in range(2)] == [None, None]
    assert capsys.readouterr().out.count("hipBLAS failed with status 6") == 1


class Saboteur:
    """For a worker: make one function fail, and go through all that a session does."""

    def complaint(self, function, code, launch):
        from standin.node import node

        node.settings.update(simulate=False, fail={function: 999})
        node.memory.clear()
        try:
            session = Session("amd")
            (card,), _ = session.survey()
            session.run(card, code, launch, 60)
            session.time(card, code, launch, 60)
            session.free_bytes(card)
            for padding in range(40 if function == "hipModuleUnload" else 1):
                session.occupancy(card, (code[0] + bytes(padding), code[1]), 64, 0)
        except Error as error:
            return str(error)


def test_every_status_is_checked(stand_in):
    values, binary, worker = np.ones(2**15, np.float32), stand_in.compile(SCALE), Worker(Saboteur)
    job = (binary.code, binary.symbol), scale_launch(values, values.copy())
    assert worker.call("complaint", "nothing", *job) is None
    for function in standin.functions("amdhip64"):
        expected = f"{function.removesuffix('R0600')} returned hipErrorUnknown"
        assert expected in str(worker.call("complaint", function, *job))


def test_rocm_7_reports_a_fault_where_rocm_6_aborts(node):
    node(version=70051831)
    device = devices.device("amd")
    with pytest.raises(KernelFault, match="hipErrorIllegalAddress") as caught:
        device.run(device.compile(WILD_STORE), launch_of(np.zeros(4, np.float32)))
    assert caught.value.kind == "gpu_fault"
    assert_works(device)


def test_timing_is_the_median_of_device_events_after_warm_up(node):
    node(simulate=False)
    device, values = devices.device("amd"), np.ones(640, np.float32)
    timing = device.time(device.compile(SCALE), scale_launch(values, values.copy()))
    assert timing.seconds == pytest.approx(10 * SECONDS_PER_WORKGROUP, rel=1e-4)
    assert timing.spread < 1e-4
    vendor = device.time_vendor(512, 256, 1024, "bf16", "ccr")
    assert vendor.seconds == pytest.approx(2 * 512 * 256 * 1024 / 500e12, rel=1e-4)
    assert device.time_vendor(512, 256, 1024, "fp8", "rcr") is None


def test_an_instruction_of_a_newer_chip_names_that_chip(stand_in):
    source = Source("""
        using Halves = _Float16 __attribute__((ext_vector_type(8)));
        using Floats = float __attribute__((ext_vector_type(16)));
        __global__ void newer(Halves* a, Floats* c) {
            *c = __builtin_amdgcn_mfma_f32_32x32x16_f16(*a, *a, *c, 0, 0, 0);
        }""")
    with pytest.raises(WrongTarget, match=r'gfx950 .* not on gfx942.*"sim:mi355x"') as caught:
        stand_in.compile(source)
    assert caught.value.line == 5
