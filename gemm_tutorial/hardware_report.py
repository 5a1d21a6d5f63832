"""Every course kernel on a real GPU, measured beside the simulator's prediction, in one file."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from . import catalog, devices
from .benchmarking import benchmark, benchmark_grouped
from .devices.base import Device
from .devices.gpu.device import Gpu
from .errors import ArgumentError, DeviceError, Error
from .paths import replacing
from .problem import USUAL_SHAPE, Shape, shape_text
from .results import Result

FORMAT = "gemm-tutorial-report-v1"
# One that fills the chip, one with a partial last round of tiles, and one that leaves CUs idle.
SHAPES = (USUAL_SHAPE, (3072, 3072, 1536), (1536, 768, 6144))
GROUPS = tuple((256 + 256 * i, 256 + 512 * i, 512 + 384 * i) for i in range(8))


def write(
    path: Path, shapes: Sequence[Shape] = SHAPES, groups: Sequence[Shape] = GROUPS
) -> list[dict[str, Any]]:
    """A kernel that fails gets a row too, since that is what a report is for. Returns the rows."""
    gpu = _find_gpu()
    simulator = devices.simulator_for(gpu)
    rows: list[dict[str, Any]] = []
    report = {"format": FORMAT, "complete": False, **_describe(gpu, simulator), "rows": rows}
    _save(report, path)  # a bad path should not cost a whole run, nor an interrupt lose one

    print(f"Microseconds, measured on {gpu.model} and predicted for {simulator.model}")
    for name, sizes, run in _cases(gpu, shapes, groups):
        measured, predicted = _attempt(run, gpu), _attempt(run, simulator)
        rows.append({"kernel": name, "shapes": sizes, "measured": measured, "predicted": predicted})
        size = shape_text(sizes[0]) if len(sizes) == 1 else f"{len(sizes)} groups"
        print(f"{name:<24} {size:<16} {_figure(measured)} {_figure(predicted)}", flush=True)
        _save(report, path)

    vendor = ((shape, gpu.time_vendor(*shape, "fp16", "rcr")) for shape in shapes)
    report["vendor"] = [
        {"shape": shape, "seconds": timing.seconds, "spread": timing.spread}
        for shape, timing in vendor
        if timing
    ]
    _save(report | {"notes": gpu.notes, "complete": True}, path)
    return rows


def _find_gpu() -> Gpu:
    """The default device; or, where that is set to a simulated one, the first GPU."""
    candidates = [devices.device(), *map(devices.probe, devices.GPUS)]
    for candidate in candidates:
        if isinstance(candidate, Gpu):
            return candidate
    raise DeviceError(f"A report needs a GPU. {' '.join(map(str, candidates[1:]))}")


def _describe(gpu: Gpu, simulator: Device) -> dict[str, Any]:
    wanted = ("gemm-tutorial", "hip-python", "cuda-bindings", "ziglang")
    packages = {
        each.name: each.version for name in wanted for each in metadata.distributions(name=name)
    }
    return {
        "measured_on": {
            "model": gpu.model,
            "target": gpu.target,
            "compute_units": gpu.compute_units,
            "peak_fp16_tflops": gpu.peak_tflops("fp16"),
        },
        "predicted_for": simulator.model,
        "same_chip": (gpu.target, gpu.compute_units) == (simulator.target, simulator.compute_units),
        "software": {"driver": gpu.driver_version, "compiler": gpu.compiler_version, **packages},
        "dtype": "fp16",
    }


def _cases(
    gpu: Gpu, shapes: Sequence[Shape], groups: Sequence[Shape]
) -> Iterator[tuple[str, Sequence[Shape], Callable[..., Result]]]:
    for name in catalog.NAMES:
        entry = catalog.ENTRIES.get(name)
        if not (entry and entry.targets) or gpu.target in entry.targets:
            for shape in shapes:
                yield name, [shape], partial(benchmark, name, *shape)
    for name, persistent in (("grouped", False), ("persistent_grouped", True)):
        yield name, groups, partial(benchmark_grouped, groups, d_count=2, persistent=persistent)


def _attempt(run: Callable[..., Result], device: Device) -> dict[str, Any]:
    try:
        result = run(device=device)
    except ArgumentError as refusal:
        return {"skipped": str(refusal)}
    except Error as failure:
        return {"failed": str(failure).replace(str(Path.home()), "~")}
    return {"seconds": result.seconds, "spread": result.timing.spread, "tflops": result.tflops}


def _figure(outcome: dict[str, Any]) -> str:
    text = f"{outcome['seconds'] * 1e6:,.1f}" if "seconds" in outcome else next(iter(outcome))
    return f"{text:>12}"


def _save(report: dict[str, Any], path: Path) -> None:
    with replacing(path) as file:
        file.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
