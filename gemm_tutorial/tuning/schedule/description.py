"""A schedule as plain data: for each stream, the MFMA slot of each of its instructions.

Slot s is the gap after MFMA s, and slot -1 is before the first. A wait is a pair: its slot, and how
many instructions it lets stay unfinished.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, StrictInt, TypeAdapter, ValidationError

from ...errors import ArgumentError
from .loop import STREAMS, WAITS, Loop

FORMAT = 1
MAX_STREAM_LENGTH = 256

Path = Mapping[str, tuple[Any, ...]]  # what one SIMD runs: slots, or (slot, count) for waits


class Step(NamedTuple):
    """One instruction of an iteration."""

    stream: str  # or "mfma"
    number: int  # within its stream
    slot: int
    allowed: int = 0  # for a wait

    def __str__(self) -> str:
        if self.stream == "mfma":
            return f"MFMA {self.number}"
        return f"{self.stream}[{self.number}] at slot {self.slot}"


def per_simd(*lists: Iterable[Any]) -> dict[str, list[list[Any]]]:
    """A stream that differs between SIMDs: two lists for the even and odd ones, or four."""
    return {"per_simd": [list(entries) for entries in lists]}


@dataclass(frozen=True)
class Schedule:
    loop: Loop
    paths: tuple[Path, ...]  # SIMD i runs path i % len(paths)

    def steps(self, path: int = 0) -> list[Step]:
        """One iteration, in the order in which it is issued."""
        steps = [Step("mfma", slot, slot) for slot in range(self.loop.mfmas)]
        for stream in STREAMS:
            for number, entry in enumerate(self.paths[path][stream]):
                steps.append(Step(stream, number, *(entry if stream in WAITS else [entry])))
        return sorted(steps, key=lambda step: step.slot)  # stable: ties keep the order above

    def to_data(self) -> dict[str, Any]:
        """What `describe` takes. It can be saved as JSON."""
        data = {"format": FORMAT, "tile": self.loop.tile, "layout": self.loop.layout}
        for stream in STREAMS:
            lists = [path[stream] for path in self.paths]
            data[stream] = list(lists[0]) if len(set(lists)) == 1 else per_simd(*lists)
        return data

    def replace(self, **changes: Any) -> "Schedule":
        """A copy with other slots for these streams."""
        return describe(self.to_data(), **changes)

    def __repr__(self) -> str:
        return "\n".join(f"{key:>13}: {value}" for key, value in self.to_data().items())


def require_schedule(schedule: object) -> Schedule:
    if not isinstance(schedule, Schedule):
        raise ArgumentError(f"Expected a schedule from describe(), not {type(schedule).__name__}.")
    return schedule


_Bounded = Field(max_length=MAX_STREAM_LENGTH)
_Number = Annotated[StrictInt, Field(gt=-(2**31), lt=2**31)]
_SLOTS: TypeAdapter = TypeAdapter(Annotated[tuple[_Number, ...], _Bounded])
_PAIRS: TypeAdapter = TypeAdapter(Annotated[tuple[tuple[_Number, _Number], ...], _Bounded])
_HEADER: dict[str, tuple[TypeAdapter, str]] = {
    "tile": (TypeAdapter(tuple[_Number, _Number, _Number]), "three whole numbers: M, N and K"),
    "layout": (TypeAdapter(str), "a name such as 'rcr'"),
    "format": (TypeAdapter(Literal[1]), f"{FORMAT}, the only format that this version reads"),
}


def describe(data: Mapping[str, Any] | None = None, /, **entries: Any) -> Schedule:
    """Make a schedule from a `tile`, a `layout` and streams, given as keywords or as a dict.

    Only the form is checked here. Whether the schedule is safe is for `validate` to say.
    """
    if not isinstance(data, Mapping | None):
        raise ArgumentError(f"A schedule is a dict of streams, not a {type(data).__name__}.")
    entries = {"format": FORMAT, "layout": "rcr", "tile": None, **(data or {}), **entries}
    for key in entries:
        if key not in (*_HEADER, *STREAMS):
            raise ArgumentError(f"There is no stream {key!r}. There are {', '.join(STREAMS)}.")
    header = {key: _parse(key, entries[key], *form) for key, form in _HEADER.items()}
    streams = {stream: _lists(stream, entries.get(stream, ())) for stream in STREAMS}
    paths = tuple(
        {stream: lists[simd % len(lists)] for stream, lists in streams.items()}
        for simd in range(max(map(len, streams.values())))
    )
    return Schedule(Loop(header["tile"], header["layout"].lower()), paths)


def _lists(stream: str, value: Any) -> list[tuple[Any, ...]]:
    lists: Any = [value]
    if isinstance(value, Mapping):
        lists = value["per_simd"] if set(value) == {"per_simd"} else None
        if not isinstance(lists, list | tuple) or len(lists) not in (1, 2, 4):
            raise ArgumentError(f"{stream}: per_simd takes two lists (even and odd SIMDs) or four.")
    form, what = (_PAIRS, "(slot, count) pairs") if stream in WAITS else (_SLOTS, "whole numbers")
    wanted = f"a list of up to {MAX_STREAM_LENGTH} {what}"
    return [_parse(stream, entries, form, wanted) for entries in lists]


def _parse(key: str, value: Any, form: TypeAdapter, wanted: str) -> Any:
    try:
        return form.validate_python(value)
    except ValidationError as error:
        raise ArgumentError(f"{key} must be {wanted}: {error.errors()[0]['msg']}.") from None
