"""How long a launch takes: measured on a GPU, or predicted by the model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    seconds: float
    predicted: bool
    device: str  # "MI300X", or a GPU's own name
    # Half the interquartile range of the measurements, or the model's error, as a share of seconds.
    spread: float = 0.0
