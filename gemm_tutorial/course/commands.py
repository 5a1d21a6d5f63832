"""The workshop's commands: new, lab, grade and export. Each imports what it needs when it runs."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ArgumentError


def new(folder: Annotated[Path, typer.Argument(help="Where your copy goes.")]) -> None:
    """Copy the lessons into a folder. Files that are there already are never touched."""
    from .workspace import copy_lessons

    copied, kept = copy_lessons(folder)
    left = f", and left the {len(kept)} already there as they were" if kept else ""
    typer.echo(f"Copied {len(copied)} notebooks to {folder}{left}.")
    typer.echo(f'Open them with: gemm-tutorial lab "{folder}"')


def lab(
    folder: Annotated[
        Path | None, typer.Argument(help="Your copy: this folder if it is one, or else my-course.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Jupyter's port.")] = None,
    browser: Annotated[bool, typer.Option(help="Open a web browser.")] = True,
    allow_root: Annotated[bool, typer.Option(help="Let Jupyter run as root.")] = False,
) -> None:
    """Open your copy of the lessons in JupyterLab, making the copy first if need be."""
    from .workspace import copy_lessons, default_folder, open_lab

    folder = folder or default_folder()
    copy_lessons(folder)
    typer.echo(f"Your work is saved in {folder.resolve()}")
    options = [f"--port={port}"] * (port is not None)
    options += ["--no-browser"] * (not browser) + ["--allow-root"] * allow_root
    raise typer.Exit(open_lab(folder, options))


def grade(
    folders: Annotated[list[Path], typer.Argument(help="Learners' folders, or notebooks.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV.")] = Path("grades.csv"),
    seconds: Annotated[float, typer.Option(min=1, help="The limit for one answer.")] = 90,
    memory: Annotated[float, typer.Option(min=0.1, help="The limit for one answer, in GiB.")] = 2,
    jobs: Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")] = None,
) -> None:
    """Regrade the exercises in saved notebooks on the simulator, without running their Python."""
    from .grading import grade_notebooks, write_csv

    if output.suffix.lower() != ".csv" or not output.parent.is_dir() or output.is_dir():
        raise ArgumentError(
            f"--output must name a .csv file in a folder that exists, not {output}."
        )
    rows = grade_notebooks(folders, seconds, round(memory * 2**30), jobs)
    write_csv(rows, output)
    counts = Counter(row.status for row in rows)
    summary = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    typer.echo(f"Wrote {output}: {summary or 'no exercises were found'}.")


def export(
    folder: Annotated[Path, typer.Argument(help="Where the pages go.")] = Path("course-html"),
    slides: Annotated[
        str | None, typer.Option(metavar="LESSON", help="Make slides of one lesson, such as 4.")
    ] = None,
    copy: Annotated[
        Path | None, typer.Option("--from", help="Use your own copy, with its saved outputs.")
    ] = None,
) -> None:
    """Save the course as static HTML, or one lesson as slides. Neither needs a network."""
    from .export import export_site, export_slides
    from .notebook import lesson_path, shipped

    def chosen(path: Path) -> Path:
        return copy / path.name if copy else path

    if slides is None:
        typer.echo(f"Wrote {export_site([chosen(path) for path in shipped()], folder)}")
    else:
        typer.echo(f"Wrote {export_slides(chosen(lesson_path(slides)), folder)}")
