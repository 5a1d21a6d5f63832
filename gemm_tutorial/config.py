"""The traits that pick one instance of the GEMM template, as in kernels/include/traits.hpp."""

from dataclasses import dataclass
from typing import Literal, get_args, get_origin

from .errors import ArgumentError
from .sim.chips import LANES, MAX_THREADS_PER_WORKGROUP

CPP_TYPES = {"fp16": "half", "bf16": "bfloat16", "fp8": "fp8", "bf8": "bf8", "int8": "int8"}
_OPERATIONS = {"multiply": " * ", "add": " + "}

# By bytes per input. An instruction that a chip lacks is built from several narrower ones.
WARP_TILES = {
    2: ((32, 32, 8), (32, 32, 16), (16, 16, 16), (16, 16, 32), (4, 64, 16), (64, 4, 16)),
    1: ((32, 32, 16), (32, 32, 32), (32, 32, 64), (16, 16, 32), (16, 16, 64), (16, 16, 128)),
}
LARGEST_TILE_EDGE = 4096


@dataclass(frozen=True)
class GemmConfig:
    """One instance of the template. It is accepted wherever a kernel's name is."""

    tile: tuple[int, int, int] = (128, 128, 64)  # M, N and K of one workgroup's step
    waves: tuple[int, int] = (2, 2)  # along M and N
    warp_tile: tuple[int, int, int] = (16, 16, 32)  # M, N and K of one matrix-core multiply
    dtype: Literal["fp16", "bf16", "fp8", "bf8", "int8"] = "fp16"
    layout: Literal["rcr", "rrr", "ccr", "crr"] = "rcr"  # A, B and C: row- or column-major
    lds_layout: Literal["plain", "k_first", "mn_first", "xor"] = "xor"
    pipeline: Literal["mem", "compv3", "compv4"] = "compv3"
    scheduler: Literal["intrawave", "interwave"] = "intrawave"
    epilogue: Literal["default", "cshuffle"] = "cshuffle"
    lds_buffers: Literal[1, 2] = 1  # compv4 always has two
    direct_to_lds: bool = False
    pad_m: bool = True  # False: M must be a multiple of the tile's, and goes unchecked
    pad_n: bool = True
    pad_k: bool = True
    tile_order: Literal["plain", "strips", "xcd"] = "xcd"
    strip: int = 4  # tiles high
    persistent: bool = False
    split_k: int = 1
    min_workgroups_per_cu: int = 1  # asks the compiler to leave registers for this many

    # These follow from the operands, and the catalog sets them for each launch.
    load_bytes: Literal[1, 2, 4, 8, 16] = 16  # the widest aligned access to A and B
    store_bytes: Literal[2, 4, 8, 16] = 16  # and to C and the Ds
    wide_offsets: bool = False  # one tile's rows span 2 GiB or more

    def __post_init__(self) -> None:
        for field, length in (("tile", 3), ("waves", 2), ("warp_tile", 3)):
            object.__setattr__(self, field, _sizes(field, getattr(self, field), length))
        for field, kind in GemmConfig.__annotations__.items():
            value = getattr(self, field)
            allowed = (False, True) if kind is bool else get_args(kind)
            if (kind is bool or get_origin(kind) is Literal) and value not in allowed:
                raise ArgumentError(f"{field} is {value!r}. Choose from {_listed(allowed)}.")
            if kind is int and not (isinstance(value, int) and 1 <= value <= 1024):
                raise ArgumentError(f"{field} is {value!r}, and must be from 1 to 1024.")
        if self.pipeline == "compv4":
            object.__setattr__(self, "lds_buffers", 2)
        if objection := self._objection():
            raise ArgumentError(objection)

    def _objection(self) -> str | None:
        if self.warp_tile not in (known := WARP_TILES[self.input_bytes]):
            choices = ", ".join(map(_shape, known))
            return f"{self.dtype} has no warp tile {_shape(self.warp_tile)}. Choose from {choices}."
        if self.threads > MAX_THREADS_PER_WORKGROUP:
            most = MAX_THREADS_PER_WORKGROUP // LANES
            return f"{_shape(self.waves)} waves are too many: a workgroup holds {most}."
        for axis, edge, waves, warp in zip(
            "MNK", self.tile, (*self.waves, 1), self.warp_tile, strict=True
        ):
            if edge % (waves * warp):
                return (
                    f"The tile's {axis} is {edge}, and must be a multiple of {waves * warp}: "
                    f"{waves} along {axis} times the warp tile's {warp}."
                )
        if self.scheduler == "interwave" and self.pipeline != "mem":
            return f"Only the mem pipeline has an interwave scheduler, not {self.pipeline}."
        return self._direct_to_lds_objection() if self.direct_to_lds else None

    def _direct_to_lds_objection(self) -> str | None:
        if self.pipeline == "mem":
            return "direct_to_lds needs compv3 or compv4: mem keeps its tiles in registers."
        if self.layout != "rcr":
            return "direct_to_lds needs the layout rcr: it cannot transpose on the way."
        if self.lds_layout not in ("plain", "xor"):
            return "direct_to_lds needs the LDS layout plain or xor: a wave's bytes land unbroken."
        if self.load_bytes < 16:
            return "direct_to_lds needs rows of A and B that start and end on 16-byte boundaries."
        if self.wide_offsets:
            return "direct_to_lds has 32-bit offsets, so a tile's rows must span less than 2 GiB."
        if any(rows * self.tile[2] * self.input_bytes % (16 * LANES) for rows in self.tile[:2]):
            return f"direct_to_lds needs tiles of A and B in whole waves of {16 * LANES} bytes."
        return None

    @property
    def input_bytes(self) -> int:
        return 2 if self.dtype in ("fp16", "bf16") else 1

    @property
    def output_bytes(self) -> int:
        return 4 if self.dtype == "int8" else 2

    @property
    def threads(self) -> int:
        return self.waves[0] * self.waves[1] * LANES

    @property
    def multiples(self) -> tuple[int, int, int]:
        """What M, N and K must be multiples of."""
        m, n, k = self.tile
        aligned_k = 16 // self.input_bytes if self.direct_to_lds else 1
        return 1 if self.pad_m else m, 1 if self.pad_n else n, aligned_k if self.pad_k else k

    @property
    def lds_bytes(self) -> int:
        """The size of `Lds` in gemm.hpp: the main loop and the epilogue take turns in it."""
        m, n, k = self.tile
        row_bytes = k * self.input_bytes
        padding = {"k_first": 16 * (m + n), "mn_first": 2 * row_bytes}.get(self.lds_layout, 0)
        main_loop = self.lds_buffers * ((m + n) * row_bytes + padding)
        rows, columns, _ = self.warp_tile
        shuffle = self.waves[0] * self.waves[1] * rows * (columns + 4) * 4
        return max(main_loop, shuffle if self.epilogue == "cshuffle" else 0)

    @property
    def name(self) -> str:
        """The tile and pipeline, and then only the choices that are not the usual ones."""
        unusual = {
            "interwave": self.scheduler == "interwave",
            "2buffers": self.lds_buffers == 2 and self.pipeline != "compv4",
            "direct": self.direct_to_lds,
            f"{self.lds_layout}_lds": self.lds_layout != "xor",
            "unshuffled": self.epilogue == "default",
            f"{self.tile_order}_order": self.tile_order != "xcd",
            "persistent": self.persistent,
            f"split{self.split_k}": self.split_k > 1,
        }
        shapes = map(_shape, (self.tile, self.waves, self.warp_tile))
        return "_".join([self.pipeline, *shapes, *(word for word in unusual if unusual[word])])

    def cpp(self, name: str = "Instance", operation: str = "Identity") -> str:
        """The struct that the kernels take as their template argument."""
        orders = {"r": "Major::Row", "c": "Major::Column"}
        constants = [
            "int BM = {}, BN = {}, BK = {}".format(*self.tile),
            "int WavesM = {}, WavesN = {}".format(*self.waves),
            "int MmaM = {}, MmaN = {}, MmaK = {}".format(*self.warp_tile),
            f"auto MajorA = {orders[self.layout[0]]}, MajorB = {orders[self.layout[1]]}",
            f"auto Layout = LdsLayout::{_camel(self.lds_layout)}",
            f"auto Pipeline = Pipelines::{_camel(self.pipeline)}",
            f"auto Scheduler = Schedulers::{_camel(self.scheduler)}",
            f"auto Epilogue = Epilogues::{_camel(self.epilogue)}",
            f"auto Order = TileOrder::{_camel(self.tile_order)}",
            f"int LdsBuffers = {self.lds_buffers}, Strip = {self.strip}, SplitK = {self.split_k}",
            f"int MinWorkgroupsPerCu = {self.min_workgroups_per_cu}",
            f"int LoadBytes = {self.load_bytes}, StoreBytes = {self.store_bytes}",
            f"bool {self._flags('pad_m', 'pad_n', 'pad_k')}",
            f"bool {self._flags('direct_to_lds', 'persistent', 'wide_offsets')}",
        ]
        return (
            f"struct {name} {{\n"
            f"    using Input = {CPP_TYPES[self.dtype]};\n"
            f"    using Op = {operation};\n"
            + "".join(f"    static constexpr {constant};\n" for constant in constants)
            + "};\n"
        )

    def _flags(self, *fields: str) -> str:
        return ", ".join(f"{_camel(f)} = {str(bool(getattr(self, f))).lower()}" for f in fields)


