"""Predict every published figure, and rewrite the tables and the plot in docs/accuracy.md.

    python benchmarks/accuracy/validate.py

It takes about a minute. `make test-full` checks that the kernels compute the right results.
"""

import re

import numpy as np
import pandas as pd
from cases import FITTED, HELD_OUT, HERE, prepare, published
from counters import conflict_cycles_of_two_lanes, counters, microbenchmarks
from matplotlib.ticker import FuncFormatter

from gemm_tutorial.sim.timing import predict
from gemm_tutorial.sim.timing.constants import ERROR
from gemm_tutorial.views import style

DOCS = HERE.parents[1] / "docs"
CLEAR_GAP = 1.15  # figures that differ by more than this must come out in the right order


def throughputs() -> pd.DataFrame:
    rows = published().query("metric == 'TFLOP/s'")
    timings = [predict(*prepare(row)) for row in rows.itertuples()]
    model = 2e-12 * rows.m * rows.n * rows.k / [timing.seconds for timing in timings]
    limits = [timing.limited_by for timing in timings]
    return rows.assign(model=model, error=model / rows.published - 1, limit=limits)


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    def describe(part: pd.DataFrame) -> pd.Series:
        by_kernel = part.error.abs().groupby(part.kernel).mean()
        return pd.Series(
            {
                "Kernels": len(by_kernel),
                "Figures": len(part),
                "Mean error": f"{by_kernel.mean():.1%}",
                "Median": f"{by_kernel.median():.1%}",
                "Worst kernel": f"{by_kernel.max():.0%}, {by_kernel.idxmax()}",
                "Next worst": f"{by_kernel.nlargest(2).iloc[1]:.0%}",
                "Mean without the worst": f"{by_kernel.drop(by_kernel.idxmax()).mean():.1%}",
            }
        )

    halves = {half: describe(rows[rows.half == half]) for half in (HELD_OUT, FITTED)}
    return pd.DataFrame(halves).T.reset_index(names="Half")


def order(rows: pd.DataFrame) -> str:
    real, model = rows.published.to_numpy(), rows.model.to_numpy()
    clear = real[:, None] > CLEAR_GAP * real
    wrong = np.argwhere(clear & (model[:, None] <= model))
    names = (rows.kernel + " at " + shapes(rows)).tolist()
    text = (
        f"Of the {clear.sum():,} pairs of published figures that differ by more than "
        f"{CLEAR_GAP - 1:.0%}, on any chips, {clear.sum() - len(wrong):,} are in the right order."
    )
    return text + "".join(f"\n- Wrong: {names[i]} is faster than {names[j]}." for i, j in wrong)


def shapes(rows: pd.DataFrame) -> pd.Series:
    return rows.m.astype(str) + "×" + rows.n.astype(str) + "×" + rows.k.astype(str)


def table(rows: pd.DataFrame) -> pd.DataFrame:
    def figure(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:.4g}" if value else "0"

    columns = {
        "Kernel": rows.kernel,
        "GPU": rows.gpu,
        "Problem": rows.dtype + " " + shapes(rows),
        "Figure": rows.metric,
        "Published": rows.published.map(figure),
        "Model": rows.model.round(3).map(figure),
    }
    if "error" in rows:
        del columns["Figure"]
        columns |= {"Error": rows.error.map("{:+.0%}".format), "Limited by": rows.limit}
    return pd.DataFrame(columns)


def markdown(frame: pd.DataFrame) -> str:
    lines = [frame.columns, ["---"] * frame.shape[1], *frame.astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def plot(rows: pd.DataFrame) -> None:
    with style.canvas("Predicted against published throughput", 3.8, ncols=2) as (picture, both):
        whole, errors = both
        ends = np.array([0.7, 5000])
        whole.plot(ends, ends, color=style.GREY, linewidth=0.8)
        errors.axhspan(-100 * ERROR, 100 * ERROR, color=style.FAINT, label=f"±{ERROR:.0%}")
        errors.axhline(0, color=style.GREY, linewidth=0.8)
        for half, marker, colour in ((FITTED, "o", style.ORANGE), (HELD_OUT, "^", style.BLUE)):
            part = rows[rows.half == half]
            whole.plot(part.published, part.model, marker, color=colour, markersize=4, label=half)
            errors.plot(part.published, 100 * part.error, marker, color=colour, markersize=4)
        whole.set(yscale="log", ylabel="predicted TFLOP/s", title="Predicted against published")
        errors.set(ylabel="% above the published figure", title="Error")
        plain = FuncFormatter(lambda value, _: f"{value:,g}")
        whole.yaxis.set_major_formatter(plain)
        for axes in both:
            axes.set(xscale="log", xlabel="published TFLOP/s")
            axes.xaxis.set_major_formatter(plain)
            axes.legend(loc="upper left")
    (DOCS / "images").mkdir(exist_ok=True)
    (DOCS / "images" / "accuracy.png").write_bytes(picture.png())


def main() -> None:
    rows = throughputs()
    scored = rows[rows.half != ""]
    two_lanes = conflict_cycles_of_two_lanes(62, 63)
    sections = {
        "summary": f"{markdown(summary(scored))}\n\n{order(scored)}",
        "held out": markdown(table(rows[rows.half == HELD_OUT])),
        "fitted": markdown(table(rows[rows.half == FITTED])),
        "not scored": markdown(table(rows[rows.half == ""])),
        "microbenchmarks": markdown(microbenchmarks())
        + f"\n\nConflict cycles of two lanes on one bank: published 1, counted {two_lanes}.",
        "counters": markdown(table(counters())),
    }
    page = (DOCS / "accuracy.md").read_text(encoding="utf-8")
    for name, text in sections.items():
        marked = f"<!-- {name} -->\n{text}\n<!-- end -->"
        page = re.sub(f"<!-- {name} -->.*?<!-- end -->", marked, page, flags=re.DOTALL)
    (DOCS / "accuracy.md").write_text(page, encoding="utf-8")
    plot(scored)
    print(sections["summary"])


if __name__ == "__main__":
    main()
