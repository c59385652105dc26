"""pandas frames, whose index and column labels Arrow has no place for."""

import sys
from typing import Any

from larder import _origins


def is_frame(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def take_in(frame: Any) -> tuple[Any, Any]:
    """A shallow copy, and a pyarrow Table of its columns and then the levels of its index that have names."""
    import pyarrow

    table = pyarrow.Table.from_pandas(frame, preserve_index=False)
    for level, name in enumerate(frame.index.names):
        if name is not None and str(name) not in table.column_names:
            values = pyarrow.array(frame.index.get_level_values(level), from_pandas=True)
            table = table.append_column(str(name), values) if table.num_columns else pyarrow.table({str(name): values})
    return frame.copy(deep=False), table


def from_table(table: Any) -> Any:
    """Integers and booleans with nulls get pandas' nullable types, so that none is rounded."""
    import pandas

    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = str(column.type)
        if column.null_count and name in frame and (kind == "bool" or kind.startswith(("int", "uint"))):
            nullable = "boolean" if kind == "bool" else kind.capitalize().replace("Ui", "UI")
            frame[name] = pandas.api.types.pandas_dtype(nullable).__from_arrow__(column)
    return frame


def rejoin(frame: Any, names: list[str], result: Any) -> Any:
    """The frame's own rows and columns, with what a lookup added.

    `names` are those of the frame's table. `result` comes from that table, marked, and ends in its rows' numbers.
    """
    import numpy
    import pandas

    rows = result.columns[-1].to_numpy()
    kept = frame if numpy.array_equal(rows, numpy.arange(len(frame))) else frame.take(rows)
    labels, columns = [], []
    for number, field in enumerate(list(result.schema)[:-1]):
        origin = _origins.origin(field)
        is_renamed = origin is None or field.name != names[origin]
        if origin is not None and origin < frame.shape[1]:
            labels.append(field.name if is_renamed else frame.columns[origin])
            columns.append(kept.iloc[:, origin])
        elif is_renamed:  # otherwise it is a level of the index, and stays there
            labels.append(field.name)
            columns.append(from_table(result.select([number])).iloc[:, 0].set_axis(kept.index))
    return pandas.concat(columns, axis=1).set_axis(labels, axis=1) if columns else kept.iloc[:, :0]
