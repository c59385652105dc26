"""Lookups in Spark, with no shuffle: each task searches a cache file that its host has mapped."""

from collections.abc import Mapping
from typing import Any, Unpack

import pyarrow
from pyspark.sql import functions
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from larder import Cache, CallError, Reference, _origins
from larder._lookup import list_references, writes_aside
from larder.options import AnyReference, LookupOptions
from larder.spark._shipping import send
from larder.spark._task import KEPT, Task, look_up
from larder.spark._types import spark_type

__all__ = ["lookup"]


def _check_spreadable(options: Mapping[str, Any]) -> None:
    """Each task is a run of its own, and Spark may run it twice."""
    for name, value in options.items():
        if writes_aside(name, value) or (value and name in ("distinct", "min_match", "max_rejects")):
            raise CallError(
                f"{name}={value!r} would apply to each of Spark's tasks apart: "
                'keep the rows, add status="outcome", and filter or count them in Spark'
            )


def _with_open_cache(reference: Reference) -> Reference:
    return reference if reference.cache is not None else Reference(Cache(reference.name), **reference.options)


def _arrow_schema(frame: Any) -> Any:
    """Spark takes the day of a timestamp in its session's zone, so that is the zone that the lookup must judge."""
    zoned = pyarrow.timestamp("us", frame.sparkSession.conf.get("spark.sql.session.timeZone"))
    fields = [
        each.with_type(zoned) if pyarrow.types.is_timestamp(each.type) and each.type.tz else each
        for each in to_arrow_schema(frame.schema)
    ]
    return _origins.mark(fields)


def _spark_schema(fields: Any) -> Any:
    return from_arrow_schema(pyarrow.schema(fields), prefer_timestamp_ntz=True)


def _by_columns(frame: Any, task: Task, described: Any) -> Any:
    """Sends Python only the columns that the lookup reads, and gets only the added ones."""
    returned = _spark_schema([*task.added.values(), KEPT])
    function = functions.arrow_udf(task.add_columns, returned)
    # Spark would otherwise call it once for the filter and again for the columns.
    added = function.asNondeterministic()(*(frame[number] for number in task.read))
    rows = frame.withColumn("added", added).where(f"added.{KEPT.name}")
    columns = [
        rows["added"][task.added[number].name] if number in task.added else rows[origin]
        for number, origin in enumerate(map(_origins.origin, described))
    ]
    return rows.select(*(column.alias(name) for column, name in zip(columns, described.names, strict=True)))


def _by_rows(frame: Any, task: Task, described: Any) -> Any:
    returned = StructType()
    for number, field in enumerate(described):
        origin = _origins.origin(field)
        own = _spark_schema([task.added[number]])[0] if origin is None else frame.schema[origin]
        returned.add(field.name, own.dataType, own.nullable, own.metadata)
    return frame.mapInArrow(task.map_rows, returned)


def lookup(frame: Any, cache: AnyReference, *, ship: bool = True, **options: Unpack[LookupOptions]) -> Any:
    """Adds a cache's columns to a Spark DataFrame, as larder.lookup does.

    With `ship=False`, every host has the cache at the same path already. Either way, a task uses only a file with
    the id that the cache has now.
    """
    _check_spreadable(options)
    rest: dict[str, Any] = {"threads": 1, **options}  # Spark runs a task on each core
    references = [_with_open_cache(each) for each in list_references(cache, rest.pop("fallback", None))]
    given = _arrow_schema(frame)
    trial = look_up(given.empty_table(), references, rest)
    described = pyarrow.schema(trial)
    task = Task(
        references=[(send(frame.sparkSession, each.cache, ship), each.options) for each in references],
        options=rest,
        names=given.names,
        read=trial._ask_run(lambda run: [number for number in range(len(given)) if run.reads(number)]),
        added={
            number: pyarrow.field(f"_{number}", spark_type(field.type))
            for number, field in enumerate(described)
            if _origins.origin(field) is None
        },
    )
    # A function of columns gives at most one row for each, and is new in Spark 4.1.
    repeats = any(each.cache._about["repeats"] for each in references)
    way = _by_columns if hasattr(functions, "arrow_udf") and not repeats else _by_rows
    # Spark would read a name such as "a.b" as a field of a struct.
    return way(frame.toDF(*(f"_{number}" for number in range(len(given)))), task, described)
