"""Gets a cache file to the executors, and has the workers on a host map one copy."""

import atexit
import contextlib
import functools
import os
import shutil
import stat
import tempfile
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark import SparkFiles

from larder import Cache, RefusedError

# The names of the files that each Spark context has been given.
_shipped: weakref.WeakKeyDictionary[Any, set[str]] = weakref.WeakKeyDictionary()
_shipping = threading.Lock()


def _ship(context: Any, cache: Cache) -> str:
    """Spark never fetches a name twice, so the name is the content's id. It reads the file late, so it gets a copy."""
    name = f"{cache.id}.larder"
    with _shipping:
        if name not in _shipped.setdefault(context, set()):
            folder = tempfile.mkdtemp(prefix="larder-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            copy = Path(folder, name)
            shutil.copyfile(cache.path, copy)
            with Cache(copy) as copied:
                if copied.id != cache.id:
                    raise RefusedError(f"{cache.path} has been built again since it was opened: open it again")
            context.addFile(copy.as_uri())
            _shipped[context].add(name)
    return name


def _first_copy_on_host(own: str) -> str:
    """Spark gives each executor its own copy. The first to use one leaves a link, so that all map the same pages."""
    folder = Path(tempfile.gettempdir(), f"larder-spark-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if (found.st_uid, found.st_mode) != (os.getuid(), stat.S_IFDIR | 0o700):
        return own  # someone else could have left the link
    for link in folder.iterdir():
        if not link.exists():  # its application has ended
            link.unlink(missing_ok=True)
    link = folder / Path(own).name
    with contextlib.suppress(FileExistsError):
        link.symlink_to(Path(own).resolve())
    return str(link.resolve())


@functools.lru_cache(maxsize=8)
def _opened(path: str, is_shipped: bool, settings: tuple[tuple[str, Any], ...]) -> Cache:
    """Spark keeps its Python workers, so a mapping stays warm from one task to the next."""
    if is_shipped:
        with contextlib.suppress(OSError):  # the other executor may have gone, with its copy
            return Cache(_first_copy_on_host(path), **dict(settings))
    return Cache(path, **dict(settings))


@dataclass(frozen=True)
class RemoteCache:
    """What a task needs to open the very content that the driver has."""

    name: str
    is_shipped: bool
    settings: tuple[tuple[str, Any], ...]

    def open(self) -> Cache:
        return _opened(SparkFiles.get(self.name) if self.is_shipped else self.name, self.is_shipped, self.settings)


def send(session: Any, cache: Cache, ship: bool) -> RemoteCache:
    name = _ship(session.sparkContext, cache) if ship else cache.path
    return RemoteCache(name, ship, tuple(cache._reopening().items()))
