"""A sweep's timed trials, kept in SQLite so that a sweep killed at any moment can resume."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from .. import paths
from ..config import GemmConfig
from ..devices.base import Device
from ..errors import ArgumentError
from ..problem import Shape
from .trial import Trial

FORMAT = 1
_APPLICATION = int.from_bytes(b"gtsw", "big")  # marks the file as ours


class Journal:
    def __init__(self, connection: sqlite3.Connection, sweep: str) -> None:
        self._connection, self._sweep = connection, sweep

    def find(self, config: GemmConfig) -> Trial | None:
        query = "SELECT trial FROM trials WHERE sweep = ? AND instance = ?"
        row = self._connection.execute(query, (self._sweep, repr(config))).fetchone()
        return replace(Trial(config), **json.loads(row[0])) if row else None

    def record(self, trial: Trial) -> None:
        """A failure is not kept: its cause may pass, as when an interrupt stops the compiler."""
        if trial.failure:
            return
        fields = {name: value for name, value in asdict(trial).items() if name != "config"}
        row = self._sweep, repr(trial.config), json.dumps(fields)
        self._connection.execute("INSERT OR REPLACE INTO trials VALUES (?, ?, ?)", row)

    def forget(self) -> None:
        self._connection.execute("DELETE FROM trials WHERE sweep = ?", (self._sweep,))


@contextmanager
def open_journal(path: str | Path | None, device: Device, shape: Shape) -> Iterator[Journal]:
    """Trials are found again only for the same device, problem, kernels and timing model."""
    sweep = _identity(device, shape)
    file = Path(path) if path else paths.cache_dir() / f"sweeps-v{FORMAT}" / f"{sweep}.sqlite"
    with suppress(OSError):  # SQLite then fails to open the file, and that is reported
        file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as connection:
            _prepare(connection, file)
            yield Journal(connection, sweep)
    except sqlite3.Error as error:
        raise ArgumentError(
            f"{file} cannot serve as the sweep's journal: {error}. Name another, or delete it."
        ) from None


def _prepare(connection: sqlite3.Connection, file: Path) -> None:
    connection.execute("BEGIN IMMEDIATE")
    if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        connection.execute(f"PRAGMA application_id = {_APPLICATION}")
        connection.execute(f"PRAGMA user_version = {FORMAT}")
        connection.execute(
            "CREATE TABLE trials (sweep, instance, trial, PRIMARY KEY (sweep, instance))"
        )
    connection.execute("COMMIT")
    application, version = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version")
    )
    if application != _APPLICATION:
        raise ArgumentError(f"{file} is a database of some other kind, not a sweep's journal.")
    if version != FORMAT:
        raise ArgumentError(f"{file} has format {version}, and this version reads {FORMAT}.")


def _identity(device: Device, shape: Shape) -> str:
    package = paths.PACKAGE
    files = [*paths.KERNELS.rglob("*.h*"), *paths.HIP_INCLUDE.rglob("*.h"), *package.glob("*.py")]
    files += [*package.glob("sim/**/*.py"), *package.glob("devices/*.py")]
    settings = device.model, device.predicted, shape, os.environ.get("GEMM_TUTORIAL_CLANG")
    digest = hashlib.sha256(repr(settings).encode())
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
