"""The `gemm-tutorial` command."""

import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from . import benchmarking, catalog, devices
from .course import commands as course
from .devices.base import Device
from .errors import ArgumentError, Error
from .kernel import compile
from .problem import USUAL_SHAPE, shape_text

app = typer.Typer(
    help="A course on fast matrix multiplication for AMD GPUs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (course.lab, course.new, course.grade, course.export):
    app.command()(command)


@app.command()
def doctor(
    report: Annotated[
        bool, typer.Option("--report", help="Also run every course kernel on the GPU.")
    ] = False,
    output: Annotated[Path, typer.Option(help="The report.")] = Path("gemm-tutorial-report.json"),
) -> None:
    """Say which devices work, and why the others do not."""
    working = 0
    for name in (*devices.GPUS, *devices.SIMULATED):
        try:
            device = devices.probe(name)
            if isinstance(device, str):
                raise Error(device)
            _smoke_test(device)
        except Error as reason:
            print(f"{name:<11} no   {reason}")
            continue
        working += 1
        print(f"{name:<11} yes  {device.model} ({device.target})", *getattr(device, "notes", ()))
    print()
    devices.which_device()
    if report:
        from . import hardware_report

        print()
        rows = hardware_report.write(output)
        print(f"Wrote {output}")
        raise typer.Exit(any("failed" in row["measured"] for row in rows))
    raise typer.Exit(0 if working else 1)


def _smoke_test(device: Device) -> None:
    kernel = compile(
        "__global__ void count(int* x) { x[threadIdx.x] = threadIdx.x; }", device=device
    )
    counted = np.full(64, -1, np.int32)
    kernel.launch(1, 64, counted)
    if not np.array_equal(counted, np.arange(64)):
        raise Error("It ran a trivial kernel and gave a wrong result.")


@app.command()
def bench(
    kernels: Annotated[list[str] | None, typer.Argument(help="By default, the ladder.")] = None,
    m: Annotated[int, typer.Option("-m", "--m")] = USUAL_SHAPE[0],
    n: Annotated[int, typer.Option("-n", "--n")] = USUAL_SHAPE[1],
    k: Annotated[int, typer.Option("-k", "--k")] = USUAL_SHAPE[2],
    device: Annotated[str | None, typer.Option(help="Such as amd:0 or sim:mi355x.")] = None,
    plot: Annotated[Path, typer.Option(help="A .png, .svg or .pdf.")] = Path("ladder.png"),
) -> None:
    """Check and time the course's kernels, print the ladder and write its plot."""
    from . import views

    _require_picture(plot)
    chosen = devices.device(device)
    print(f"{shape_text((m, n, k))} in fp16 on {chosen.name} ({chosen.model}), in TFLOP/s")
    results = []
    for name in kernels or catalog.LADDER:
        try:
            results.append(result := benchmarking.benchmark(name, m, n, k, device))
        except ArgumentError as refusal:
            if kernels or name == catalog.LADDER[0]:
                raise
            print(f"{name:<20} {'-':>9}  {refusal}")
            continue
        _row(name, result.tflops, "predicted" if result.predicted else "measured")
    for each in results[-1].baselines():
        kind = "measured" if each.kind == "host" else each.kind
        _row(each.name, each.tflops, ", ".join(filter(None, (kind, each.detail, each.source))))
    views.plot(results).savefig(plot, dpi=150)
    print(f"Wrote {plot}")


@app.command()
def sweep(
    config: Annotated[Path, typer.Argument(help="A Composable Kernel Tile Engine config.")],
    m: Annotated[int, typer.Option("-m", "--m")] = 3840,
    n: Annotated[int, typer.Option("-n", "--n")] = 4096,
    k: Annotated[int, typer.Option("-k", "--k")] = 2048,
    device: Annotated[str | None, typer.Option(help="Such as amd:0 or sim:mi355x.")] = None,
    dtype: Annotated[str | None, typer.Option(help="The file's, or else fp16.")] = None,
    layout: Annotated[str | None, typer.Option(help="The file's, or else rcr.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Try only the likeliest few.")] = False,
    csv: Annotated[Path, typer.Option(help="Where to write the ranking.")] = Path("sweep.csv"),
    plot: Annotated[Path | None, typer.Option(help="A .png, .svg or .pdf.")] = None,
) -> None:
    """Compile, check, time and rank a config's instances. If interrupted, run it again."""
    from . import tuning

    if csv.is_dir() or not csv.parent.is_dir() or csv.resolve() == config.resolve():
        raise Error(f"Cannot write {csv}: give a new file in a folder that exists.")
    if plot:
        _require_picture(plot)
    configs = tuning.load_configs(config, device, dtype, layout)
    print(configs, end="\n\n", flush=True)
    found = tuning.sweep(configs, m, n, k, device, quick=quick)
    print(found.summary(failures_shown=None))
    if not found.ranked:
        raise typer.Exit(1)
    found.to_csv(csv)
    print(f"Wrote {csv}")
    if plot:
        from . import views

        views.plot(found).savefig(plot, dpi=150)
        print(f"Wrote {plot}")


def _require_picture(plot: Path) -> None:
    if plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir():
        raise Error(f"Cannot write {plot}: give a .png, .svg or .pdf in a folder that exists.")


def _row(name: str, tflops: float, note: str) -> None:
    print(f"{name:<20} {tflops:>9,.2f}  {note}", flush=True)


def main() -> None:
    try:
        app()
    except (Error, OSError) as error:
        sys.exit(f"gemm-tutorial: {error}")
