"""A learner's own copy of the lessons."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import ArgumentError
from .notebook import START_PAGE, shipped

DEFAULT = Path("my-course")


def copy_lessons(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the notebooks copied, and those that were there already and so were left alone."""
    copied, kept = [], []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for original in shipped():
            copy = folder / original.name
            if os.path.lexists(copy):
                kept.append(copy)
                continue
            # Under another name first, or a killed copy would be kept for ever as a learner's work.
            # Bytes only: the copy must be writable even where the installation is not.
            partial = folder / f".{original.name}.{os.getpid()}"
            partial.write_bytes(original.read_bytes())
            partial.rename(copy)
            copied.append(copy)
    except OSError as error:
        raise ArgumentError(
            f"The lessons cannot be copied to {folder}: {error.strerror}."
        ) from None
    return copied, kept


def default_folder() -> Path:
    """Where the learner is, if that is a copy already."""
    here = Path.cwd()
    return here if (here / START_PAGE).is_file() and here != shipped()[0].parent else DEFAULT


def open_lab(folder: Path, jupyter_options: Sequence[str] = ()) -> int:
    """Run JupyterLab, with its own authentication, until it is shut down. Returns its exit code."""
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{START_PAGE}",
        "--LabApp.extension_manager=readonly",  # the usual one goes to the network
        *jupyter_options,
    ]
    # Our defaults turn line numbers on, since faults cite lines, and Jupyter's news feed off.
    settings = [os.environ.get("JUPYTER_CONFIG_PATH"), str(Path(__file__).with_name("jupyter"))]
    environment = os.environ | {"JUPYTER_CONFIG_PATH": os.pathsep.join(filter(None, settings))}
    if os.name == "posix":  # become Jupyter, so that Ctrl-C and kill reach it
        sys.stdout.flush()
        os.execve(sys.executable, command, environment)
    return subprocess.call(command, env=environment)
