"""From what the caller names (a course kernel, a config, their own kernel, None) to one kernel."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import lcm
from typing import Any

from . import catalog, hopper, reference
from .config import GemmConfig
from .devices.base import Device
from .errors import ArgumentError, CompileError
from .gemm_kernel import GemmKernel, require_options
from .kernel import DeviceName, Kernel, on_capable_device
from .problem import USUAL_SHAPE, Matrices, Shape, row_stride
from .sim.occupancy import round_up

Choice = str | GemmConfig | GemmKernel | None
GROUPED_DEFAULTS: dict[str, Any] = {
    "d_count": 0,
    "op": "multiply",
    "persistent": True,
    "lds_buffers": 1,
}


def course_kernel(name: Choice, device: DeviceName = None, **parameters: Any) -> GemmKernel:
    """A course kernel by name, or an instance of the template by its GemmConfig."""
    return choose(name, None, device, parameters)


def grouped_kernel(kernel: Choice = None, device: DeviceName = None, **options: Any) -> GemmKernel:
    """The grouped kernel, with the options of `benchmark_grouped`."""
    return choose(kernel, None, device, grouped_options(kernel, **options))


def grouped_options(kernel: Choice, usual_d_count: int = 0, /, **options: Any) -> dict[str, Any]:
    """What is None is left to the kernel or config, or else to GROUPED_DEFAULTS."""
    d_count = kernel.d_count if isinstance(kernel, GemmKernel) else usual_d_count
    given = {name: value for name, value in options.items() if value is not None}
    return {"d_count": d_count} | given


def operand_types(kernel: Choice, parameters: dict[str, Any]) -> tuple[str, str]:
    """The dtype and the layout: those asked for, or else the kernel's own."""
    own = kernel if isinstance(kernel, GemmConfig | GemmKernel) else GemmConfig()
    return parameters.get("dtype") or own.dtype, parameters.get("layout") or own.layout


def choose(
    kernel: Choice,
    work: Sequence[Shape | Matrices] | None,
    device: DeviceName,
    parameters: dict[str, Any],
) -> GemmKernel:
    """The kernel for this work, or for the course's usual shape. With `d_count`, a grouped one."""
    chosen = _resolve(kernel, work, device, parameters)
    if parameters.get("workgroups") is not None and not chosen.persistent:
        raise ArgumentError(
            f"workgroups is for a persistent kernel. {chosen.name} launches one for each tile."
        )
    return chosen


def _resolve(
    kernel: Choice,
    work: Sequence[Shape | Matrices] | None,
    device: DeviceName,
    parameters: dict[str, Any],
) -> GemmKernel:
    if isinstance(kernel, Kernel):
        raise ArgumentError(
            f"Say how to launch {kernel.name} first, with kernel.as_gemm(tile=..., block=...)."
        )
    if isinstance(kernel, GemmKernel):
        if kernel.request is None:
            return _as_declared(kernel, parameters).on(device)
        asked, earlier = kernel.request
        if "d_count" in parameters and "d_count" not in earlier:
            _as_declared(kernel, parameters)
        return _resolve(asked, work, device or kernel.kernel.device, {**earlier, **parameters})
    try:
        return on_capable_device(device, lambda on: _from_catalog(kernel, work, on, parameters))
    except CompileError as error:
        if (op := parameters.get("op", "multiply")) in reference.EPILOGUES:
            raise
        names = ", ".join(["c", *(f"d{index}" for index in range(parameters["d_count"]))])
        problem = str(error).partition("\n")[0].partition(": ")[2]  # less the template's line
        raise CompileError(
            f'op is "multiply", "add" or a HIP expression in {names}. '
            f"{op!r} does not compile: {problem or error}"
        ) from None


