"""Sweeps of real, tiny instances: ranking, failures, resuming, executors and the tables."""

import csv
import json
import random
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import repeat

import pytest
from typer.testing import CliRunner

import gemm_tutorial as gt
from gemm_tutorial import cli, devices, gemm_kernel, views
from gemm_tutorial.devices.simulated import SimulatedDevice
from gemm_tutorial.sim.timing.result import Timing
from gemm_tutorial.tuning import EXAMPLES, ck_name, pruning, sweeping
from gemm_tutorial.tuning.trial import Trial

SHAPE = 256, 512, 128
TINY = gt.GemmConfig((32, 32, 32), pad_m=False, pad_n=False, pad_k=False)
GOOD = [TINY, replace(TINY, pipeline="mem"), replace(TINY, tile=(64, 32, 32))]
MISFIT = replace(TINY, tile=(96, 32, 32))  # 96 does not divide M


class AtOnce(Executor):
    """Runs each task as it is submitted. `instead` gives some instances an exception."""

    def __init__(self, instead=()):
        self.instead, self.asked = dict(instead), []

    def submit(self, task, config, *arguments):
        self.asked.append(config)
        future = Future()
        if config in self.instead:
            future.set_exception(self.instead[config])
        else:
            future.set_result(task(config, *arguments))
        return future


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "trials.sqlite"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """By the default pool of processes."""
    journal = tmp_path_factory.mktemp("sweep") / "trials.sqlite"
    return gt.sweep([*GOOD, MISFIT, TINY], *SHAPE, journal=journal)


def test_it_ranks_what_benchmark_would_give(found):
    seconds = {config: gt.benchmark(config, *SHAPE).seconds for config in GOOD}
    assert {trial.config: trial.seconds for trial in found.ranked} == seconds
    assert [trial.seconds for trial in found.ranked] == sorted(seconds.values())
    assert found.best == min(seconds, key=seconds.get)
    report = gt.course_kernel(found.best).report()
    facts = report.resources.registers, report.lds_bytes, report.occupancy.workgroups_per_cu
    assert (found[0].registers, found[0].lds_bytes, found[0].workgroups_per_cu) == facts


def test_a_failure_is_listed_with_its_reason(found):
    assert [trial.config for trial in found.failures] == [MISFIT]
    assert "3 ranked, 1 failed" in repr(found)
    assert f"failed  {ck_name(MISFIT)}" in repr(found)
    assert "M to be a multiple of 96" in repr(found)


def test_a_wrong_instance_gets_no_throughput(monkeypatch, journal):
    monkeypatch.setattr(gemm_kernel.GemmKernel, "run", lambda *_: None)  # it writes nothing
    wrong = gt.sweep([TINY], *SHAPE, journal=journal)
    assert not wrong.ranked
    assert wrong.to_dataframe().empty
    for use in (lambda: wrong.best, lambda: gt.plot(wrong)):
        with pytest.raises(gt.Error, match=r"No instance passed.*FAILED"):
            use()


def test_the_csv_has_composable_kernels_columns_and_names(found, tmp_path):
    found.to_csv(tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()
    assert lines[0] == (
        "rocm_version,device_name,split_k,m,n,k,stride_a,stride_b,stride_c,dtype_a,dtype_b,"
        "dtype_acc,dtype_c,layout_a,layout_b,layout_c,structured_sparsity,name,latency(ms),"
        "tflops(TFlops),bandwidth(GB/s),metric,timing"
    )
    rows = {row["name"]: row for row in csv.DictReader(lines)}
    assert list(rows) == [ck_name(trial.config) for trial in found.ranked]
    name = "gemm_fp16_rcr_mem_cshuffle_intrawave_False_False_False_False_32x32x32_2x2x1_16x16x32"
    row, (m, n, k) = rows[name], SHAPE
    seconds = float(row["latency(ms)"]) / 1e3
    assert float(row["tflops(TFlops)"]) == pytest.approx(2 * m * n * k / seconds / 1e12)
    moved = 2 * (m * k + n * k + m * n)
    assert float(row["bandwidth(GB/s)"]) == pytest.approx(moved / seconds / 1e9)
    assert [row[f"stride_{matrix}"] for matrix in "abc"] == [str(k), str(k), str(n)]
    assert (row["layout_b"], row["timing"]) == ("ColumnMajor", "predicted")
    assert list(found.to_dataframe()["name"]) == list(rows)
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]
    with pytest.raises(gt.Error, match="Cannot write"):
        found.to_csv(tmp_path / "no such folder" / "out.csv")


