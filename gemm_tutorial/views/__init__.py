"""Pictures, tables and controls. They draw what the layers below have counted or timed.

Each name in __init__.pyi is imported when first used, so a plot needs no Jupyter.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
