"""A room of learners on one node, and notebooks that die at the worst moment."""

import subprocess
import sys
import time
from collections import Counter, defaultdict
from itertools import groupby

import psutil
import pytest
from gpu_kernels import SCALE, assert_works

from gemm_tutorial import devices
from gemm_tutorial.devices.gpu.compiler import compile_for

pytestmark = pytest.mark.integration

LEARNER = """
import numpy as np
from gpu_kernels import *
from gemm_tutorial import devices

device, values = devices.device("amd"), np.ones(64, np.float32)
binary, launch = device.compile(SCALE), scale_launch(values, values.copy())
print(device.name, flush=True)
input()
device.run(binary, launch)
device.time(binary, launch)
device.run(binary, launch)
"""
STUCK = """
import numpy as np
from gpu_kernels import *
from gemm_tutorial import devices

device = devices.device("amd")
device.run(device.compile(ENDLESS), launch_of(np.zeros(1, np.int32)))
"""


def start(code):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code], text=True, **pipes)


def test_twelve_learners_spread_out_and_never_disturb_a_timing(node, tmp_path):
    log = tmp_path / "kernels.log"
    node(cards=[["MI300X", "gfx942"]] * 4, simulate=False, log=str(log))
    compile_for("amd", SCALE, "gfx942")  # once, for everyone

    room = [start(LEARNER) for _ in range(12)]
    seats = Counter(learner.stdout.readline().strip() for learner in room)
    assert seats == {f"amd:{card}": 3 for card in range(4)}
    for learner in room:
        print(file=learner.stdin, flush=True)
    for learner in room:
        learner.communicate()
        assert learner.returncode == 0

    by_card = defaultdict(list)
    for card, worker, timed in map(str.split, log.read_text(encoding="utf-8").splitlines()):
        by_card[card].append((worker, timed))
    assert len(by_card) == 4
    for kernels in by_card.values():
        stretches = [worker for (worker, timed), _ in groupby(kernels) if timed == "1"]
        assert len(stretches) == len(set(stretches)) == 3  # each timing is in one piece


def test_a_killed_notebook_takes_its_kernel_lock_and_seat_with_it(node, tmp_path, monkeypatch):
    log = tmp_path / "kernels.log"
    node(cards=[["MI300X", "gfx942"]] * 2, log=str(log))
    with monkeypatch.context() as patch:
        patch.setenv("GEMM_TUTORIAL_GPU_TIMEOUT", "1000")
        notebook = start(STUCK)
    while not log.exists():
        assert notebook.poll() is None
        time.sleep(0.05)
    workers = psutil.Process(notebook.pid).children()
    notebook.kill()
    notebook.communicate()

    device = devices.device("amd")
    assert device.name == "amd:0"
    assert_works(device)
    _, left = psutil.wait_procs(workers, timeout=0)
    assert workers and all(each.status() == psutil.STATUS_ZOMBIE for each in left)
