"""Runs a kernel on fresh random data, and compares what it writes with the reference."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np

from . import check_shapes, diagnosis, limits, reference
from .errors import ArgumentError, CompileError, DeviceError, KernelFault
from .expression import epilogue_for
from .gemm_kernel import GemmKernel
from .kernel import DeviceName
from .problem import Matrices, Shape, in_layout, is_poison, poisoned, require_shapes, shape_text
from .selection import Choice, choose
from .sim.report import LaunchReport
from .verdict import Mismatch, Verdict

Case = tuple[GemmKernel, tuple[Shape, ...]]  # a kernel, and the groups of one launch
FEW_WORKGROUPS = 3  # so that each workgroup of a persistent kernel takes several tiles


def check(
    kernel: Choice,
    shapes: Iterable[Any] | None = None,
    device: DeviceName = None,
    seed: int | None = None,
    **parameters: Any,
) -> Verdict:
    """A verdict, which is false if the kernel faults or gives a wrong result.

    `shapes` is a list of (M, N, K). A grouped kernel takes them as the groups of one launch, or
    takes a list of such lists. `parameters` are those of `course_kernel`.
    """
    chosen = choose(kernel, None, device, parameters)
    if shapes is not None:
        launches = _launches(chosen, shapes)
        return judge([(choose(chosen, groups, None, {}), groups) for groups in launches], seed)
    cases = usual_cases(chosen)
    ragged = (check_shapes.ragged(chosen),)
    takes_any_shape = chosen.request and chosen.recipe and chosen.recipe.multiples == (1, 1, 1)
    if takes_any_shape and chosen.multiples != (1, 1, 1):
        cases.append((choose(chosen, ragged, None, {}), ragged))  # its instance for unaligned rows
    verdict = judge(cases, seed)
    if not verdict or chosen.multiples is not None or chosen.tile == (1, 1, 1):
        return verdict
    # Nobody has said whether it guards its edges. If it has no guards it faults there, which
    # is allowed and noted. A wrong result with no fault is not allowed.
    edges = judge([(chosen, ragged)], verdict.seed, risky=True)
    if edges.fault:
        note = f"It is right on whole tiles only. At {shape_text(ragged[0])}: {edges.fault}"
        return replace(verdict, notes=(*verdict.notes, note))
    hint = (
        f"If it is meant for whole tiles only, say so with as_gemm(..., multiples={chosen.tile})."
    )
    return replace(
        edges,
        shapes=verdict.shapes + edges.shapes,
        reports=verdict.reports + edges.reports,
        notes=verdict.notes if edges else (*verdict.notes, hint),
    )


def usual_cases(kernel: GemmKernel) -> list[Case]:
    few = replace(kernel, workgroups=FEW_WORKGROUPS) if kernel.persistent else kernel
    first, *others = check_shapes.launches(kernel)
    cases = [(kernel, first), *((few, groups) for groups in others)]
    return cases if kernel.kernel.device.predicted else [*cases, (few, check_shapes.large(kernel))]


def _launches(kernel: GemmKernel, shapes: Any) -> list[tuple[Shape, ...]]:
    listed = list(islice(shapes, limits.GROUPS + 1)) if isinstance(shapes, Iterable) else []
    if listed and not isinstance(listed[0], Iterable):  # one bare shape
        listed = [listed]
    launches: list[tuple[Shape, ...]]
    if kernel.convention != "grouped":
        launches = [(shape,) for shape in require_shapes(listed)]
    elif listed and isinstance(next(iter(listed[0]), None), Number):
        launches = [tuple(require_shapes(listed))]
    else:
        launches = [tuple(require_shapes(groups)) for groups in listed]
    if not any(kernel.tiles(shape) for groups in launches for shape in groups):
        raise ArgumentError("There is nothing to check: shapes must list at least one output.")
    return launches


def judge(cases: Sequence[Case], seed: int | None = None, risky: bool = False) -> Verdict:
    """On a GPU the simulator goes first: it sees races, and keeps faults off a shared card.

    A `risky` case is one that may well fault, and so needs the simulator's word to reach a GPU.
    """
    seed = secrets.randbits(32) if seed is None else limits.whole_number(seed, "seed")
    kernel = cases[0][0]
    verdict = Verdict(kernel.name, kernel.kernel.device.name, (), seed)
    if kernel.kernel.device.predicted:
        return _run(cases, verdict)
    try:
        small = [case for case in cases if case[1] != check_shapes.large(kernel)]
        rehearsal = _run([(each.simulated(), groups) for each, groups in small], verdict)
        if rehearsal.fault and rehearsal.fault.kind == "unsupported":
            raise DeviceError(rehearsal.fault.message)
    except (ArgumentError, CompileError, DeviceError) as error:
        reason = str(error).partition("\n")[0]
        verdict = replace(
            verdict, notes=(f"Not checked for races, as the simulator says: {reason}",)
        )
        return verdict if risky else _run(cases, verdict)
    if not rehearsal:
        return replace(rehearsal, notes=("The simulator found this; the GPU was not used.",))
    if kernel.simulated().source != kernel.source:
        note = "The simulator cannot run this GPU's own pipeline: its reports are of the AMD one."
        verdict = replace(verdict, notes=(note,))
    return _run(cases, replace(verdict, reports=rehearsal.reports))


def _run(cases: Sequence[Case], verdict: Verdict) -> Verdict:
    rng = np.random.default_rng(verdict.seed)
    for kernel, shapes in cases:
        verdict = replace(verdict, shapes=(*verdict.shapes, shapes))
        device, problems = kernel.kernel.device, [kernel.problem(shape) for shape in shapes]
        size = sum(matrix.nbytes for problem in problems for matrix in problem.placeholders())
        limits.require_at_most(size, limits.CHECK_BYTES, "The size in bytes of a check's matrices")
        groups = [
            each.sample(rng, device.target, kernel.convention != "plain") for each in problems
        ]
        # Taken first, in case the kernel writes over its inputs.
        inputs = [_inputs(group, kernel.layout) for group in groups]
        try:
            report = kernel.run(groups)
        except KernelFault as fault:
            verdict = replace(verdict, reasons=(str(fault),), fault=fault.with_traceback(None))
            may_be_stray = fault.kind in ("out_of_bounds", "race") and kernel.convention == "plain"
            return _with_one_tile(verdict, kernel) if may_be_stray else verdict
        if report is not None:
            verdict = replace(verdict, reports=(*verdict.reports, report))
        epilogue = epilogue_for(kernel.op, kernel.d_count, kernel.dtype, device)
        for index, (group, given) in enumerate(zip(groups, inputs, strict=True)):
            reasons, mismatch = _compare(kernel, group, given, epilogue, report)
            if reasons:
                where = [f"In group {index}, {shape_text(group.shape)}:"] * (len(groups) > 1)
                return replace(verdict, reasons=(*where, *reasons), mismatch=mismatch)
    return verdict


def _with_one_tile(verdict: Verdict, kernel: GemmKernel) -> Verdict:
    """A wrong lane map stores outside its tile, and so faults. Given room, it can be drawn."""
    m, n, _ = shape = kernel.small_shape((1, 1, 1))
    rng = np.random.default_rng(verdict.seed)
    group = kernel.problem(shape).sample(rng, kernel.kernel.device.target)
    roomy = poisoned((4 * m, n), group.c.dtype)
    inputs = _inputs(group, kernel.layout)
    try:
        report = kernel.kernel.run(kernel.prepare([replace(group, c=roomy)]))
    except KernelFault:
        return verdict
    reasons, found = _compare(kernel, replace(group, c=roomy[:m]), inputs, reference.add, report)
    if found is None:
        return verdict
    lead = f"With room to store past the end of C, one tile ({shape_text(shape)}) is wrong too:"
    return replace(verdict, reasons=(*verdict.reasons, lead, *reasons), mismatch=found)


def _inputs(group: Matrices, layout: str) -> list[np.ndarray]:
    a, b, _, *ds = (np.array(matrix) for matrix in group)
    return [in_layout(a, layout[0]), in_layout(b, layout[1]), *ds]


def _compare(
    kernel: GemmKernel,
    group: Matrices,
    inputs: list[np.ndarray],
    epilogue: reference.Epilogue,
    report: LaunchReport | None,
) -> tuple[list[str], Mismatch | None]:
    a, b, *ds = inputs
    c = np.asarray(group.c)
    expected = reference.expect(a, b, c.dtype, ds, epilogue)
    wrong = expected.wrong(c)
    if wrong.any():
        with np.errstate(invalid="ignore"):  # the poison is a signalling NaN
            got = c.astype(np.float64)
        found = Mismatch(
            group.shape,
            kernel.tile[:2],
            wrong,
            is_poison(c),
            got,
            expected.values,
            expected.allowed,
        )
        plain = not ds and kernel.op in reference.EPILOGUES
        guess = diagnosis.guess(found, a, b) if plain else None
        return [*diagnosis.explain(found, report), *filter(None, [guess])], found
    if not is_poison(np.asarray(c.base).view(c.dtype)[:, c.shape[1] :]).all():
        return ["The kernel writes past the end of a row, into the gap before the next."], None
    if not all(map(np.array_equal, inputs, _inputs(group, kernel.layout))):
        return ["The kernel writes to its inputs. Make those pointers const."], None
    return [], None