def operation_cpp(op: str, d_count: int, accumulator: str = "float") -> str:
    """`struct Operation`, for "multiply", "add", or a HIP expression in c, d0, d1 and so on."""
    names = ["c", *(f"d{i}" for i in range(d_count))]
    expression = _OPERATIONS[op].join(names) if op in _OPERATIONS else op
    parameters = ", ".join(f"{accumulator} {name}" for name in names)
    return (
        "struct Operation {\n"
        f"    static constexpr int DCount = {d_count};\n"
        f"    __device__ {accumulator} operator()({parameters}) const {{\n"
        f"        return {expression}\n"  # a line of its own, in case it ends in a comment
        "        ;\n"
        "    }\n"
        "};\n"
    )


def _sizes(field: str, value: object, length: int) -> tuple[int, ...]:
    sizes = tuple(value) if isinstance(value, tuple | list) else ()
    if len(sizes) != length or not all(size in range(1, LARGEST_TILE_EDGE + 1) for size in sizes):
        raise ArgumentError(
            f"{field} is {value!r}, and must be {length} whole numbers from 1 to "
            f"{LARGEST_TILE_EDGE}."
        )
    return tuple(map(int, sizes))


def _shape(sizes: tuple[int, ...]) -> str:
    return "x".join(map(str, sizes))


def _listed(values: tuple[object, ...]) -> str:
    return ", ".join(map(repr, values))


def _camel(name: str) -> str:
    return name.title().replace("_", "")
