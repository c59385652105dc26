"""Making and changing caches, live tables and Redis tables."""

import json
import os
from collections.abc import Sequence
from typing import Any, Unpack

from larder import _core
from larder._arguments import arguments, check, take_out
from larder._data import Input
from larder._parquet import is_parquet
from larder.options import BuildOptions, Data, IndexOptions, Location, SourceOptions, UpdateOptions


def _finish(run: _core.Run) -> dict[str, int]:
    run.finish()
    counts: dict[str, int] = json.loads(run.account() or b"")
    return counts


def build(data: Data, path: Location, *, indexes: Sequence[IndexOptions] = (), **options: Unpack[BuildOptions]) -> int:
    """Compiles `data` into a cache and puts it in place atomically. Returns the number of rows read.

    The keywords describe the first index, and `indexes` any further ones.
    """
    check(options, BuildOptions)
    if is_parquet(path):
        raise ValueError(f"build writes a cache, and {os.fspath(path)} would be Parquet: name it NAME.larder")
    rest: dict[str, Any] = dict(options)
    given = [*arguments(take_out(rest, SourceOptions, IndexOptions)), None]
    for index in indexes:
        check(index, IndexOptions)
        given += [*arguments(index), None]
    given += [*arguments(rest), ("output", os.fspath(path))]
    source = Input(data)
    return _finish(_core.Run("build", (source.name,), given, stream=source.open_stream()))["rows_in"]


def update(path: Location, changes: Data, **options: Unpack[UpdateOptions]) -> dict[str, int]:
    """Inserts or replaces rows, all at once; with `delete=True`, removes them. An open cache keeps its old rows.

    Returns how many were `inserted`, `replaced`, `deleted` and `absent`, and the `rows` that the table now has.
    """
    check(options, UpdateOptions)
    source = Input(changes)
    return _finish(_core.Run("update", (os.fspath(path), source.name), arguments(options), stream=source.open_stream()))
