"""Which of a result's columns are the input's own. A column that passes through a lookup keeps its metadata."""

from typing import Any

_KEY = b"larder.origin"


def mark(schema: Any) -> Any:
    """A pyarrow schema in which each field bears its number."""
    import pyarrow

    return pyarrow.schema(
        field.with_metadata({**(field.metadata or {}), _KEY: str(number)}) for number, field in enumerate(schema)
    )


def mark_table(table: Any) -> Any:
    return table.from_arrays(table.columns, schema=mark(table.schema))


def origin(field: Any) -> int | None:
    """None for a column that the lookup added or replaced."""
    number = (field.metadata or {}).get(_KEY)
    return None if number is None else int(number)
