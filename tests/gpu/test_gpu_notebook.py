"""A learner's session in a real Jupyter kernel, whose interrupt signals the workers too."""

import time

import pytest
from gpu_kernels import ENDLESS, SCALE, WILD_STORE


def test_the_notebook_outlives_a_fault_and_an_interrupt(device):
    jupyter = pytest.importorskip("jupyter_client.manager", reason="needs Jupyter")
    manager, client = jupyter.start_new_kernel(kernel_name="python3")

    def cell(code, interrupt=False):
        client.execute(code, stop_on_error=False)
        if interrupt:
            time.sleep(1)
            manager.interrupt_kernel()
        reply = client.get_shell_msg(timeout=120)["content"]
        return reply.get("ename", reply["status"])

    good = "out[:] = 0; scale.launch(1, 64, kept, out, 2.0, 64); assert (out == 2 * kept).all()"
    try:
        start = f"""
import numpy as np, gemm_tutorial as gt
sources = {[each.text for each in (SCALE, WILD_STORE, ENDLESS)]}
scale, wild, endless = (gt.compile(text, device={device.name!r}) for text in sources)
kept, out = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
"""
        assert cell(start) == "ok"
        assert cell("wild.launch(1, 1, out)") == "KernelFault"
        assert cell(good) == "ok"
        assert cell("endless.launch(1, 1, np.zeros(1, np.int32))", True) == "KeyboardInterrupt"
        assert cell(good) == "ok"
        diagnosis = """
try: wild.profile(1, 1, out)
except gt.KernelFault as fault: found = fault.kind, fault.line
assert found == ("out_of_bounds", 1)
"""
        assert cell(diagnosis) == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
