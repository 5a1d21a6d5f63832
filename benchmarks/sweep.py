"""What a sweep costs, and how near quick mode comes to the best: python benchmarks/sweep.py CONFIG

CONFIG is Composable Kernel's tile_engine/ops/gemm/configs/benchmark.json, or any other.
"""

import os
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import loky
import pandas
import typer
from tabulate import tabulate

import gemm_tutorial as gt
from gemm_tutorial.problem import Shape, shape_text
from gemm_tutorial.tuning import Configs, ck_name

SHAPE = 3840, 4096, 2048  # the Tile Engine's default


@contextmanager
def stopwatch(what: str) -> Iterator[None]:
    """CPU time includes the workers' and the compiler's, and other programs barely change it."""
    cpu, wall = sum(os.times()[:4]), time.perf_counter()
    yield
    cpu, wall = sum(os.times()[:4]) - cpu, time.perf_counter() - wall
    print(f"{what}: {cpu:,.0f} s of CPU, {wall:,.0f} s on the clock\n", flush=True)


def random_shapes(seed: int, count: int) -> list[Shape]:
    """Each size is from 256 to 8192, evenly on a log scale, and fits every tile without padding."""
    rng = random.Random(seed)

    def size() -> int:
        return 256 * round(2 ** rng.uniform(0, 5))

    return [(size(), size(), size()) for _ in range(count)]


def seconds(config: gt.GemmConfig, shapes: list[Shape], device: str) -> list[float]:
    kernel = gt.course_kernel(config, device)
    return [kernel.time(*shape).seconds for shape in shapes]


def compare(configs: Configs, passed: list[gt.GemmConfig], shapes: list[Shape], out: Path) -> None:
    """The best is found by timing again every build that the full sweep has checked."""
    device = gt.device()
    roomy = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e9"}
    with loky.ProcessPoolExecutor(None if device.predicted else 1, env=roomy) as pool:
        rows = list(pool.map(partial(seconds, shapes=shapes, device=device.name), passed))
    times = pandas.DataFrame(rows, map(ck_name, passed), map(shape_text, shapes))
    times.to_csv(out / "times.csv")
    table = []
    for shape in shapes:
        every, quick = times[shape_text(shape)], gt.sweep(configs, *shape, quick=True)
        found = every[ck_name(quick.best)]
        behind = (f"{each / every.min() - 1:.1%}" for each in (found, every.median()))
        table.append([shape_text(shape), 1 + (every < found).sum(), *behind])
    print(tabulate(table, ["Shape", "Quick mode's rank", "Its extra time", "The median's"]))


def main(
    config: Path,
    seed: Annotated[int, typer.Option(help="Of the shapes that quick mode is tried on.")] = 1,
    shapes: Annotated[int, typer.Option(help="How many of them.")] = 6,
    out: Annotated[Path | None, typer.Option(help="Keeps builds and tables, to resume.")] = None,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out = out or Path(scratch)
        configs = gt.load_configs(config)

        os.environ["GEMM_TUTORIAL_CACHE"] = str(out / "cache")
        with stopwatch("Full sweep"):
            full = gt.sweep(configs, *SHAPE)
            print(full.summary(3), f"\n{full.resumed:,} were resumed")
        full.to_csv(out / "full.csv")
        compare(configs, [trial.config for trial in full.ranked], random_shapes(seed, shapes), out)

        os.environ["GEMM_TUTORIAL_CACHE"] = str(Path(scratch, "empty"))
        with stopwatch("Quick sweep, with nothing built"):
            print("", gt.sweep(configs, *SHAPE, quick=True).summary(1), sep="\n")


if __name__ == "__main__":
    typer.run(main)
