"""A course on fast matrix multiplication for AMD GPUs."""

from .buffers import Placeholder, Strided
from .devices import device, which_device
from .errors import ArgumentError, CompileError, DeviceError, Error, KernelFault
from .kernel import Kernel, compile
