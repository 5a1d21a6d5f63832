"""The launch report as plain text and as HTML."""

from __future__ import annotations

from html import escape
from textwrap import shorten
from typing import TYPE_CHECKING

from tabulate import tabulate

if TYPE_CHECKING:
    from .report import Counts, LaunchReport, LineReport

_HEADER = ("line", "instructions", "LDS conflict cycles", "global efficiency", "source")


def _summary(report: LaunchReport) -> list[str]:
    resources, fit, counts = report.resources, report.occupancy, report.counts
    grid, block = (
        "×".join(str(size) for axis, size in enumerate(shape) if size > 1 or not axis)
        for shape in (report.grid, report.block)
    )
    lines = [
        f"{report.kernel} on a simulated {report.chip}: grid {grid}, block {block}",
        f"Uses {resources.vgprs} VGPRs, {resources.agprs} AGPRs, {resources.sgprs} SGPRs, "
        f"{report.lds_bytes:,} bytes of LDS and {resources.scratch_bytes:,} of scratch, "
        f"with {resources.spills} spills",
        f"Occupancy: {fit.workgroups_per_cu} workgroups per CU, {fit.waves_per_simd} waves per "
        f"SIMD, limited by {fit.limited_by}",
        f"Ran {counts.instructions:,} wave instructions, {counts.mfmas:,} of them MFMAs",
    ]
    if report.unwritten_lds_lines:
        where = ", ".join(map(str, report.unwritten_lds_lines))
        lines.append(f"Read LDS that nothing had written, at line {where}")
    return lines


def _figures(counts: Counts) -> list[str]:
    uses_lds, uses_global = counts.lds_reads or counts.lds_writes, counts.global_bytes_moved
    return [
        f"{counts.instructions:,}",
        f"{counts.lds_conflict_cycles:,}" if uses_lds else "",
        f"{counts.global_efficiency:.0%}" if uses_global else "",
    ]


def _table(rows: list[list[str]]) -> str:
    align = ["right"] * 4 + ["left"]
    return str(
        tabulate(rows, _HEADER, colalign=align, disable_numparse=True, preserve_whitespace=True)
    )


def _row(line: LineReport) -> list[str]:
    return [
        str(line.line or ""),
        *_figures(line.counts),
        shorten(line.source, 72, placeholder=" …"),
    ]


def as_text(report: LaunchReport) -> str:
    rows = [_row(line) for line in report.lines if line.counts.instructions]
    table = _table([*rows, ["all", *_figures(report.counts), ""]])
    return "\n".join([*_summary(report), "", table])


def as_listing(report: LaunchReport) -> str:
    rows = []
    for line in report.lines:
        rows.append(_row(line))
        rows += [["", *_figures(i.counts), f"    {i.text}"] for i in line.instructions]
    return _table(rows)


def as_html(report: LaunchReport) -> str:
    """Each source line opens to show its assembly."""
    rows = []
    for line in report.lines:
        if line.counts.instructions:
            assembly = "\n".join(
                f"{i.counts.instructions:>9,}  {i.text}" for i in line.instructions[:40]
            )
            if len(line.instructions) > 40:
                assembly += f"\n{len(line.instructions) - 40} more are in report.listing()"
            source = (
                f"<details><summary>{escape(line.source.strip())}</summary>"
                f"<pre>{escape(assembly)}</pre></details>"
            )
            rows.append([str(line.line or ""), *_figures(line.counts), source])
    rows.append(["all", *_figures(report.counts), ""])
    left = ' style="text-align:left;font-family:monospace"'
    body = "".join(
        f"<tr><td>{'</td><td>'.join(row[:-1])}</td><td{left}>{row[-1]}</td></tr>" for row in rows
    )
    head = (
        f'<tr><th>{"</th><th>".join(_HEADER[:-1])}</th><th style="text-align:left">source</th></tr>'
    )
    summary = "<br>".join(map(escape, _summary(report)))
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{summary}</p>'
        f"<table><thead>{head}</thead><tbody>{body}</tbody></table></div>"
    )
