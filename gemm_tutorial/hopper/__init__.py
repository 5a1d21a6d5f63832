"""The host's side of kernels/include/port/hopper: on an H100 or H200, the tuned kernels."""

from .instance import accepts
from .launch import build

__all__ = ["accepts", "build"]
