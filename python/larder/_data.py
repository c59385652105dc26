"""What a run reads: an Arrow stream, or a location."""

import os
from pathlib import Path
from typing import Any

from larder import _pandas
from larder._parquet import is_parquet, read_parquet
from larder.options import Data


class Input:
    """With `is_open`, `data` is only the name of a cache that is open already."""

    def __init__(self, data: Data, *, is_open: bool = False) -> None:
        self.frame: Any = None  # pandas' own, as it was when it was given
        self.table: Any = None  # what gives the stream, if it is in memory
        self._is_open = is_open
        if hasattr(data, "__arrow_c_stream__"):
            self.name = f"the {type(data).__name__}"
            self.table = data
        elif isinstance(data, str | os.PathLike):
            self.name = os.fspath(data)
        else:
            raise TypeError(
                f"{type(data).__name__} is not a path, and has no __arrow_c_stream__: give a frame or a table, "
                "such as pyarrow.table(data) or a lazy frame's collect()"
            )
        if _pandas.is_frame(data):
            self.frame, self.table = _pandas.take_in(data)

    @property
    def is_location(self) -> bool:
        return self.table is None and not self._is_open

    @property
    def is_pipe(self) -> bool:
        return self.is_location and (self.name == "-" or Path(self.name).is_fifo())

    @property
    def is_iterator(self) -> bool:
        return hasattr(self.table, "__next__")

    @property
    def is_quick_to_open(self) -> bool:
        return not self.is_location or os.path.isfile(self.name)

    @property
    def row_count(self) -> int | None:
        """Of a Polars or pyarrow table. len() would have DuckDB run its query."""
        kind = type(self.table)
        is_table = hasattr(kind, "__len__") and (hasattr(kind, "height") or hasattr(kind, "num_rows"))
        return len(self.table) if is_table else None

    def open_stream(self) -> object:
        """A capsule; None for what the engine opens by its name."""
        table = read_parquet(self.name) if self.is_location and is_parquet(self.name) else self.table
        return None if table is None else table.__arrow_c_stream__()
