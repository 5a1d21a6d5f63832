"""Builds on disk, found again by everything that went into them.

An entry appears whole or not at all, so any number of processes can share the folder, and any of
them can be killed.
"""

import contextlib
import hashlib
import os
import re
import time
import uuid
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

from .. import limits
from ..paths import cache_dir

FORMAT = "builds-v1"
KEEP_SECONDS = 30 * 24 * 3600

_INCLUDE = re.compile(rb'(?:#[ \t]*include|__has_include[ \t]*\()[ \t]*(?:["<]([^">\n]+)|(\w))')


def cached(
    text: str, include_dirs: Sequence[Path], settings: Sequence[str], build: Callable[[], bytes]
) -> bytes:
    """What `build()` gives. `settings` is all else that matters: compiler, target and flags."""
    key = _key(text, include_dirs, settings)
    if key is None:
        return build()
    entry = cache_dir() / FORMAT / key
    with contextlib.suppress(OSError, zlib.error):  # absent or damaged
        return zlib.decompress(entry.read_bytes())
    built = build()
    if key == _key(text, include_dirs, settings):  # no header was saved while we compiled
        with contextlib.suppress(OSError):  # a full or read-only disk costs only time
            _store(entry, zlib.compress(built, 1))
    return built


def _store(entry: Path, contents: bytes) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    partial = entry.with_suffix(f".{uuid.uuid4().hex}")
    partial.write_bytes(contents)
    os.replace(partial, entry)
    if entry.name.startswith("00"):  # one write in 256 clears out old entries
        for old in entry.parent.iterdir():
            if old.stat().st_mtime < time.time() - KEEP_SECONDS:
                old.unlink()


def _key(text: str, include_dirs: Sequence[Path], settings: Sequence[str]) -> str | None:
    """A hash that covers every file that an #include could mean. None if a macro names one."""
    digest = hashlib.sha256(repr((text, list(settings))).encode())
    folders = [os.fspath(folder) for folder in include_dirs]
    pending: list[tuple[bytes, list[str]]] = [(text.encode(), [])]
    seen = set()
    while pending:
        contents, beside = pending.pop()
        for name, macro in _INCLUDE.findall(contents):
            if macro:
                return None
            for folder in beside + folders:
                path = os.path.normpath(os.path.join(folder, os.fsdecode(name)))
                if path not in seen and os.path.isfile(path):
                    limits.require_at_most(
                        os.path.getsize(path), limits.SOURCE_BYTES, f"The size in bytes of {path}"
                    )
                    header = Path(path).read_bytes()
                    digest.update(repr((name, len(header))).encode() + header)
                    pending.append((header, [os.path.dirname(path)]))
                seen.add(path)
    return digest.hexdigest()
