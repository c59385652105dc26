from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, TypeAlias, TypedDict, final, overload

# Names and values of the command's options. A flag has None for its value, and a lone None ends an index.
_Options: TypeAlias = list[tuple[str, str | None] | None]

class _Description(TypedDict):
    id: str
    built: int
    rows: int
    keys: int  # of the index that is searched
    slices: int
    columns: list[str]
    key_types: list[tuple[int, str | None]]  # the larder_type and the native type of each part
    has_probe: bool
    repeats: bool  # some index may give several rows for one search

version: str

# _row.py gives it the rest of a mapping's methods.
@final
class Row(Mapping[str, Any]):
    def __getitem__(self, name: str, /) -> Any: ...
    def __iter__(self) -> Iterator[str]: ...
    def __len__(self) -> int: ...

class Cache:
    def __init__(
        self,
        operands: tuple[str],
        options: _Options,
        private_copy: bool,
        find_reader: Callable[[int, str | None], Callable[[str], Any] | None],
        /,
    ) -> None: ...
    def __getitem__(self, key: Any, /) -> Any: ...
    def __contains__(self, key: object, /) -> bool: ...
    @overload
    def get(self, key: Any, /) -> Any: ...
    @overload
    def get(self, key: Any, /, default: Any) -> Any: ...
    def get_all(self, key: Any, /) -> list[Any]: ...
    def explain(self, key: Any, /) -> str: ...
    def close(self) -> None: ...
    # Another handle on the file, which stays open when this one is closed.
    def _share(self) -> Cache: ...
    def _describe(self) -> _Description: ...
    def _scan(self, slice: int, /) -> list[Any]: ...
    # The key's canonical bytes, and then the text of its parts; None for a key that matches nothing.
    def _key_of(self, row: Row, /) -> list[Any] | None: ...

class Run:
    # `stream` is the capsule of the Arrow stream that the last operand names. `caches` stand for a lookup's
    # references, in order, or for the operand of a dump. The last four are those of arrow_form and arrow_task.
    def __new__(
        cls,
        command: Literal["build", "lookup", "dump", "update"],
        operands: tuple[str, ...],
        options: _Options,
        /,
        *,
        stream: object = None,
        caches: tuple[Cache | None, ...] = (),
        gives_stream: bool = False,
        as_text: bool = False,
        as_views: bool = False,
        numbers_rows: bool = False,
        at_once: bool = False,
    ) -> Run: ...
    def schema(self) -> object: ...
    # Whether it reads a column of the input, and does not merely pass it on.
    def reads(self, column: int, /) -> bool: ...
    # A run is used up by one of these two.
    def stream(self) -> object: ...
    def finish(self) -> None: ...
    def has_read(self) -> bool: ...
    # Raises the failure that ended its stream, if one did.
    def check(self) -> None: ...
    # Its counts as JSON, once it has ended.
    def account(self) -> bytes | None: ...
