"""Indexed, memory-mapped cache files for row lookups.

larder.build(frame, "products.larder", key="ProductID")
products = larder.open("products.larder")
products[707]["Name"]
products.lookup(orders, take=["Name", "ListPrice"]).to_pandas()
"""

from larder._cache import Cache
from larder._core import version as __version__
from larder._lookup import Reference, lookup
from larder._result import Result
from larder._row import Row
from larder._store import build, update
from larder.errors import (
    CallError,
    CancelledError,
    DamagedError,
    DataError,
    DuplicateError,
    Error,
    GapError,
    InvalidKeyError,
    LimitError,
    MalformedError,
    MissError,
    NullKeyError,
    OverlapError,
    RefusedError,
    SystemFailure,
    UnsupportedError,
)

open = Cache

__all__ = [
    "Cache",
    "CallError",
    "CancelledError",
    "DamagedError",
    "DataError",
    "DuplicateError",
    "Error",
    "GapError",
    "InvalidKeyError",
    "LimitError",
    "MalformedError",
    "MissError",
    "NullKeyError",
    "OverlapError",
    "Reference",
    "RefusedError",
    "Result",
    "Row",
    "SystemFailure",
    "UnsupportedError",
    "__version__",
    "build",
    "lookup",
    "open",
    "update",
]
