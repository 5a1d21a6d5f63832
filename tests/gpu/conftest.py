import json
import os
import queue
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
import standin

from gemm_tutorial import devices
from gemm_tutorial.devices import gpu
from gemm_tutorial.devices.gpu import compiler
from gemm_tutorial.errors import DeviceError

# The course uses GPUs only on Linux, and elsewhere these files cannot even be imported.
collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


@pytest.fixture(scope="session")
def hardware():
    """Whichever GPU is present. Asking for these tests without one is a failure, not a skip."""
    reasons = []
    for vendor in ("amd", "nvidia"):
        try:
            return gpu.open_gpu(vendor)
        except DeviceError as error:
            reasons.append(str(error))
    pytest.fail(f"There is no GPU to test. {' '.join(reasons)}", pytrace=False)


@pytest.fixture(scope="session")
def real_rocm():
    if not (folder := os.environ.get("GEMM_TUTORIAL_TEST_ROCM")):
        pytest.skip("needs hiprtc: `make test-integration` sets GEMM_TUTORIAL_TEST_ROCM")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def standin_rocm(real_rocm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rocm")
    standin.build(folder, real_rocm)
    return folder


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Call it to move to a machine with this ROCM_PATH, on which no device is open yet."""

    def forget():
        for opened in gpu._opened.values():
            opened.worker.stop()
        gpu._opened.clear()
        devices.probe.cache_clear()
        compiler._identity.cache_clear()

    def move(rocm):
        forget()
        monkeypatch.setenv("ROCM_PATH", str(rocm))
        monkeypatch.setattr(
            compiler, "_idle", compilers.setdefault(rocm, defaultdict(queue.LifoQueue))
        )

    monkeypatch.setenv("GEMM_TUTORIAL_LOCK_DIR", str(tmp_path))
    yield move
    forget()


compilers = {}  # by ROCM_PATH, so that tests need not each start their own


@pytest.fixture
def node(machine, monkeypatch, real_rocm, standin_rocm):
    """Call it to move to a machine with the stand-in runtime. See standin.node.DEFAULTS."""

    def move(rocm=standin_rocm, **settings):
        machine(rocm)
        monkeypatch.setenv("STANDIN_SETTINGS", json.dumps(settings))

    monkeypatch.setenv("GEMM_TUTORIAL_TEST_ROCM", str(real_rocm))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.setenv("STANDIN_ASSEMBLY", str(standin_rocm))
    monkeypatch.setenv("GEMM_TUTORIAL_CACHE", str(standin_rocm / "cache"))
    return move


@pytest.fixture
def stand_in(node):
    node()
    return _stand_in()


@cache
def _stand_in():
    """One for all tests, since each new worker has to load the simulator."""
    from gemm_tutorial.devices.gpu.device import Gpu

    return Gpu("amd")


@pytest.fixture(
    params=[
        pytest.param("hardware", marks=pytest.mark.gpu),
        pytest.param("stand_in", marks=pytest.mark.integration),
    ]
)
def device(request):
    return request.getfixturevalue(request.param)
