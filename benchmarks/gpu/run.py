"""Checks and times the course's kernels on an NVIDIA GPU, each beside its peers.

python benchmarks/gpu/run.py [PART...] [--output FILE]

It needs PyTorch and Triton for the peers, and compute-sanitizer on the path.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import baselines
import numpy as np
import torch
import workloads
from workloads import Shape

import gemm_tutorial as gt
from gemm_tutorial.devices.gpu.session import Session
from gemm_tutorial.selection import choose

HERE = Path(__file__).resolve().parent
TURNS = 3  # ours and cuBLAS take turns, so that neither always gets the warmer card
TORCH_TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}


def ladder() -> dict:
    shape = workloads.LADDER_SHAPE
    steps = {
        label: gt.benchmark(name, *shape, **parameters).seconds
        for label, (name, parameters) in workloads.LADDER.items()
    }
    return {"shape": shape, "seconds": steps | {"cuBLAS": _cublas_seconds(shape, "fp16")}}


def headline() -> list[dict]:
    return _beside_cublas([(s, dtype) for dtype in TORCH_TYPES for s in workloads.HEADLINE_SHAPES])


def unseen() -> list[dict]:
    shapes = workloads.random_shapes(workloads.UNSEEN_SEED)
    return _beside_cublas([(shape, ("fp16", "bf16")[i % 2]) for i, shape in enumerate(shapes)])


def _beside_cublas(cases: list[tuple[Shape, str]]) -> list[dict]:
    with ThreadPoolExecutor(8) as pool:  # compiles
        kernels = list(pool.map(lambda c: choose(None, [c[0]], None, {"dtype": c[1]}), cases))
    rows = []
    for kernel, (shape, dtype) in zip(kernels, cases, strict=True):
        m, n, k = shape
        a, b = (torch.randn(size, k, dtype=TORCH_TYPES[dtype], device="cuda") for size in (m, n))
        c = gt.gemm(_to_numpy(a, dtype), _to_numpy(b, dtype).T)
        _require_close(c, torch.mm(a, b.T, out_dtype=torch.float32), dtype, f"{shape} {dtype}")
        turns = [(kernel.time(*shape).seconds, _cublas_seconds(shape, dtype)) for _ in range(TURNS)]
        ours, cublas = map(median, zip(*turns, strict=True))
        rows.append(
            {"shape": shape, "dtype": dtype, "kernel": kernel.name, "ours": ours, "cublas": cublas}
        )
    return rows


def _cublas_seconds(shape: Shape, dtype: str) -> float:
    return gt.device().time_vendor(*shape, dtype, "rcr").seconds


def grouped() -> dict:
    session, rows = Session("nvidia"), []
    for name, shapes in workloads.grouped().items():
        p = baselines.Problem(shapes)
        a, b, d0, d1 = (
            [_to_numpy(matrix, "bf16") for matrix in groups]
            for groups in (p.a_groups, p.b_groups, p.d0_groups, p.d1_groups)
        )
        es = gt.grouped_gemm(a, [each.T for each in b], list(zip(d0, d1, strict=True)))
        _require_close(np.concatenate([e.ravel() for e in es]), p.expected(), "bf16", name)

        ours = gt.benchmark_grouped(shapes, dtype="bf16")
        one_each = gt.benchmark_grouped(shapes, dtype="bf16", persistent=False)
        rows.append(
            {
                "name": name,
                "flops": ours.flops,
                "bytes": ours.bytes,
                "kernel": ours.name,
                "ours": ours.seconds,
                "not_persistent": one_each.seconds,
                "peers": baselines.best_of_each_route(session, shapes),
            }
        )
    return {"bytes_per_second": baselines.copy_bandwidth(session), "workloads": rows}


def _to_numpy(matrix: torch.Tensor, dtype: str) -> np.ndarray:
    return matrix.view(torch.int16).cpu().numpy().view(gt.numpy_dtype(dtype))


def _require_close(got: np.ndarray, expected: torch.Tensor, dtype: str, what: str) -> None:
    """Every element, at full size: one rounding, and a little for the order of the sums."""
    values = torch.from_numpy(got.view(np.int16)).cuda().view(TORCH_TYPES[dtype])
    allowed = torch.finfo(values.dtype).eps * expected.abs() + 1e-3 * expected.std()
    if not ((values - expected).abs() <= allowed).all():
        raise AssertionError(f"The result for {what} is wrong.")


def sanitizers() -> dict:
    """Each tool on every kernel, and on a planted fault to show that it sees our launches."""
    commands = {}
    for tool in ("memcheck", "racecheck"):
        sanitizer = ["compute-sanitizer", "--tool", tool, "--target-processes", "all"]
        commands[tool] = [*sanitizer, sys.executable, str(HERE / "sanitized.py")]
        commands[f"{tool}, planted fault"] = [*commands[tool], "--planted"]

    def outcome(name: str) -> dict:
        done = subprocess.run(
            commands[name],
            env=os.environ | {"GEMM_TUTORIAL_GPU_TIMEOUT": "300"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        print(f"# {name}\n{done.stdout}")
        lines = done.stdout.splitlines()
        kernels = sum(line.startswith("ran ") for line in lines)
        return {"exit": done.returncode, "kernels": kernels, "summary": lines[-1].strip("= ")}

    with ThreadPoolExecutor(len(commands)) as pool:
        return dict(zip(commands, pool.map(outcome, commands), strict=True))


PARTS = {part.__name__: part for part in (ladder, headline, unseen, grouped, sanitizers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--output", type=Path, default=Path("gpu-results.json"))
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part called {min(unknown)}")

    os.environ["GEMM_TUTORIAL_DEVICE"] = "nvidia:0"  # the card that PyTorch uses
    device = gt.device()
    results = {
        "format": 1,
        "card": device.model,
        "software": f"{device.compiler_version}, {baselines.versions()}",
    }
    for name in options.parts or PARTS:
        start = time.monotonic()
        results[name] = PARTS[name]()
        options.output.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
        print(f"{name}: {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
