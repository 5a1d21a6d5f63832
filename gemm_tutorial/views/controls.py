"""Controls that redraw a picture.

The picture is an ordinary output beside the widgets, not a part of them. So it is still there when
the notebook is reopened with no kernel, read on a code host or exported.
"""

import gc
from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.display import Pretty, display

from ..errors import Error


def explore(draw: Callable[..., object], button: str | None = None, **controls: Any) -> None:
    """Show `draw(**values)`, and show it afresh whenever a control moves.

    A `range` gives a slider, a bool a switch, and a list or dict a menu; each starts at its first
    value. Any ipywidgets control will do too. If `draw` compiles or times a kernel, name a `button`
    and it will wait for a click.
    """
    widgets = {name: _widget(name, control) for name, control in controls.items()}
    row = list(widgets.values())

    def drawn() -> object:
        return draw(**{name: widget.value for name, widget in widgets.items()})

    def redraw(_: object) -> None:
        # Drawing makes so many objects that it would often set off a full collection, which takes
        # half a second beside Numba's. Left until afterwards, they all go in one quick one.
        collecting = gc.isenabled()
        gc.disable()
        try:
            output.update(drawn())
        except Error as error:  # raised in a callback, it would reach only Jupyter's log
            output.update(Pretty(f"{type(error).__name__}: {error}"))
        finally:
            if collecting:
                gc.enable()

    if button:
        row.append(ipywidgets.Button(description=button, button_style="primary"))
        row[-1].on_click(redraw)
    else:
        for widget in row:
            widget.observe(redraw, "value")

    first = drawn()
    bundle = ipywidgets.HBox(row, layout={"flex_flow": "row wrap"})._repr_mimebundle_()
    names = ", ".join(widget.description for widget in widgets.values())
    display(bundle | {"text/plain": f"Run this cell in JupyterLab to change: {names}."}, raw=True)
    output = display(first, display_id=True)


def _widget(name: str, control: Any) -> ipywidgets.ValueWidget:
    if isinstance(control, ipywidgets.ValueWidget):
        widget = control
    elif isinstance(control, range):
        # Drawing on release keeps a drag from queueing a picture for every step.
        widget = ipywidgets.SelectionSlider(options=control, continuous_update=False)
    elif isinstance(control, bool):
        widget = ipywidgets.Checkbox(control, indent=False, layout={"width": "auto"})
    else:
        widget = ipywidgets.Dropdown(options=control, layout={"width": "auto"})
    widget.description = widget.description or name.replace("_", " ")
    widget.style.description_width = "initial"
    widget.layout.margin = "2px 16px 2px 2px"
    return widget
