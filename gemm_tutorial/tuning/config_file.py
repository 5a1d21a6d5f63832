"""Read a Composable Kernel Tile Engine config, flat or nested, into one list of values per key."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar, get_args

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from .. import limits
from ..config import LARGEST_TILE_EDGE
from ..errors import ArgumentError

MAX_FILE_BYTES = 2**20
MAX_VALUES = 4096  # for one key

T = TypeVar("T")


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value:
            raise ValueError(f"the key {key!r} appears twice")
    return found


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):  # pydantic would take true for 1
        raise ValueError(f"it has {str(value).lower()}, and needs a whole number")
    return value


_Whole = Annotated[int, BeforeValidator(_not_a_switch)]
_Folded = BeforeValidator(_folded)
_Size = Annotated[_Whole, Field(gt=0, le=LARGEST_TILE_EDGE)]
_Order = Annotated[Literal["r", "c"], _Folded]
_Input = Annotated[Literal["fp16", "bf16", "fp8", "bf8", "int8"], _Folded]
_Output = Annotated[Literal["fp16", "bf16", "int32"], _Folded]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        return _unique([(_folded(k), v) for k, v in data.items()]) if type(data) is dict else data


class _Values(_Section, Generic[T]):
    values: Annotated[list[T], Field(min_length=1, max_length=MAX_VALUES)]

    def listed(self) -> list[T]:
        return list(dict.fromkeys(self.values))


class _Sizes(_Section):
    values: Annotated[list[_Size], Field(max_length=MAX_VALUES)] | None = None
    min: _Size | None = None
    max: Annotated[_Whole, Field(gt=0)] | None = None
    step: Annotated[_Whole, Field(gt=0)] = 1
    exclude: list[_Whole] = []

    def listed(self) -> list[int]:
        candidates: Sequence[int]
        if self.values is not None:
            candidates = self.values
        elif self.min is None or self.max is None:
            raise ValueError("it needs `values`, or `min` and `max` with an optional `step`")
        elif (count := (self.max - self.min) // self.step + 1) > MAX_VALUES:
            raise ValueError(f"the range has {count:,} values, and the limit is {MAX_VALUES:,}")
        elif self.max > LARGEST_TILE_EDGE:
            raise ValueError(f"`max` is {self.max:,}, and the limit is {LARGEST_TILE_EDGE:,}")
        elif self.min > self.max:
            raise ValueError(f"the range is empty: `min` {self.min} is above `max` {self.max}")
        else:
            candidates = range(self.min, self.max + 1, self.step)
        excluded = set(self.exclude)
        if kept := [value for value in dict.fromkeys(candidates) if value not in excluded]:
            return kept
        cause = "`exclude` removes every value" if candidates else "`values` lists nothing"
        raise ValueError(f"it is empty: {cause}. It needs at least one whole number above 0")

    @model_validator(mode="after")
    def _is_usable(self) -> "_Sizes":
        self.listed()
        return self


class _Problem(_Section):
    layout_a: _Values[_Order] | None = None
    layout_b: _Values[_Order] | None = None
    layout_c: _Values[Annotated[Literal["r"], _Folded]] | None = None
    datatype: _Values[_Input] | None = None
    datatype_a: _Values[_Input] | None = None
    datatype_b: _Values[_Input] | None = None
    datatype_c: _Values[_Output] | None = None


class _Tiles(_Section):
    tile_m: _Sizes
    tile_n: _Sizes
    tile_k: _Sizes
    warp_m: _Sizes
    warp_n: _Sizes
    warp_k: _Sizes
    warp_tile_m: _Sizes
    warp_tile_n: _Sizes
    warp_tile_k: _Sizes


class _Traits(_Section):
    pipeline: _Values[Annotated[Literal["mem", "compv3", "compv4"], _Folded]]
    scheduler: _Values[Annotated[Literal["intrawave", "interwave"], _Folded]]
    epilogue: _Values[Annotated[Literal["default", "cshuffle"], _Folded]]
    pad_m: _Values[bool] = Field(validation_alias=AliasChoices("pad_m", "kpadm"))
    pad_n: _Values[bool] = Field(validation_alias=AliasChoices("pad_n", "kpadn"))
    pad_k: _Values[bool] = Field(validation_alias=AliasChoices("pad_k", "kpadk"))
    persistent: _Values[bool] = _Values[bool](values=[False])


def _only_false(value: Any) -> Any:
    """Files write these as false, [false] or {"values": [false]}."""
    given = value.get("values", value) if isinstance(value, dict) else value
    if not all(item is False for item in (given if isinstance(given, list) else [given])):
        raise ValueError("we do not build this trait, so it may only be false")
    return False


class _Options(_Section):
    k_block_per_cu: Annotated[_Whole, Field(ge=1, le=8)] = 1
    permute_n: Annotated[bool, BeforeValidator(_only_false)] = False
    structured_sparsity: Annotated[bool, BeforeValidator(_only_false)] = False


class _Nested(_Options):
    problem: _Problem = _Problem()
    tile_config: _Tiles
    trait_config: _Traits


class _Flat(_Options, _Problem, _Tiles, _Traits):
    pass


@dataclass(frozen=True)
class ConfigFile:
    name: str
    values: dict[str, list[Any]]  # for every tile and trait key, and the problem keys that it has
    workgroups_per_cu: int


def read(path: str | Path) -> ConfigFile:
    if not isinstance(path, str | PathLike):
        raise ArgumentError(f"A config is a JSON file's path or a dict, not {path!r:.60}.")
    name = str(path)
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ArgumentError(
            f"{name} cannot be read: {getattr(error, 'strerror', error)}."
        ) from None
    limits.require_at_most(len(content), MAX_FILE_BYTES, f"The size in bytes of {name}")
    try:
        data = json.loads(content, object_pairs_hook=_unique)  # finds UTF-8, -16, -32 and BOMs
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"{name} is not valid JSON: {error}.") from None
    return parse(data, name)


def parse(data: Any, name: str) -> ConfigFile:
    if not isinstance(data, dict):
        raise ArgumentError(f"{name} must hold a JSON object, with tile_config and trait_config.")
    flat = any(_folded(key) in _Tiles.model_fields.keys() - {"description"} for key in data)
    nested = any(_folded(key) == "tile_config" for key in data) or not flat
    schema = _Nested if nested else _Flat
    try:
        config = schema.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        problems = sorted(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        lines = [f"{name}: {_explain(schema, found)}." for found in problems[:5]]
        raise ArgumentError("\n".join(lines)) from None
    sections: list[BaseModel] = [config]
    if isinstance(config, _Nested):
        sections = [config.problem, config.tile_config, config.trait_config]
    values = {
        key: value.listed()
        for section in sections
        for key, value in section
        if isinstance(value, _Values | _Sizes)
    }
    return ConfigFile(name, values, config.k_block_per_cu)


def _explain(schema: type[BaseModel], found: Any) -> str:
    keys = [part for part in found["loc"] if isinstance(part, str)]
    where = ".".join(keys) or "the file"
    if found["type"] == "extra_forbidden":
        for key in keys[:-1]:
            annotation: Any = {"kpadm": _Values, "kpadn": _Values, "kpadk": _Values}.get(key)
            annotation = annotation or schema.model_fields[key].annotation
            schema = annotation if isinstance(annotation, type) else get_args(annotation)[0]
        return f"{where} is not a known key. Allowed there: {', '.join(schema.model_fields)}"
    if found["type"] == "missing":
        return f"{where} is missing"
    if found["type"] == "value_error":
        return f"{where}: {found['ctx']['error']}"
    if found["type"] == "model_type":
        return f'{where} must be an object, such as {{"values": [...]}} for a key'
    if found["type"] == "literal_error":
        return f"{where} has {found['input']!r:.60}; we build {found['ctx']['expected']}"
    return f"{where} has {found['input']!r:.60}: {found['msg']}"
