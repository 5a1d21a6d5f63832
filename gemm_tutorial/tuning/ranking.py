"""A sweep's outcome, as a list, a DataFrame, or CSV in Composable Kernel's terms."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..config import GemmConfig
from ..dtypes import accumulator_of, output_of
from ..errors import ArgumentError
from ..paths import replacing
from ..problem import Shape, shape_text
from .rules import ck_shape
from .trial import Trial

if TYPE_CHECKING:
    import pandas

CSV_COLUMNS = (
    *("rocm_version", "device_name", "split_k", "m", "n", "k", "stride_a", "stride_b", "stride_c"),
    *("dtype_a", "dtype_b", "dtype_acc", "dtype_c", "layout_a", "layout_b", "layout_c"),
    *("structured_sparsity", "name", "latency(ms)", "tflops(TFlops)", "bandwidth(GB/s)", "metric"),
    "timing",  # ours: measured or predicted
)
_TRAIT_COLUMNS = ("tile", "waves", "warp_tile", "pipeline", "scheduler", "epilogue", "persistent")
_FACT_COLUMNS = ("registers", "spills", "lds_bytes", "workgroups_per_cu", "limited_by", "spread")
_MAJORS = {"r": "RowMajor", "c": "ColumnMajor"}
_SHOWN = 10


def ck_name(config: GemmConfig) -> str:
    """The Tile Engine's name for this instance. Traits that it does not have follow, if set."""
    words = ("dtype", "layout", "pipeline", "epilogue", "scheduler")
    named = (*words, "pad_m", "pad_n", "pad_k", "persistent")
    shapes = config.tile, (*config.waves, 1), config.warp_tile
    usual = GemmConfig(pipeline=config.pipeline)
    others = [
        f"{trait.name}={getattr(config, trait.name)}"
        for trait in fields(config)
        if trait.name not in (*named, "tile", "waves", "warp_tile", "min_workgroups_per_cu")
        and getattr(config, trait.name) != getattr(usual, trait.name)
    ]
    traits = (str(getattr(config, trait)) for trait in named)
    return "_".join(["gemm", *traits, *map(ck_shape, shapes), *others])


@dataclass(frozen=True, repr=False)
class Sweep:
    shape: Shape
    device: str  # its model
    predicted: bool
    ranked: tuple[Trial, ...]  # the instances that passed their check, fastest first
    failures: tuple[Trial, ...]
    pruned: int = 0  # by quick mode, untried
    resumed: int = 0  # taken from the journal

    @classmethod
    def of(cls, trials: Iterable[Trial], **facts: Any) -> "Sweep":
        every = list(trials)
        passed = sorted((t for t in every if t.seconds), key=lambda trial: trial.seconds or 0)
        return cls(ranked=tuple(passed), failures=tuple(t for t in every if t.failure), **facts)

    def __len__(self) -> int:
        return len(self.ranked)

    def __getitem__(self, rank: int) -> Trial:
        return self.ranked[rank]

    @property
    def best(self) -> GemmConfig:
        """The fastest instance, which is accepted wherever a kernel's name is."""
        if not self.ranked:
            raise ArgumentError(f"No instance passed. The first said: {self.failures[0].failure}")
        return self.ranked[0].config

    @property
    def timing(self) -> str:
        return "predicted" if self.predicted else "measured"

    def tflops(self, trial: Trial) -> float:
        m, n, k = self.shape
        return 2 * m * n * k / (trial.seconds or float("nan")) / 1e12

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each ranked instance: the CSV's columns, then its traits and resources."""
        import pandas

        columns = [*CSV_COLUMNS, *_TRAIT_COLUMNS, *_FACT_COLUMNS]
        return pandas.DataFrame([self._row(trial) for trial in self.ranked], columns=columns)

    def to_csv(self, path: str | Path) -> None:
        table = self.to_dataframe()[list(CSV_COLUMNS)]
        try:
            with replacing(Path(path)) as partial:
                table.to_csv(partial, index=False)
        except OSError as error:
            raise ArgumentError(f"Cannot write {path}: {error.strerror or error}.") from None

    def _row(self, trial: Trial) -> list[Any]:
        (m, n, k), config = self.shape, trial.config
        seconds = trial.seconds or float("nan")
        moved = (m + n) * k * config.input_bytes + m * n * config.output_bytes
        strides = k if config.layout[0] == "r" else m, n if config.layout[1] == "r" else k, n
        traits = [getattr(config, trait) for trait in _TRAIT_COLUMNS]
        return [
            *("", self.device, config.split_k, m, n, k, *strides),
            *(config.dtype, config.dtype, accumulator_of(config.dtype), output_of(config.dtype)),
            *(_MAJORS[order] for order in config.layout),
            *(False, ck_name(config), seconds * 1e3, self.tflops(trial), moved / seconds / 1e9),
            *("latency", self.timing),
            *(ck_shape(value) if isinstance(value, tuple) else value for value in traits),
            *(asdict(trial)[fact] for fact in _FACT_COLUMNS),
        ]

    def summary(self, shown: int = _SHOWN, failures_shown: int | None = _SHOWN) -> str:
        pruned = f", {self.pruned:,} pruned" if self.pruned else ""
        lines = [
            f"{shape_text(self.shape)} on {self.device}, {self.timing}: "
            f"{len(self.ranked):,} ranked, {len(self.failures):,} failed{pruned}"
        ]
        lines += [
            f"{self.tflops(t):7.1f} TFLOP/s  {ck_name(t.config)}" for t in self.ranked[:shown]
        ]
        for trial in self.failures[:failures_shown]:
            reason = " ".join(str(trial.failure).split())
            lines.append(f"{'failed':>15}  {ck_name(trial.config)}\n{'':17}{reason}")
        if failures_shown is not None and len(self.failures) > failures_shown:
            lines.append("The other failures are in .failures.")
        return "\n".join(lines)

    __repr__ = summary
