"""The scorecard that ends every lesson, and tables of what LDS and global memory did."""

from typing import Any

from ..errors import ArgumentError
from ..results import Result
from .markup import Markup, table
from .subjects import launch_report, named, problem_of


def scorecard(*results: Any) -> Markup:
    """Results side by side. To choose their headings, give one dict."""
    columns = named(results[0] if len(results) == 1 else results)
    for name, result in columns.items():
        if not isinstance(result, Result):
            raise ArgumentError(f"A scorecard is made from results of gt.benchmark, not {name!r}.")
    cards = [_card(result) for result in columns.values()]
    labels = dict.fromkeys(label for card in cards for label in card)
    rows = [[label, *(card.get(label) for card in cards)] for label in labels]
    rows = [row for row in rows if any(value is not None for value in row[1:])]
    problems = dict.fromkeys(f"{problem_of(r)} on {r.timing.device}" for r in columns.values())
    note = f"{'; '.join(problems)}. "
    note += "The rows from Registers down are counted by the simulator, at a small size."
    if errors := [r.timing.spread for r in columns.values() if r.predicted]:
        note += f" Predictions are good to about ±{max(errors):.0%}."
    return table(["", *columns], rows, note)


def _card(result: Result) -> dict[str, object]:
    report, why = result.report, result.timing.why
    counts, occupancy = report.counts, report.occupancy
    kind = "predicted" if result.predicted else "measured"
    return {
        "TFLOP/s, predicted": None,  # so that, with both kinds, the two rows stay together
        "TFLOP/s, measured": None,
        f"TFLOP/s, {kind}": result.tflops,
        "Limited by": why and why.limited_by,
        "Matrix core busy": why and f"{why.matrix_busy:.0%}",
        "Registers": report.resources.registers,
        "Spilled registers": report.resources.spills,
        "LDS, bytes": report.lds_bytes,
        "Workgroups per CU": occupancy.workgroups_per_cu,
        "LDS read conflicts": _degree(counts.lds_read_degree) if counts.lds_reads else None,
        "LDS store conflicts": _degree(counts.lds_write_degree) if counts.lds_writes else None,
        "Global memory efficiency": f"{counts.global_efficiency:.0%}",
    }


def lds_cycles(kernels: Any) -> Markup:
    """The cycles that LDS spends on each kernel's stores and reads, in one small launch."""
    rows = []
    for name, kernel in named(kernels).items():
        counts = launch_report(kernel).counts
        stores = counts.lds_write_cycles, _degree(counts.lds_write_degree)
        reads = counts.lds_read_cycles, _degree(counts.lds_read_degree)
        rows.append([name, *stores, *reads, stores[0] + reads[0]])
    return table(["", "Store cycles", "Conflicts", "Read cycles", "Conflicts", "All cycles"], rows)


def lds_cycles_by_line(kernel: Any) -> Markup:
    """Each source line that uses LDS, with the cycles that it took and the fewest that it could."""
    rows = []
    for line in launch_report(kernel).lines:
        counts = line.counts
        if cycles := counts.lds_read_cycles + counts.lds_write_cycles:
            least = cycles - counts.lds_conflict_cycles
            rows.append([_quote(line), cycles, least, _degree(cycles / least)])
    return table(["Line", "Cycles", "Fewest possible", "Conflicts"], rows)


def _quote(line: Any) -> str:
    return f"{line.line or '?'}: {line.source.partition('//')[0].strip()}"


def _degree(degree: float) -> str:
    return "none" if degree == 1 else f"{degree:.3g}-way"
