"""The keywords that calls take. Each is the command's option of the same name, and is read by the same code."""

import datetime as dt
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict

if TYPE_CHECKING:
    from larder import Cache, Reference


class ArrowStream(Protocol):
    """A pandas or Polars frame, a pyarrow table or reader, a DuckDB relation, and the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Location: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = ArrowStream | Location
AnyReference: TypeAlias = "Cache | Reference | Location"
Columns: TypeAlias = str | Iterable[str]
Renamed: TypeAlias = Columns | Mapping[str, str]
Duration: TypeAlias = str | dt.timedelta


class SourceOptions(TypedDict, total=False):
    """How to read a location."""

    format: str
    separator: str
    encoding: str
    columns: Columns
    header_row: int
    null: str
    decimal_comma: bool
    date_order: Literal["dmy", "mdy"]
    query: str


class OutputOptions(TypedDict, total=False):
    format: str
    separator: str
    null: str
    no_header: bool
    write: str


class IndexOptions(TypedDict, total=False):
    key: Columns
    range: Columns
    as_of: str
    cidr: str
    prefix: str
    bounds: Literal["[]", "[)", "(]", "()"]
    duplicates: Literal["fail", "first", "last", "all"]
    overlaps: Literal["fail", "first", "last", "all", "narrowest"]


class StoreOptions(TypedDict, total=False):
    memory: str | int
    min_rows: int


class BuildOptions(SourceOptions, IndexOptions, StoreOptions, total=False):
    take: Columns
    compress: bool | int
    max_shrink: str
    threads: int


class UpdateOptions(SourceOptions, StoreOptions, total=False):
    delete: bool
    index: Columns
    max_shrink: str
    threads: int


class ReferenceOptions(SourceOptions, IndexOptions, StoreOptions, total=False):
    """Those of an index and of storing are for a table that is not a cache, and `mode` onwards for a database."""

    on: Columns
    at: str
    take: Renamed
    index: Columns
    within: Duration
    max_age: Duration
    expect_id: str
    compress: bool | int
    set: Mapping[str, Any]
    surrogate: str
    mode: Literal["full", "partial", "none"]
    store: Location
    store_size: str | int
    ttl: Duration
    miss_ttl: Duration


class LookupOptions(ReferenceOptions, total=False):
    """SourceOptions describe the data. An action is "keep", "drop", "fail", "reject", "insert" or "to:LOCATION"."""

    fallback: "AnyReference | Sequence[AnyReference]"
    replace: Renamed
    compare: Renamed
    default: Mapping[str, Any]
    null_default: Mapping[str, Any]
    status: str
    distinct: bool
    if_match: str
    if_changed: str
    if_missing: str
    if_gap: str
    if_null: str
    if_invalid: str
    min_match: str
    rejects: Location
    max_rejects: int | str
    select: Renamed
    typed: bool
    threads: int
