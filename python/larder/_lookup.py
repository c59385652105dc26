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
    return Result(Request("lookup", source, given, select, caches, as_text=not typed))
