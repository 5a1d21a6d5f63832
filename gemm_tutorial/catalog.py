"""The course's kernels by name, and how to compile and launch each: plain data for the core."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np

from . import instances
from .config import GemmConfig, operation_cpp
from .devices.base import Source
from .errors import ArgumentError
from .instances import Operands, tile_count
from .paths import KERNELS

__all__ = [
    "GROUP",
    "LADDER",
    "NAMES",
    "Operands",
    "Recipe",
    "Unavailable",
    "grouped_recipe",
    "recipe",
]

# `Group` in kernels/include/groups.hpp
GROUP = np.dtype(
    [
        *[("a", "<u8"), ("b", "<u8"), ("d", "<u8", 4), ("e", "<u8")],
        *[("lda", "<i8"), ("ldb", "<i8"), ("ldd", "<i8", 4), ("lde", "<i8")],
        *[("m", "<i4"), ("n", "<i4"), ("k", "<i4"), ("first_tile", "<i4")],
    ]
)


class Unavailable(ArgumentError):
    """The kernel needs instructions that this device lacks. `device` names one that has them."""

    def __init__(self, message: str, device: str = "sim:mi300x") -> None:
        super().__init__(message)
        self.device = device


@dataclass(frozen=True)
class Recipe:
    """How to compile and launch one kernel. Its arguments, by convention, are:

    plain    A, B, C, M, N, K
    strided  A, B, C, M, N, K, lda, ldb, ldc, partials, arrivals
    grouped  groups, group_count, partials, arrivals
    """

    name: str
    source: Source
    convention: Literal["plain", "strided", "grouped"]
    block: int
    tile: tuple[int, int, int]
    multiples: tuple[int, int, int] = (1, 1, 1)  # what M, N and K must be multiples of
    dtype: str = "fp16"
    layout: str = "rcr"
    config: GemmConfig | None = None
    shared_bytes: int = 0

    def tiles(self, m: int, n: int) -> int:
        """Work items: one workgroup each, unless the kernel is persistent."""
        return tile_count(m, n, self.tile) * (self.config.split_k if self.config else 1)

    def workspace(self, tiles: int) -> tuple[int, int]:
        """The bytes of `partials` and the length of `arrivals`, which must start as zeros."""
        if self.config is None or self.config.split_k == 1:
            return 0, 0
        return tiles * self.tile[0] * self.tile[1] * 4, tiles

    def require_multiples(self, m: int, n: int, k: int) -> None:
        sizes = zip("MNK", (m, n, k), self.multiples, strict=True)
        needs = [f"{axis} to be a multiple of {of}" for axis, size, of in sizes if size % of]
        if needs:
            raise ArgumentError(
                f"{self.name} works on whole tiles, so it cannot do {m}×{n}×{k}: it needs "
                f"{' and '.join(needs)}. With kernel=None, any shape will do."
            )


@dataclass(frozen=True)
class Entry:
    """A kernel with a file of its own, which takes (A, B, C, M, N, K)."""

    file: str
    tile: tuple[int, int, int]
    multiples: tuple[int, int, int] = (1, 1, 1)
    block: int = 256
    # Each parameter's allowed values, with its default first.
    parameters: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    # The kernel's C++ name, from the dtype, the layout and the parameters. None: the only kernel.
    instantiate: Callable[..., str] | None = None
    dtypes: tuple[str, ...] = ("fp16",)
    layouts: tuple[str, ...] = ("rcr",)
    targets: tuple[str, ...] | None = None  # None: every one
    narrow_offsets: bool = False  # 32 bits must reach all of A, all of B and a tile's rows of C


def _padding_k_first(padding: str, warp_tile_k: int, pad: int, **_: str) -> str:
    pad_a, pad_b = pad * (padding != "none"), pad * (padding == "both")
    return f"padding_k_first<{pad_a}, {pad_b}, {warp_tile_k}>"


def _mfma_16x16x16(padding: str, warp_tile_k: int, pad: int, **_: str) -> str:
    return _padding_k_first(padding, warp_tile_k, pad).replace("padding_k_first", "mfma_16x16x16")


def _scheduled(
    tile: tuple[int, int, int], layouts: tuple[str, ...], targets: tuple[str, ...]
) -> Entry:
    """A file that tuning.schedule generates, with a kernel for each layout."""
    name = "scheduled_{}x{}x{}".format(*tile)

    def instantiate(dtype: str, layout: str) -> str:
        return f"{name}_{layout}<{'half' if dtype == 'fp16' else 'bfloat16'}>"

    return Entry(
        f"scheduled/{name}.hip",
        tile,
        instantiate=instantiate,
        dtypes=("fp16", "bf16"),
        layouts=layouts,
        targets=targets,
        narrow_offsets=True,
    )


_LESSON_TILE = (256, 128, 32)
_PADDING = {"padding": ("both", "a", "none"), "pad": (8, 16, 24, 32)}

ENTRIES = {
    "naive": Entry("01_naive.hip", (16, 16, 1)),
    "lds_tiled": Entry("02_lds_tiled.hip", (64, 64, 16)),
    "mfma_32x32x8": Entry("03_mfma_32x32x8.hip", _LESSON_TILE, _LESSON_TILE),
    "padding_k_first": Entry(
        "04_padding_k_first.hip",
        _LESSON_TILE,
        _LESSON_TILE,
        parameters=_PADDING | {"warp_tile_k": (16, 8)},
        instantiate=_padding_k_first,
    ),
    "mfma_16x16x16": Entry(
        "05_mfma_16x16x16.hip",
        _LESSON_TILE,
        _LESSON_TILE,
        parameters=_PADDING | {"warp_tile_k": (16, 32)},
        instantiate=_mfma_16x16x16,
    ),
    "xor_swizzle": Entry("06_xor_swizzle.hip", _LESSON_TILE, _LESSON_TILE),
    "scheduled_192x256x64": _scheduled((192, 256, 64), ("rcr", "ccr"), ("gfx950",)),
    "scheduled_256x192x64": _scheduled((256, 192, 64), ("rcr", "ccr"), ("gfx950",)),
    "scheduled_256x256x32": _scheduled((256, 256, 32), ("rcr",), ("gfx942", "gfx950")),
}

LADDER = (
    "naive",
    "lds_tiled",
    "mfma_32x32x8",
    "padding_k_first",
    "mfma_16x16x16",
    "xor_swizzle",
    "pipelined",
)
NAMES = (*ENTRIES, "pipelined")
_TRAITS = tuple(trait.name for trait in fields(GemmConfig))


def recipe(
    kernel: str | GemmConfig | None,
    target: str,
    compute_units: int,
    operands: Operands,
    **parameters: Any,
) -> Recipe:
    """A course kernel, an instance of the template, or (for None) the instance that fits best."""
    if isinstance(kernel, str) and kernel in ENTRIES:
        found = _entry_recipe(kernel, target, operands, parameters)
    else:
        config = _config(kernel, target, compute_units, [operands], parameters)
        name = kernel if isinstance(kernel, str) else config.name
        found = _template_recipe(name, "07_pipelined.hip", "pipelined", config, target)
    found.require_multiples(operands.m, operands.n, operands.k)
    return found


def grouped_recipe(
    kernel: str | GemmConfig | None,
    target: str,
    compute_units: int,
    groups: Sequence[Operands],
    d_count: int = 0,
    op: str = "multiply",
    persistent: bool = True,
    lds_buffers: int = 1,
) -> Recipe:
    """A GemmConfig is taken as it is: its own `persistent` and `lds_buffers` count."""
    if isinstance(kernel, str) and kernel in ENTRIES:
        raise ArgumentError(f"{kernel} does one GEMM. For groups, give a GemmConfig or None.")
    options = {"persistent": persistent, "lds_buffers": lds_buffers}
    traits = {} if isinstance(kernel, GemmConfig) else options
    config = _config(kernel, target, compute_units, groups, traits)
    name = "persistent_grouped" if config.persistent else "grouped"
    file = f"{14 if config.persistent else 12}_{name}.hip"
    operation = operation_cpp(op, d_count, "int" if config.dtype == "int8" else "float")
    found = _template_recipe(name, file, name, config, target, operation)
    for group in groups:
        found.require_multiples(group.m, group.n, group.k)
    return found


def _config(
    kernel: object,
    target: str,
    compute_units: int,
    problems: Sequence[Operands],
    traits: dict[str, Any],
) -> GemmConfig:
    _require_known("trait", traits, _TRAITS)
    if isinstance(kernel, GemmConfig):
        config = replace(kernel, **traits)
        for problem in problems:
            _require_operands(config.name, problem, (config.dtype,), (config.layout,))
        return instances.fitted(config, problems)
    if kernel is None:
        return instances.choose(problems, target, compute_units, **traits)
    _require_known("kernel", [str(kernel)], NAMES)
    return instances.best(problems, target, compute_units, **traits)


def _template_recipe(
    name: str, file: str, function: str, config: GemmConfig, target: str, operation: str = ""
) -> Recipe:
    nvidia = target.startswith("sm_")
    if nvidia and 4 in config.warp_tile:
        raise Unavailable("The 4x64x16 and 64x4x16 warp tiles are AMD's alone.")
    if nvidia and config.dtype in ("fp8", "bf8") and int(target[3:].rstrip("af")) < 89:
        raise Unavailable(f"{target} has no {config.dtype} matrix instructions.")
    instance = config.cpp("Instance", "Operation" if operation else "Identity")
    text = "\n".join(filter(None, [_read(file), operation, instance]))
    return Recipe(
        name,
        Source(text, file, f"{function}<Instance>"),
        "grouped" if operation else "strided",
        config.threads,
        config.tile,
        config.multiples,
        config.dtype,
        config.layout,
        config,
        shared_bytes=config.lds_bytes if nvidia else 0,  # CUDA caps a static array at 48 KiB
    )


def _entry_recipe(name: str, target: str, operands: Operands, given: dict[str, Any]) -> Recipe:
    entry = ENTRIES[name]
    if entry.targets and target not in entry.targets:
        device = "sim:mi300x" if "gfx942" in entry.targets else "sim:mi355x"
        raise Unavailable(f"{name} is written for {' and '.join(entry.targets)}.", device)
    _require_operands(name, operands, entry.dtypes, entry.layouts)
    m, n, k = operands.m, operands.n, operands.k
    if entry.narrow_offsets and (max(m, n) * k >= 2**31 or entry.tile[0] * n >= 2**30):
        raise ArgumentError(
            f"{name} has 32-bit offsets, so it cannot do {m}×{n}×{k}: A and B must each be under "
            "4 GiB, and one tile's rows of C under 2 GiB. With kernel=None, any size will do."
        )
    _require_known(f"{name} parameter", given, tuple(entry.parameters))
    for parameter, value in given.items():
        if value not in entry.parameters[parameter]:
            allowed = ", ".join(map(repr, entry.parameters[parameter]))
            raise ArgumentError(f"{name}'s {parameter} is {value!r}. Choose from {allowed}.")
    defaults = {parameter: values[0] for parameter, values in entry.parameters.items()}
    changed = ", ".join(f"{key}={value}" for key, value in given.items() if value != defaults[key])
    function = None
    if entry.instantiate:
        function = entry.instantiate(
            dtype=operands.dtype, layout=operands.layout, **defaults | given
        )
    return Recipe(
        f"{name}({changed})" if changed else name,
        Source(_read(entry.file), entry.file.rpartition("/")[2], function),
        "plain",
        entry.block,
        entry.tile,
        entry.multiples,
        operands.dtype,
        operands.layout,
    )


def _require_operands(
    name: str, operands: Operands, dtypes: Sequence[str], layouts: Sequence[str]
) -> None:
    for given, allowed in ((operands.dtype, dtypes), (operands.layout, layouts)):
        if given not in allowed:
            raise ArgumentError(f"{name} takes {' or '.join(allowed)} matrices, not {given}.")


def _require_known(
    what: str, names: Sequence[str] | Mapping[str, Any], known: Sequence[str]
) -> None:
    for name in names:
        if name not in known:
            guess = "".join(f" Did you mean {g}?" for g in get_close_matches(name, known, 1))
            choices = f"Choose from {', '.join(known)}." if known else "It has none."
            raise ArgumentError(f"There is no {what} called {name!r}.{guess} {choices}")


def _read(file: str) -> str:
    return (KERNELS / file).read_text(encoding="utf-8")
