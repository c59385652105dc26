"""A lookup of many rows, in a cache or in any other table."""

import os
from typing import Any, Unpack

from larder import _core
from larder._arguments import Arguments, arguments, check, take_out
from larder._data import Input
from larder._parquet import is_parquet
from larder._result import Request, Result
from larder.errors import CallError
from larder.options import AnyReference, Data, LookupOptions, ReferenceOptions, SourceOptions

# Up to here, starting a thread and handing over to it take longer than they save.
_FEW_ROWS = 2048


class Reference:
    """An open cache or a location, with options of its own: how to read it, or how to search it as a fallback."""

    def __init__(self, table: AnyReference, **options: Unpack[ReferenceOptions]) -> None:
        check(options, ReferenceOptions)
        self.options: dict[str, Any] = dict(options)
        self.cache: Any = None
        self.name: str
        if isinstance(table, Reference):
            self.cache, self.name, self.options = table.cache, table.name, {**table.options, **options}
        elif isinstance(table, _core.Cache):
            self.cache, self.name = table, table._name
        elif isinstance(table, str | os.PathLike) and not is_parquet(table):
            self.name = os.fspath(table)
        else:
            what = "a Parquet file" if isinstance(table, str | os.PathLike) else f"a {type(table).__name__}"
            raise TypeError(f"{what} cannot be a reference as it is: make a cache of it with larder.build")

    def _arguments(self, option: str, more: dict[str, Any]) -> Arguments:
        given = {**self.options, **more}
        if self.cache is not None and given.get("index") is None:
            given = {**self.cache._search, **{name: value for name, value in given.items() if value is not None}}
        return [(option, self.name), *arguments(given)]


def list_references(first: AnyReference, fallback: Any) -> list[Reference]:
    """In the order in which they are tried."""
    others = () if fallback is None else fallback if isinstance(fallback, list | tuple) else [fallback]
    return [Reference(each) for each in (first, *others)]


def writes_aside(name: str, value: Any) -> bool:
    """Whether an option sends rows to a location of their own."""
    return bool(value) and (name == "rejects" or (name.startswith("if_") and str(value).startswith("to:")))


def _is_small(source: Input, references: list[Reference], options: dict[str, Any]) -> bool:
    count = source.row_count
    return (
        count is not None
        and count <= _FEW_ROWS
        and all(each.cache is not None and not each.cache._about["repeats"] for each in references)
        and not any(map(writes_aside, options, options.values()))
    )


def lookup(data: Data, reference: AnyReference, **options: Unpack[LookupOptions]) -> Result:
    """Adds a reference's columns to each row of `data`, in order. By default a row with no match is an error."""
    check(options, LookupOptions)
    rest: dict[str, Any] = dict(options)
    first, *others = references = list_references(reference, rest.pop("fallback", None))
    typed = rest.pop("typed", first.cache is None or first.cache._typed)
    select = arguments({"select": rest.pop("select")}) if "select" in rest else []
    source = Input(data)
    reading = take_out(rest, SourceOptions)
    given = arguments(reading) if reading else []
    if given and not source.is_location:
        name = min(reading)
        raise CallError(
            f"{name} says how to read the data, and {source.name} is not a location\n"
            f"To describe the reference, give larder.Reference(location, {name}=...)."
        )
    given += first._arguments("with", rest)
    for each in others:
        given += each._arguments("else", {})
    caches = tuple(None if each.cache is None else each.cache._share() for each in references)
    is_small = _is_small(source, references, rest)
    return Result(Request("lookup", source, given, select, caches, as_text=not typed, is_small=is_small))
