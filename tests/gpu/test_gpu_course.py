"""The course's own kernels and public functions, on a GPU."""

import json

import numpy as np
import pytest

import gemm_tutorial as gt
from gemm_tutorial import catalog, hardware_report


def test_gemm_and_grouped_gemm_are_right(device):
    random = np.random.default_rng(0)

    def matrix(rows, columns):
        return random.integers(-2, 3, (rows, columns)).astype(np.float16)

    a, b = matrix(35, 19), matrix(19, 79)
    np.testing.assert_array_equal(gt.gemm(a, b, device=device), a @ b)

    shapes = [(33, 64, 40), (0, 8, 8), (130, 24, 72)]
    a_list = [matrix(m, k) for m, _, k in shapes]
    b_list = [matrix(n, k).T for _, n, k in shapes]
    d_lists = [[matrix(m, n), matrix(m, n)] for m, n, _ in shapes]
    es = gt.grouped_gemm(a_list, b_list, d_lists, device=device)
    for e, a, b, (d0, d1) in zip(es, a_list, b_list, d_lists, strict=True):
        np.testing.assert_array_equal(e, (a @ b) * d0 * d1)


@pytest.mark.gpu
@pytest.mark.parametrize("name", catalog.LADDER)
def test_each_kernel_of_the_ladder_passes_its_check_and_is_measured(hardware, name):
    result = gt.benchmark(name, 1024, 768, 512, device=hardware)
    assert result.verdict and not result.predicted
    assert 0 < result.tflops < hardware.peak_tflops("fp16")


@pytest.mark.integration
def test_the_report_has_measured_beside_predicted_and_keeps_failures(node, tmp_path, monkeypatch):
    node()
    monkeypatch.setattr(catalog, "NAMES", ("mfma_32x32x8",))
    monkeypatch.setattr(hardware_report, "benchmark_grouped", broken)
    hardware_report.write(tmp_path / "report.json", shapes=[(512, 128, 64), (100, 100, 100)])

    report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    assert report["complete"] and report["same_chip"] and len(report["vendor"]) == 2
    assert report["software"]["driver"] == "HIP 6.3"
    whole, ragged, grouped, _ = report["rows"]
    assert whole["measured"]["seconds"] == pytest.approx(8e-6, rel=1e-3)  # two workgroups
    assert whole["predicted"]["seconds"] > 0
    assert "whole tiles" in ragged["measured"]["skipped"]
    assert grouped["measured"] == {"failed": "it broke"}


def broken(*_, **__):
    raise gt.KernelFault("gpu_fault", "it broke")


@pytest.mark.full
def test_every_course_kernel_is_right_as_hiprtc_compiles_it(node, tmp_path):
    node()
    rows = hardware_report.write(tmp_path / "report.json", [(512, 256, 128)], [(64, 64, 64)] * 2)
    assert [row for row in rows if "seconds" not in row["measured"]] == []
    assert {row["kernel"] for row in rows} >= {*catalog.LADDER, "persistent_grouped"}


@pytest.mark.integration
def test_a_figure_above_the_peak_is_an_error(node):
    node(cards=[["MI210", "gfx90a"]])  # whose workgroups take 4 µs, however long K is
    with pytest.raises(gt.Error, match=r"cannot pass 19[12] TFLOP/s"):
        gt.benchmark("mfma_32x32x8", 256, 128, 16384, device="amd")
