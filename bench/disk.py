"""What the disk alone costs: the floor under any case that writes and syncs a file."""

import errno
import mmap
import os
import time
from pathlib import Path

from bench import data

PIECE = 2 << 20
RUNS = 3


def write(path: Path, size: int, flags: int) -> None:
    """Into room that is reserved first, from one piece of memory, which is aligned as direct writes require."""
    with mmap.mmap(-1, PIECE, flags=mmap.MAP_PRIVATE) as piece:
        piece.madvise(mmap.MADV_HUGEPAGE)
        piece.write(bytes(range(256)) * (PIECE // 256))
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | flags)
        try:
            os.posix_fallocate(file, 0, size)
            for _ in range(max(size // PIECE, 1)):
                os.write(file, piece)
            os.fsync(file)
        finally:
            os.close(file)


def time_one(folder: Path, size: int, flags: int, replacing: bool) -> float:
    draft, target = folder / "floor.draft", folder / "floor"
    try:
        if replacing:
            write(target, size, flags)
        start = time.perf_counter()
        write(draft, size, flags)
        draft.rename(target)
        data.sync(folder)
        return time.perf_counter() - start
    finally:
        draft.unlink(missing_ok=True)
        target.unlink(missing_ok=True)


def floor(folder: Path, size: int, *, replacing: bool = False) -> float:
    """The best time to write, sync and name `size` bytes; if `replacing`, in the place of a file that is as large."""
    try:
        return min(time_one(folder, size, os.O_DIRECT, replacing) for _ in range(RUNS))
    except OSError as failure:
        if failure.errno != errno.EINVAL:  # the file system has no direct writes
            raise
        return min(time_one(folder, size, 0, replacing) for _ in range(RUNS))
