"""A lookup or a dump that has been asked for, and the ways to read its rows."""

import copy
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Unpack

from larder import _core, _origins, _pandas
from larder._arguments import Arguments, arguments, check
from larder._data import Input
from larder._parquet import is_parquet, write_parquet
from larder.errors import CallError
from larder.options import Location, OutputOptions

MANY_ROWS = 20_000


@dataclass
class Request:
    """All that a run needs but its output."""

    command: Literal["lookup", "dump"]
    source: Input
    options: Arguments = field(default_factory=list)
    output_options: Arguments = field(default_factory=list)
    caches: tuple[_core.Cache | None, ...] = ()  # one for each reference; None for a location
    as_text: bool = False
    as_views: bool = False
    numbers_rows: bool = False  # a stream ends in a column of the input's row numbers
    is_small: bool = False  # and changes nothing, so its rows may be made before they are asked for

    def start(self, output: Arguments | None) -> _core.Run:
        """With no output, the run gives a stream."""
        return _core.Run(
            self.command,
            (self.source.name,),
            [*self.options, *(output or [("output", "the result")]), *self.output_options],
            stream=self.source.open_stream(),
            caches=self.caches,
            gives_stream=output is None,
            as_text=self.as_text,
            as_views=self.as_views,
            numbers_rows=self.numbers_rows,
            at_once=self.is_small and output is None,
        )


class Result:
    """The rows of a lookup or of a cache, as an Arrow stream. They are made as they are read, anew for each reading."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._has_started = False
        self._latest: _core.Run | None = None
        # A run that has read nothing yet, with its process. A list's pop gives it to just one thread.
        self._waiting: list[tuple[int, _core.Run]] = []
        # A wrong call shows now, if the tables are quick to open. Nothing is written until rows are asked for.
        if request.source.is_quick_to_open and all(each is not None for each in request.caches):
            self._waiting.append((os.getpid(), self._start()))

    def _start(self, output: Arguments | None = None) -> _core.Run:
        source = self._request.source
        if self._has_started and (source.is_pipe or (source.is_iterator and self._latest and self._latest.has_read())):
            raise CallError("the input can be read only once, and has been: keep the rows of the first reading")
        self._has_started = True
        return self._request.start(output)

    def _take_run(self) -> _core.Run:
        try:
            process, run = self._waiting.pop()
        except IndexError:
            return self._start()
        return run if process == os.getpid() else self._take_run()

    def _ask_run(self, question: Callable[[_core.Run], Any]) -> Any:
        run = self._take_run()
        answer = question(run)
        self._waiting.append((os.getpid(), run))
        return answer

    def __arrow_c_schema__(self) -> object:
        return self._ask_run(_core.Run.schema)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        self._latest = run = self._take_run()
        return run.stream()

    def _read_with(self, consume: Callable[["Result"], Any]) -> Any:
        """A stream's failure reaches its consumer as mere text, so the real exception is put in its place."""
        earlier = self._latest
        try:
            return consume(self)
        except Exception as error:
            failure = error
        if self._latest and self._latest is not earlier:
            self._latest.check()
        raise failure

    def _read_as(self, read: Callable[["Result"], Any], **changes: Any) -> Any:
        """Reads the rows of a changed request, whose counts become this result's."""
        changed = Result(replace(self._request, **changes))
        try:
            return read(changed)
        finally:
            self._latest = changed._latest

    def _trace(self, table: Any) -> Any:
        """As to_arrow for this table in place of the input, with a last column of the row that each row came from."""
        source = copy.copy(self._request.source)
        source.table = table
        return self._read_as(Result.to_arrow, source=source, numbers_rows=True)

    def to_arrow(self) -> Any:
        """A pyarrow Table."""
        import pyarrow

        return self._read_with(lambda rows: pyarrow.RecordBatchReader.from_stream(rows).read_all())

    def to_polars(self) -> Any:
        """A Polars DataFrame."""
        import polars

        # Polars holds strings as views. For many rows, starting anew to give it those costs less than its own cast.
        source = self._request.source
        is_long = (source.row_count or 0) >= MANY_ROWS or (source.table is None and source.is_quick_to_open)
        if is_long and not self._request.as_views:
            self._waiting.clear()
            return self._read_as(Result.to_polars, as_views=True)
        # polars.DataFrame would do the same through its query engine, which takes longer than a small lookup.
        return self._read_with(polars.Series).struct.unnest()

    def to_pandas(self) -> Any:
        """A pandas DataFrame. If the input was one, its rows keep their index, and its columns their types."""
        source = self._request.source
        if source.frame is None:
            return _pandas.from_table(self.to_arrow())
        return _pandas.rejoin(source.frame, source.table.column_names, self._trace(_origins.mark_table(source.table)))

    def write(self, location: Location, **options: Unpack[OutputOptions]) -> None:
        """Writes the rows to a file or any other location. A file is wholly old or wholly new."""
        check(options, OutputOptions)
        if is_parquet(location):
            if options:
                raise TypeError(f"a Parquet file takes no options, but was given {', '.join(options)}")
            self._read_with(lambda rows: write_parquet(rows, location))
            return
        self._waiting.clear()
        self._latest = run = self._start([("output", os.fspath(location)), *arguments(options)])
        run.finish()

    @property
    def stats(self) -> dict[str, Any] | None:
        """What the command's --stats would hold, once a lookup's rows have been read to their end."""
        account = self._latest.account() if self._latest else None
        return json.loads(account) if account else None

    def __repr__(self) -> str:
        what = f"{self._request.command} of {self._request.source.name}"
        return f"<larder.Result: a {what}; read it with to_pandas(), to_polars(), to_arrow() or write()>"
