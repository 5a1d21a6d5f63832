"""The instances that a tile config describes, and why each other combination is not one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from .. import devices, limits
from ..config import GemmConfig
from ..devices.base import Device
from ..dtypes import output_of
from ..errors import ArgumentError
from ..problem import LAYOUTS
from .rules import RULES, WAVES, Rule, Target, ck_shape

if TYPE_CHECKING:
    from .config_file import ConfigFile

EXAMPLES = Path(__file__).with_name("examples")  # small configs of our own
MAX_COMBINATIONS = 10**9  # in the file, before any rule
MAX_CANDIDATES = 100_000  # left after rules 1 to 3: these are looked at one by one

_SHAPES = {"tile": "tile", "waves": "warp", "warp_tile": "warp_tile"}  # our name: the file's prefix
_FREE_TRAITS = ("epilogue", "pad_m", "pad_n", "pad_k", "persistent")  # no rule looks at these
_DTYPES = get_args(GemmConfig.__annotations__["dtype"])


@dataclass(frozen=True)
class Rejection:
    traits: dict[str, Any]
    rule: int  # the first that it breaks
    reason: str


class Configs(list[GemmConfig]):
    """The valid instances, as a list that can also say what became of the other combinations."""

    def __init__(self, file: "ConfigFile", target: Target, layout: str) -> None:
        self.file, self.target = file, target
        values = file.values
        free = list(product(*(values[trait] for trait in _FREE_TRAITS)))
        counts = {trait: prod(map(len, self._axes(trait))) for trait in _SHAPES}
        counts["pipeline"] = len(values["pipeline"]) * len(values["scheduler"])
        total = prod(counts.values()) * len(free)
        limits.require_at_most(total, MAX_COMBINATIONS, f"{file.name}: the number of combinations")

        # Rules 1 to 3 look at different traits, so each filters its own without the others.
        pairs = product(values["pipeline"], values["scheduler"])
        kept: dict[str, list[Any]] = {
            "pipeline": [pair for pair in pairs if not RULES[0].objection(target, *pair)],
            "waves": [waves for waves in WAVES if self._lists("waves", waves)],
            "warp_tile": [tile for tile in target.warp_tiles if self._lists("warp_tile", tile)],
        }
        left = [total]
        for trait, allowed in kept.items():
            left.append(left[-1] // counts[trait] * len(allowed))
        what = f"{file.name}: the number of combinations that pass rules 1 to 3"
        limits.require_at_most(left[-1], MAX_CANDIDATES, what)

        tiles = product(*self._axes("tile")) if left[-1] else ()
        shapes = product(tiles, kept["waves"], kept["warp_tile"])
        dividing = [shape for shape in shapes if not RULES[3].objection(target, *shape)]
        fixed: dict[str, Any] = {"dtype": target.dtype, "layout": layout}
        fixed["min_workgroups_per_cu"] = file.workgroups_per_cu
        super().__init__(
            GemmConfig(
                tile,
                waves[:2],
                warp_tile,
                pipeline=pipeline,
                scheduler=scheduler,
                **dict(zip(_FREE_TRAITS, others, strict=True)),
                **fixed,
            )
            for tile, waves, warp_tile in dividing
            for pipeline, scheduler in kept["pipeline"]
            if not RULES[4].objection(target, tile, pipeline)
            for others in free
        )
        left += [len(dividing) * len(kept["pipeline"]) * len(free), len(self)]
        stages = ["combinations in the file", *(f"rule {r.number}: {r.title}" for r in RULES)]
        self.funnel = dict(zip(stages, left, strict=True))  # how many are left after each

    def why(self, **traits: Any) -> str:
        """Why a combination was rejected: `why(tile=(256, 256, 128), pipeline="compv4")`.

        Give any of tile, waves, warp_tile, pipeline and scheduler. Each rule that they settle is
        applied.
        """
        given = {trait: self._trait(trait, value) for trait, value in traits.items()}
        reasons = [
            f"Rule {rule.number} ({rule.title}): {reason}."
            for rule, reason in self._objections(given)
        ]
        reasons += [
            f"The file does not list {trait} {ck_shape(value) if trait in _SHAPES else value}."
            for trait, value in given.items()
            if not self._lists(trait, value)
        ]
        unsettled = {trait for rule in RULES for trait in rule.traits} - set(given)
        rest = f" It also depends on {', '.join(sorted(unsettled))}." if unsettled else ""
        return "\n".join(reasons) or f"No rule rejects that.{rest}"

    def rejected(self) -> Iterator[Rejection]:
        """Every combination that a rule rejects, one at a time."""
        names = (*_SHAPES, "pipeline", "scheduler", *_FREE_TRAITS)
        for flat in product(*(axis for name in names for axis in self._axes(name))):
            traits = dict(zip(names, (flat[:3], flat[3:6], flat[6:9], *flat[9:]), strict=True))
            if found := next(self._objections(traits), None):
                yield Rejection(traits, found[0].number, found[1])

    def __repr__(self) -> str:
        title = f"{len(self):,} {self.target.dtype} instances for {self.target.model}"
        return "\n".join([title, *(f"{n:>10,}  {stage}" for stage, n in self.funnel.items())])

    def _objections(self, traits: dict[str, Any]) -> Iterator[tuple[Rule, str]]:
        for rule in RULES:
            arguments = [traits[trait] for trait in rule.traits if trait in traits]
            if len(arguments) == len(rule.traits) and (
                reason := rule.objection(self.target, *arguments)
            ):
                yield rule, reason

    def _axes(self, trait: str) -> list[list[Any]]:
        keys = [f"{_SHAPES[trait]}_{axis}" for axis in "mnk"] if trait in _SHAPES else [trait]
        return [self.file.values[key] for key in keys]

    def _lists(self, trait: str, value: Any) -> bool:
        parts = value if trait in _SHAPES else [value]
        return all(part in axis for part, axis in zip(parts, self._axes(trait), strict=True))

    def _trait(self, trait: str, value: Any) -> Any:
        if trait not in (known := (*_SHAPES, "pipeline", "scheduler", *_FREE_TRAITS)):
            raise ArgumentError(f"There is no trait {trait!r}. There are {', '.join(known)}.")
        if trait not in _SHAPES:
            return value.lower() if isinstance(value, str) else value
        sizes = tuple(value) if isinstance(value, Sequence) else ()
        sizes += (1,) * (trait == "waves" and len(sizes) == 2)
        if len(sizes) != 3 or not all(isinstance(size, int) and size > 0 for size in sizes):
            raise ArgumentError(f"{trait} is {value!r}, and must be three sizes: M, N and K.")
        return sizes


def load_configs(
    path: str | Path | dict[str, Any],
    device: str | Device | None = None,
    dtype: str | None = None,
    layout: str | None = None,
) -> Configs:
    """The valid instances in a Composable Kernel Tile Engine config, for this device.

    `path` may also be the file's contents, as a dict. The instances are fp16 and rcr unless the
    file or the arguments say otherwise.
    """
    from . import config_file  # pydantic is slow to import, and a sweep's workers do not need it

    file = config_file.parse(path, "config") if isinstance(path, dict) else config_file.read(path)
    chosen = devices.device(device)
    target = Target(chosen.model, chosen.chip.arch, chosen.lds_bytes, _dtype(file, dtype))
    return Configs(file, target, _layout(file, layout))


def _dtype(file: "ConfigFile", given: str | None) -> str:
    keys = ["datatype", "datatype_a", "datatype_b"]
    dtype = _settle(file, keys, "dtype", _known(file, "dtype", given, _DTYPES), "fp16")
    if output_of(dtype) not in (listed := file.values.get("datatype_c", [output_of(dtype)])):
        raise ArgumentError(
            f"{file.name}: datatype_c is {', '.join(listed)}, but {dtype} gives {output_of(dtype)}."
        )
    return dtype


def _layout(file: "ConfigFile", given: str | None) -> str:
    layout = _known(file, "layout", given, LAYOUTS)
    a = _settle(file, ["layout_a"], f"layout={layout!r}", layout and layout[0], "r")
    b = _settle(file, ["layout_b"], f"layout={layout!r}", layout and layout[1], "c")
    return f"{a}{b}r"


def _known(
    file: "ConfigFile", what: str, given: str | None, allowed: tuple[str, ...]
) -> str | None:
    if given is not None and str(given).lower() not in allowed:
        raise ArgumentError(f"{file.name}: {what} is {given!r}; it may be {', '.join(allowed)}.")
    return given and given.lower()


def _settle(
    file: "ConfigFile", keys: list[str], argument: str, given: str | None, default: str
) -> str:
    """The one value that the caller and each of these keys agree on."""
    lists = {key: file.values[key] for key in keys if key in file.values}
    source = f"the argument {argument} asks for"
    if given is None and lists:
        key, first = next(iter(lists.items()))
        if len(first) > 1:
            raise ArgumentError(
                f"{file.name}: {key} lists {', '.join(first)}. A sweep is for one problem, so "
                f"choose one with {argument.partition('=')[0]}=."
            )
        given, source = first[0], f"{key} is"
    for key, allowed in lists.items():
        if given not in allowed:
            listed = ", ".join(allowed)
            raise ArgumentError(f"{file.name}: {key} allows {listed}, but {source} {given}.")
    return given or default
