"""A cache file as a mapping."""

import datetime as dt
import functools
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, Unpack, overload

from larder import _core, _values, errors
from larder._arguments import arguments, text_of
from larder._data import Input
from larder._lookup import lookup
from larder._result import Request, Result
from larder._row import Row
from larder.options import Columns, Data, Duration, Location, LookupOptions

_Default = TypeVar("_Default")
_LAST_SECOND = 253402300799  # of the year 9999, where datetime ends


def _check_is_file(path: str) -> None:
    """Raises Python's own FileNotFoundError and its like."""
    if path.startswith(("db:", "live:", "map:", "redis://", "rediss://")) and not os.path.exists(path):
        kind = path.partition(":")[0]  # the rest could hold a password
        raise errors.CallError(
            f"a {kind}: table is not a cache file: search it with larder.lookup, or build one from it"
        )
    os.stat(path)


class Cache(_core.Cache, Mapping[Any, Row]):
    """A cache file, as a read-only mapping from the keys of one index to rows. Any thread may use it.

    A key of several parts is a tuple, and the probe of a range or as-of index is its last part. With `typed=False`,
    every value is text. With `private_copy=True`, the file is read into memory instead of being mapped.
    """

    path: str
    id: str
    built: dt.datetime
    row_count: int
    columns: tuple[str, ...]

    def __init__(
        self,
        path: Location,
        *,
        index: Columns | None = None,
        within: Duration | None = None,
        max_age: Duration | None = None,
        expect_id: str | None = None,
        typed: bool = True,
        private_copy: bool = False,
    ) -> None:
        self._name = os.fsdecode(path)
        _check_is_file(self._name)
        self.path = os.path.join(os.getcwd(), self._name)
        self._search = {
            name: text_of(each) for name, each in (("index", index), ("within", within)) if each is not None
        }
        self._typed = typed
        self._private_copy = private_copy
        given = arguments({**self._search, "max_age": max_age, "expect_id": expect_id})
        super().__init__((self._name,), given, private_copy, self._find_reader)

        self._about = about = self._describe()
        self.id, self.row_count, self.columns = about["id"], about["rows"], tuple(about["columns"])
        self.built = dt.datetime.fromtimestamp(min(max(about["built"], 0), _LAST_SECOND), dt.UTC)

    def _find_reader(self, kind: int, native: str | None) -> _values.Reader | None:
        return _values.reader(kind, native) if self._typed else None

    if TYPE_CHECKING:

        def __getitem__(self, key: Any, /) -> Row: ...
        @overload
        def get(self, key: Any, /) -> Row | None: ...
        @overload
        def get(self, key: Any, /, default: _Default) -> Row | _Default: ...
        def get(self, key: Any, /, default: Any = None) -> Any: ...
        def get_all(self, key: Any, /) -> list[Row]: ...

    def _raise_miss(self, key: object, status: int) -> NoReturn:
        """Called by the extension."""
        raise errors._miss(status, key, functools.partial(self.explain, key))

    def _check_countable(self) -> None:
        if self._about["has_probe"]:
            raise TypeError("an index with a probe has no list of keys: use rows() or row_count")

    def __bool__(self) -> bool:
        return self._about["keys"] > 0

    def __len__(self) -> int:
        self._check_countable()
        return self._about["keys"]

    def __iter__(self) -> Iterator[Any]:
        self._check_countable()
        return self._distinct_keys()

    def _distinct_keys(self) -> Iterator[Any]:
        # JSON's values are not all hashable, and its numbers are matched as they are spelt.
        readers = [
            None if kind == _values.Type.JSON else self._find_reader(kind, native)
            for kind, native in self._about["key_types"]
        ]
        seen: set[bytes] = set()
        for row in self.rows():
            key = self._key_of(row)
            if key is None or key[0] in seen:
                continue
            if self._about["keys"] < self.row_count:
                seen.add(key[0])
            parts = tuple(map(_values.restore, readers, key[1:]))
            yield parts if len(parts) > 1 else parts[0]

    def rows(self) -> Iterator[Row]:
        """Every row, in source order."""
        for number in range(self._about["slices"]):
            yield from self._scan(number)

    def lookup(self, data: Data, **options: Unpack[LookupOptions]) -> Result:
        """Adds the cache's columns to each row of `data`, in order. By default a row with no match is an error."""
        return lookup(data, self, **options)

    def dump(self) -> Result:
        """Every row, in source order, as an Arrow stream."""
        return Result(
            Request("dump", Input(self._name, is_open=True), caches=(self._share(),), as_text=not self._typed)
        )

    def __arrow_c_schema__(self) -> object:
        return self.dump().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.dump().__arrow_c_stream__()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _reopening(self) -> dict[str, Any]:
        """The keywords that open this very content again, as it was opened."""
        return {**self._search, "typed": self._typed, "private_copy": self._private_copy, "expect_id": self.id}

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._reopening()), (self.path,)

    def __repr__(self) -> str:
        return f"<larder.Cache {self.path!r}: {self.row_count} rows, id {self.id}>"
