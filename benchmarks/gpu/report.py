"""Redraws the measured ladder and rewrites the GPU tables in docs/benchmarks.md. Needs no GPU.

python benchmarks/gpu/report.py [RESULTS.json]
"""

import json
import re
import sys
from math import prod
from pathlib import Path
from statistics import geometric_mean

from gemm_tutorial.catalog import LADDER
from gemm_tutorial.problem import shape_text
from gemm_tutorial.views import style

HERE = Path(__file__).resolve().parent
DOCS = HERE.parents[1] / "docs"
ROUTES = ("cuBLAS loop", "Grouped library", "Fused Triton")


def tflops(shape: list[int], seconds: float) -> float:
    return 2 * prod(shape) / seconds / 1e12


def figure(rate: float) -> str:
    return f"{rate:.0f}" if rate >= 100 else f"{rate:.1f}"


def table(*rows: list[str]) -> str:
    heading, *body = rows
    rule = ["---", *["--:"] * (len(heading) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body))


def ladder_table(ladder: dict) -> str:
    shape, times = ladder["shape"], ladder["seconds"]
    rows = [
        [label, figure(tflops(shape, seconds)), f"{times['cuBLAS'] / seconds:.1%}"]
        for label, seconds in times.items()
    ]
    return table(["Kernel", "TFLOP/s", "Share of cuBLAS"], *rows)


def plain_table(cases: list[dict]) -> str:
    shares = [case["cublas"] / case["ours"] for case in cases]
    rows = [
        [
            shape_text(case["shape"]),
            case["dtype"],
            case["kernel"].rpartition("_")[2].replace("x", "×"),
            *(figure(tflops(case["shape"], case[who])) for who in ("ours", "cublas")),
            f"{share:.1%}",
        ]
        for case, share in zip(cases, shares, strict=True)
    ]
    mean = ["**Geometric mean**", "", "", "", "", f"**{geometric_mean(shares):.1%}**"]
    return table(["M×N×K", "Type", "Tile", "Ours", "cuBLAS", "Share"], *rows, mean)


def grouped_tables(results: dict) -> str:
    bandwidth = results["grouped"]["bytes_per_second"]
    peak = max(
        tflops(case["shape"], min(case["ours"], case["cublas"])) for case in results["headline"]
    )
    times, variants = [], []
    for row in results["grouped"]["workloads"]:
        floor = max(row["bytes"] / bandwidth, row["flops"] / peak / 1e12)
        peers = [row["peers"][route] for route in ROUTES]
        seconds = [floor, row["ours"], row["not_persistent"], *(p["seconds"] for p in peers)]
        times.append(
            [row["name"], *(f"{s * 1e6:.0f}" for s in seconds), f"{row['ours'] / floor:.2f}"]
        )
        variants.append([row["name"], *(peer["variant"] for peer in peers)])
    heading = ["µs", "Floor", "Ours", "Ours, not persistent", *ROUTES, "Ours ÷ floor"]
    return (
        f"{table(heading, *times)}\n\n"
        f"The floor uses {bandwidth / 1e12:.2f} TB/s and {peak:.0f} TFLOP/s. "
        f"Each peer's fastest variant was:\n\n{table(['', *ROUTES], *variants)}"
    )


def checks_table(checks: dict) -> str:
    rows = ([name, str(check["kernels"]), check["summary"]] for name, check in checks.items())
    return table(["Tool", "Kernels run to the end", "Its summary"], *rows)


def draw_ladder(results: dict) -> bytes:
    shape, times = results["ladder"]["shape"], results["ladder"]["seconds"]
    names = [*LADDER, "cuBLAS"]
    rates = [tflops(shape, times[name]) for name in names]
    with style.canvas("The course's kernels, measured beside cuBLAS") as (picture, axes):
        bars = axes.barh(names, rates, color=[style.MEASURED] * len(LADDER) + [style.GREY])
        axes.bar_label(bars, map(figure, rates), padding=3)
        axes.invert_yaxis()
        axes.set_xlabel("TFLOP/s")
        axes.set_title(f"Measured on an {results['card']}: {shape_text(shape)}, fp16, cold caches")
    return picture.png()


def main() -> None:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "results.json"
    results = json.loads(path.read_text(encoding="utf-8"))
    blocks = {
        "card": f"Measured on one {results['card']}, with {results['software']}.",
        "ladder": ladder_table(results["ladder"]),
        "headline": plain_table(results["headline"]),
        "unseen": plain_table(results["unseen"]),
        "grouped": grouped_tables(results),
        "sanitizers": checks_table(results["sanitizers"]),
    }
    page = DOCS / "benchmarks.md"
    text = re.sub(
        r"(<!-- gpu:(\w+) -->).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{blocks[found[2]]}\n{found[3]}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    page.write_text(text, encoding="utf-8")
    (DOCS / "images" / "measured-ladder.png").write_bytes(draw_ladder(results))


if __name__ == "__main__":
    main()
