"""A throughput is checked first, labelled, and set beside figures of known origin."""

import pytest

import gemm_tutorial as gt
from gemm_tutorial.baselines import published


def test_a_result_is_a_checked_and_labelled_prediction():
    result = gt.benchmark("xor_swizzle", 1024, 2048, 512)
    assert result.verdict and result.predicted
    assert result.tflops == pytest.approx(2 * 1024 * 2048 * 512 / result.seconds / 1e12)
    assert result.bytes == 2 * (1024 * 512 + 512 * 2048 + 1024 * 2048)
    assert "predicted for MI300X" in repr(result)
    assert result.report.counts.lds_conflict_cycles == 0
    host, library, peak = result.baselines()
    assert (host.kind, library.kind, peak.kind) == ("host", "published", "peak")
    assert library.source.startswith("https://") and "×" in library.detail
    assert result.tflops < peak.tflops


def test_groups_count_their_own_work_and_two_ds():
    shapes = [(64, 32, 128), (0, 32, 128), (32, 32, 0)]
    result = gt.benchmark_grouped(shapes, kernel=gt.GemmConfig((32, 32, 32)), persistent=True)
    assert result.name == "persistent_grouped"
    assert result.flops == 2 * 64 * 32 * 128
    assert result.bytes == 2 * ((64 + 32) * 128 + 3 * 64 * 32 + 3 * 32 * 32)
    assert [each.kind for each in result.baselines()] == ["host", "peak"]


def test_a_figure_above_the_peak_is_an_error(edited):
    kernel = edited("lds_tiled", {"float sums": "if (K > 4000) return; float sums"})
    with pytest.raises(gt.Error, match="too soon to be true: MI300X cannot pass 1,307"):
        gt.benchmark(kernel, 4096, 4096, 4096)


def test_the_published_figure_is_that_of_the_nearest_shape():
    assert published("MI355X", (4000, 4000, 4000), "bf16").detail == "4096×4096×4096, bf16"
    assert published("MI355X", (8000, 8000, 8000), "bf16").detail == "8192×8192×8192, bf16"
    assert published("a chip that nobody has measured", (64, 64, 64), "fp16") is None


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: gt.benchmark("naive", 0, 1, 1), "M must be a whole number of at least 1"),
        (lambda: gt.benchmark("naive", 64, 64.0, 64), "N must be a whole number"),
        (lambda: gt.benchmark("xor_swizzle", 256, 128, 33), "K to be a multiple of 32"),
        (lambda: gt.benchmark_grouped([(0, 8, 8)]), "nothing to time"),
        (lambda: gt.benchmark_grouped((8, 8, 8)), "three whole numbers"),
        (lambda: gt.ladder("fastest"), "not on the ladder"),
    ],
)
def test_bad_sizes_name_their_cause(call, says):
    with pytest.raises(gt.ArgumentError, match=says):
        call()
