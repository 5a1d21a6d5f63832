"""Pictures, tables and controls. They take plain data, and leave computing to the layers below."""

from .controls import explore
from .style import Picture

__all__ = ["Picture", "explore"]
