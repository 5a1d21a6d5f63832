"""The validation kernels are right, and the model still agrees with what was published."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from gemm_tutorial.sim.run import run
from gemm_tutorial.sim.timing import predict
from gemm_tutorial.sim.timing.constants import ERROR

ACCURACY = Path(__file__).parents[2] / "benchmarks" / "accuracy"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ACCURACY)
    return importlib.import_module


def test_published_lds_intervals_are_reproduced_exactly(script):
    counters = script("counters")
    for padding, published in counters.INTERVALS.items():
        assert tuple(counters.read_interval(padding, waves) for waves in (1, 4)) == published
    assert counters.conflict_cycles_of_two_lanes(62, 63) == 1
    assert counters.conflict_cycles_of_two_lanes(0, 4) == 0


@pytest.mark.parametrize(
    "kernel", ["fp8 naive", "fp8 two buffers", "fp8 ping-pong", "Gluon CDNA3 ping-pong"]
)
def test_a_few_predictions_stay_near_the_published_figures(script, kernel):
    cases = script("cases")
    row = next(cases.published().query("kernel == @kernel and metric == 'TFLOP/s'").itertuples())
    tflops = 2e-12 * row.m * row.n * row.k / predict(*cases.prepare(row)).seconds
    assert tflops == pytest.approx(row.published, rel=0.2)


@pytest.mark.full
def test_every_validation_kernel_is_right_and_free_of_races(script):
    cases, random = script("cases"), np.random.default_rng(0)
    for row in cases.published().drop_duplicates(["kernel", "dtype"]).itertuples():
        case, chip = cases.CASES[row.kernel], cases.CHIPS[row.gpu]
        _, inputs, output = cases.TYPES[row.dtype]
        m, n, k = case.tile, 2 * case.tile, 768 // np.dtype(inputs).itemsize
        a, b = (random.integers(-2, 3, (rows, k)).astype(inputs) for rows in (m, n))
        c = np.full((m, n), np.nan, output)
        run(case.program(chip, row.dtype), case.launch(row.dtype, m, n, k, (a, b, c)), chip)
        assert (c == (a.astype(float) @ b.astype(float).T).astype(output)).all(), row.kernel


@pytest.mark.full
def test_the_band_on_plots_is_the_held_out_error(script):
    rows = script("validate").throughputs().query("half == 'held out'")
    assert rows.error.abs().groupby(rows.kernel).mean().mean() == pytest.approx(ERROR, abs=0.01)


@pytest.mark.full
def test_published_lds_counters_are_reproduced_to_their_last_digit(script):
    counters = script("counters")
    rows = counters.published().query("metric.str.startswith('LDS')")
    assert len(rows) == 12
    for row in rows.itertuples():
        assert counters.modelled(row) == pytest.approx(row.published, rel=7e-4, abs=1e-9)