def test_a_devices_name_stays_one_cell_of_the_csv(found, tmp_path):
    name = 'Instinct™ "MI300X", partition 1\nof 8'
    replace(found, device=name).to_csv(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert [row["device_name"] for row in csv.DictReader(file)] == [name] * 3


def test_instances_that_differ_have_different_names():
    changes = {"lds_layout": "plain", "split_k": 2, "tile_order": "plain", "lds_buffers": 2}
    changes |= {"pad_n": True, "direct_to_lds": True}
    configs = [TINY, *(replace(TINY, **{trait: value}) for trait, value in changes.items())]
    assert len(set(map(ck_name, configs))) == len(configs)


def test_its_plot_has_a_dot_for_each_instance_in_each_panel(found):
    picture = gt.plot(found)
    rates = sorted(map(found.tflops, found.ranked))
    for axes, trait in zip(picture.axes, ("tile", "occupancy", "pipeline"), strict=True):
        assert trait in axes.get_title("left")
        assert sorted(x for dots in axes.collections for x, _ in dots.get_offsets()) == rates
    assert "predicted" in picture.alt
    assert picture.png()
    assert "measured" in views.sweep(replace(found, predicted=False), by="waves").alt
    with pytest.raises(gt.Error, match="Choose from tile, occupancy"):
        gt.plot(found, by="colour")


KILLED_AFTER_TWO = """
import os, signal, sys
import gemm_tutorial as gt
from gemm_tutorial.config import GemmConfig
from gemm_tutorial.tuning.journal import Journal

record, recorded = Journal.record, []

def record_then_die(self, trial):
    record(self, trial)
    recorded.append(trial)
    if len(recorded) == 2:
        os.kill(os.getpid(), signal.{signal})

Journal.record = record_then_die
gt.sweep({configs}, *{shape}, journal=sys.argv[1])
"""


def test_a_killed_sweep_resumes_with_nothing_lost(found, journal):
    kill = getattr(signal, "SIGKILL", signal.SIGTERM)  # on Windows, neither can be caught
    script = KILLED_AFTER_TWO.format(signal=kill.name, configs=GOOD, shape=SHAPE)
    assert abs(subprocess.run([sys.executable, "-c", script, journal]).returncode) == kill
    executor = AtOnce()
    again = gt.sweep(GOOD, *SHAPE, executor=executor, journal=journal)
    assert (again.resumed, executor.asked, again.ranked) == (2, GOOD[2:], found.ranked)


@pytest.mark.parametrize(
    ("stop", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (BrokenExecutor("out of memory"), gt.Error),
        (gt.DeviceError("the card is gone"), gt.DeviceError),
    ],
)
def test_an_interrupted_sweep_keeps_the_trials_that_it_had_not_yet_collected(stop, raised, journal):
    with pytest.raises(raised):
        gt.sweep(GOOD, *SHAPE, executor=AtOnce({TINY: stop}), journal=journal)
    executor = AtOnce()
    assert len(gt.sweep(GOOD, *SHAPE, executor=executor, journal=journal)) == 3
    assert executor.asked == [TINY]


def test_failures_are_tried_again(journal):
    first = gt.sweep(GOOD[:2], *SHAPE, executor=AtOnce({TINY: OSError("lost")}), journal=journal)
    assert [trial.failure for trial in first.failures] == ["OSError: lost"]
    again = gt.sweep(GOOD[:2], *SHAPE, journal=journal)
    assert (again.resumed, len(again), again.failures) == (1, 2, ())


def test_a_journal_does_not_answer_for_another_problem_or_device(journal):
    def resumed(*arguments):
        return gt.sweep([TINY], *arguments, journal=journal).resumed

    assert [resumed(*SHAPE), resumed(64, 64, 64), resumed(*SHAPE, "sim:mi355x")] == [0, 0, 0]
    assert resumed(*SHAPE) == 1


def test_a_file_that_is_not_a_journal_is_left_as_it_was(tmp_path):
    (tmp_path / "notes.txt").write_text("my notes " * 50, encoding="utf-8")
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE mine (x)")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for path in (*before, tmp_path, tmp_path / "notes.txt" / "below"):
        with pytest.raises(gt.ArgumentError, match="journal"):
            gt.sweep([TINY], *SHAPE, journal=path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("config.json", *SHAPE), "gt.load_configs"),
        (([], *SHAPE), "no instances"),
        ((["naive"], *SHAPE), "not 'naive'"),
        ((repeat(TINY), *SHAPE), "at most 20,000"),
        (([TINY], 0, 64, 64), "M must be"),
        (([TINY], *SHAPE, None, object()), "get_executor"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(gt.ArgumentError, match=message):
        gt.sweep(*arguments)


def test_a_gpu_compiles_in_the_workers_and_times_in_one_thread(monkeypatch, tmp_path):
    compiling, timing = set(), []

    class Card(SimulatedDevice):
        predicted = False

        def compile(self, source):
            compiling.add(threading.current_thread())
            return super().compile(source)

        def time(self, binary, launch):
            timing.append(threading.current_thread())
            return Timing(len(timing), False, self.model)

    card, probe = Card("mi300x"), devices.probe
    card.name = "amd"
    monkeypatch.setattr(devices, "probe", lambda name: card if name == "amd" else probe(name))
    with ThreadPoolExecutor(2) as pool:
        first, again = (gt.sweep(GOOD[:2], *SHAPE, "amd", pool) for _ in range(2))
    assert timing == [threading.current_thread()] * 4  # a finished sweep is measured afresh
    assert compiling - {threading.current_thread()}
    assert (first.timing, [trial.seconds for trial in again.ranked]) == ("measured", [3, 4])


@pytest.mark.integration
def test_a_dask_cluster_serves_a_sweep(found, journal):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        served = gt.sweep([*GOOD, MISFIT], *SHAPE, executor=client.get_executor(), journal=journal)
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert (served.ranked, served.failures) == (found.ranked, found.failures)
    assert sum(tasks.values()) == 4


def test_quick_mode_follows_the_timings_past_its_own_estimate(monkeypatch, journal):
    """Here the estimate knows the tiles, but not that one wave layout and pipeline do better."""
    configs, shape = gt.load_configs(EXAMPLES / "wide.json"), (4096, 4096, 4096)

    def made_up(config, shape, device):
        usual = replace(config, pipeline="compv3", scheduler="intrawave")
        gain = (1 + (config.waves == (1, 4))) * (1 + (config.scheduler == "interwave"))
        return Trial(config, pruning.estimate(usual, shape, gt.device(device)) / gain)

    monkeypatch.setattr(sweeping, "run_trial", made_up)
    executor = AtOnce()
    quick = gt.sweep(configs, *shape, executor=executor, quick=True, journal=journal)
    assert len(set(executor.asked)) == len(executor.asked) == pruning.BUDGET
    assert quick.pruned == len(configs) - pruning.BUDGET
    assert (quick.best.waves, quick.best.scheduler) == ((1, 4), "interwave")


def test_quick_mode_skips_instances_that_cannot_do_the_shape(journal):
    quick = gt.sweep([MISFIT, TINY], *SHAPE, quick=True, journal=journal)
    assert (quick.best, quick.failures, quick.pruned) == (TINY, (), 1)
    assert gt.sweep([MISFIT], *SHAPE, quick=True, journal=journal).failures


def test_the_command_writes_a_plot_and_a_table_that_holds_none_of_the_files_text(tmp_path):
    config = json.loads((EXAMPLES / "small.json").read_bytes()) | {"description": "=1+1"}
    config["tile_config"] |= {f"tile_{axis}": {"values": [32]} for axis in "mnk"}
    (tmp_path / "=1+1.json").write_text(json.dumps(config), encoding="utf-8")
    files = [tmp_path / "=1+1.json", "--csv", tmp_path / "s.csv", "--plot", tmp_path / "s.png"]
    ran = CliRunner().invoke(cli.app, ["sweep", *map(str, files), "-m256", "-n512", "-k128"])
    assert "256×512×128 on MI300X, predicted: 2 ranked, 0 failed" in ran.output
    table = (tmp_path / "s.csv").read_text(encoding="utf-8")
    assert ck_name(TINY) in table
    assert "=" not in table  # which a spreadsheet would run
    assert (tmp_path / "s.png").read_bytes().startswith(b"\x89PNG")


def test_a_sample_of_the_benchmark_config_with_every_value_in_it_passes(shared, journal):
    def values(c):
        return {*enumerate((*c.tile, c.waves, c.warp_tile, c.pipeline, c.scheduler))}

    configs = gt.load_configs(shared / "data" / "tile-configs" / "benchmark.json")
    random.Random(0).shuffle(configs)
    missing, sample = set().union(*map(values, configs)), []
    while missing:
        sample.append(max(configs, key=lambda config: len(values(config) & missing)))
        missing -= values(sample[-1])
    swept = gt.sweep(sample, 3840, 4096, 2048, executor=AtOnce(), journal=journal)
    assert (len(swept), swept.failures) == (len(sample), ())
