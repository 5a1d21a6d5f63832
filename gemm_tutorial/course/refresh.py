"""Run the course's notebooks and save their outputs in place: `make notebooks`.

python -m gemm_tutorial.course.refresh [NOTEBOOK...]
"""

import os
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from ..paths import KERNELS
from .exercise import find
from .notebook import exercise_in, shipped

LARGEST_BYTES = 600_000

_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def shipped_source(cell: nbformat.NotebookNode) -> str:
    """An exercise's cell holds its starter, and a cell with `kernel_file` metadata that file."""
    if exercise := exercise_in(cell.source):
        body = find(exercise[0]).starter
    elif file := cell.metadata.get("kernel_file"):
        body = (KERNELS / file).read_text(encoding="utf-8")
    else:
        return cell.source
    magic = cell.source.partition("\n")[0]
    return f"{magic}\n{body.rstrip()}"


def refresh(path: Path) -> list[float]:
    """Returns the seconds that each code cell took."""
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in code:
        cell.source = shipped_source(cell)
    client = NotebookClient(notebook, coalesce_streams=True, store_widget_state=False)
    with tempfile.TemporaryDirectory() as folder:  # where nobody has made any progress
        client.execute(cwd=folder, env=os.environ | {"GEMM_TUTORIAL_DEVICE": "sim:mi300x"})

    seconds = []
    for cell in code:
        stamps = cell.metadata.pop("execution")
        start, end = (datetime.fromisoformat(stamps[f"iopub.status.{s}"]) for s in ("busy", "idle"))
        seconds.append((end - start).total_seconds())
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            # With no kernel behind it, a widget would show an error in place of its plain text.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    notebook.metadata = nbformat.from_dict(_METADATA)
    if len(nbformat.writes(notebook).encode()) >= LARGEST_BYTES:
        for data in (output.get("data", {}) for cell in code for output in cell.outputs):
            if "text/html" in data:
                data.pop("image/png", None)  # the HTML holds the same picture, with its alt text
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    return seconds


if __name__ == "__main__":
    for each in [Path(argument) for argument in sys.argv[1:]] or shipped():
        times = refresh(each)
        size = each.stat().st_size / 1000
        print(f"{each.name}: {sum(times):.1f} s, slowest cell {max(times):.1f} s, {size:.0f} KB")