def _as_declared(kernel: GemmKernel, parameters: dict[str, Any]) -> GemmKernel:
    """The source is fixed, so a parameter can only agree with it."""
    if "d_count" in parameters and kernel.convention != "grouped":
        raise ArgumentError(f"{kernel.name} does one GEMM. For groups, use as_grouped_gemm.")
    for name, value in parameters.items():
        if name != "workgroups" and value not in (None, own := getattr(kernel, name, None)):
            raise ArgumentError(f"{kernel.name} was made with {name}={own!r}, not {value!r}.")
    workgroups = parameters.get("workgroups")
    return kernel if workgroups is None else replace(kernel, workgroups=workgroups)


def _from_catalog(
    kernel: str | GemmConfig | None,
    work: Sequence[Shape | Matrices] | None,
    device: Device,
    parameters: dict[str, Any],
) -> GemmKernel:
    dtype, layout = operand_types(kernel, parameters)
    rest = {key: value for key, value in parameters.items() if key not in ("dtype", "layout")}
    workgroups = rest.pop("workgroups", None)
    if "d_count" in rest:
        if isinstance(kernel, GemmConfig):
            traits = {key: rest[key] for key in ("persistent", "lds_buffers") if key in rest}
            kernel = replace(kernel, **traits)
        rest = GROUPED_DEFAULTS | rest
    epilogue = {key: rest[key] for key in ("d_count", "op") if key in rest}
    require_options(dtype, layout, **epilogue, workgroups=workgroups)
    operands = [_operands(each, dtype, layout) for each in work or [_usual_shape(kernel)]]
    if kernel in (None, "pipelined") and hopper.accepts(device.target, operands, rest):
        elsewhere = partial(_from_catalog, kernel, work, parameters=parameters)
        tuned = hopper.build(device, operands, rest, workgroups, elsewhere)
        return replace(tuned, name=str(kernel or tuned.name), request=(kernel, parameters))
    where = device.target, device.compute_units
    if "d_count" not in rest:
        recipe = catalog.recipe(kernel, *where, operands[0], **rest)
    elif unknown := rest.keys() - GROUPED_DEFAULTS:
        raise ArgumentError(f"{min(unknown)} is not an option of grouped GEMM.")
    else:
        recipe = catalog.grouped_recipe(kernel, *where, operands, **rest)
    return GemmKernel(
        Kernel.build(recipe.source, device),
        recipe.name,
        recipe.tile,
        recipe.block,
        recipe.convention,
        recipe.dtype,
        recipe.layout,
        multiples=_multiples(recipe),
        shared_bytes=recipe.shared_bytes,
        persistent=bool(recipe.config and recipe.config.persistent),
        workgroups=workgroups,
        recipe=recipe,
        request=(kernel, parameters),
        **epilogue,
    )


def _usual_shape(kernel: str | GemmConfig | None) -> Shape:
    entry = catalog.ENTRIES.get(kernel) if isinstance(kernel, str) else None
    whole = entry or (kernel if isinstance(kernel, GemmConfig) else None)
    m, n, k = map(round_up, USUAL_SHAPE, whole.multiples if whole else (1, 1, 1))
    return m, n, k


def _operands(work: Shape | Matrices, dtype: str, layout: str) -> catalog.Operands:
    if not isinstance(work, Matrices):
        return catalog.Operands(*work, dtype, layout)
    lda, ldb, ldc, *ldd = map(row_stride, work)
    return catalog.Operands(*work.shape, dtype, layout, lda, ldb, ldc, tuple(ldd))


def _multiples(recipe: catalog.Recipe) -> Shape:
    """An instance with wide loads and stores also needs rows that are whole numbers of them."""
    m, n, k = recipe.multiples
    if (config := recipe.config) is None:
        return m, n, k
    load, store = config.load_bytes // config.input_bytes, config.store_bytes // config.output_bytes
    a, b = config.layout[0], config.layout[1]
    return (
        lcm(m, load if a == "c" else 1),
        lcm(n, store, load if b == "r" else 1),
        lcm(k, load if a == "r" or b == "c" else 1),
    )
