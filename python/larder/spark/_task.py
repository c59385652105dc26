"""What runs in Spark's Python workers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow
import pyarrow.compute

from larder import Reference, Result, lookup
from larder.spark._shipping import RemoteCache

KEPT = pyarrow.field("kept", pyarrow.bool_())


def look_up(rows: Any, references: list[Reference], options: dict[str, Any]) -> Result:
    return lookup(rows, references[0], fallback=references[1:], **options)


@dataclass
class Task:
    references: list[tuple[RemoteCache, dict[str, Any]]]  # each with its own options
    options: dict[str, Any]
    names: list[str]  # of the input's columns
    read: list[int]  # those of them that the lookup reads
    added: dict[int, Any]  # a field for each column of the output that is not the input's own

    def _look_up(self, rows: Any) -> Result:
        return look_up(rows, [Reference(cache.open(), **own) for cache, own in self.references], self.options)

    def map_rows(self, batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            with pyarrow.RecordBatchReader.from_stream(
                self._look_up(pyarrow.record_batch(batch.columns, self.names))
            ) as result:
                for rows in result:
                    columns = [
                        column.cast(self.added[number].type) if number in self.added else column
                        for number, column in enumerate(rows.columns)
                    ]
                    yield pyarrow.record_batch(columns, rows.schema.names)

    def add_columns(self, *read: pyarrow.Array) -> pyarrow.Array:
        """A struct for each row: the added columns, and then KEPT, which is null for a row that is dropped."""
        count = len(read[0])
        columns = [pyarrow.nulls(count)] * len(self.names)
        for number, column in zip(self.read, read, strict=True):
            columns[number] = column
        rows = pyarrow.record_batch(columns, self.names)
        result = self._look_up(rows)._trace(rows)
        added = [result.column(number).cast(field.type).combine_chunks() for number, field in self.added.items()]
        added.append(pyarrow.repeat(True, len(result)))
        if len(result) < count:
            places = pyarrow.compute.index_in(pyarrow.array(range(count), pyarrow.int64()), result.columns[-1])
            added = [column.take(places) for column in added]
        return pyarrow.StructArray.from_arrays(added, fields=[*self.added.values(), KEPT])
