"""What each instruction means. Importing a module here registers its instructions."""

from . import vector

__all__ = ["vector"]
