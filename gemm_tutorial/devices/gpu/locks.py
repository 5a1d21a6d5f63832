"""Sharing a node's cards between learners, who may be different users.

Everything here is an flock on an empty file, which the system lets go when its holder dies.
"""

import fcntl
import itertools
import os
import re
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ...errors import DeviceError
from .driver import Card

_PATIENCE_SECONDS = 600


def take_seat(cards: Sequence[Card]) -> tuple[Card, IO[bytes]]:
    """Choose the card with the fewest learners. The seat is ours until the file is closed."""
    for row in itertools.count():
        for card in cards:
            seat = _open(card, f"seat{row}")
            try:
                fcntl.flock(seat, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                seat.close()
            else:
                return card, seat
    raise AssertionError("rows never run out")


@contextmanager
def exclusive(card: Card) -> Iterator[None]:
    """Wait until nobody else is using the card, and keep them out. For a worker's main thread."""

    def give_up(*_: object) -> None:
        raise DeviceError(
            f"Another process has held {card.model} ({card.bus_id}) for {_PATIENCE_SECONDS} s. "
            "`lslocks` shows which."
        )

    with _open(card, "lock") as lock:
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(_PATIENCE_SECONDS)
        fcntl.flock(lock, fcntl.LOCK_EX)
        signal.alarm(0)
        yield


def _open(card: Card, purpose: str) -> IO[bytes]:
    # Not tempfile's folder, which may differ from user to user.
    folder = Path(os.environ.get("GEMM_TUTORIAL_LOCK_DIR") or "/tmp")
    path = folder / f"gemm-tutorial-{re.sub(r'[^0-9a-z]', '-', card.bus_id.lower())}.{purpose}"
    try:
        if not path.exists():
            # Readable by all from its first moment, whatever our umask: flock needs no more.
            with tempfile.NamedTemporaryFile(dir=folder) as new, suppress(FileExistsError):
                os.chmod(new.name, 0o444)
                os.link(new.name, path)
        return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")
    except OSError as error:
        raise DeviceError(
            f"Cannot open the card's lock file {path} ({error.strerror}): set "
            "GEMM_TUTORIAL_LOCK_DIR to a folder in which every learner can write."
        ) from None
