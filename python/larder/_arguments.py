"""From keywords to the names and texts that the command's option reader takes."""

import datetime as dt
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from larder._values import to_text
from larder.options import IndexOptions, SourceOptions

# A flag has None for its text, and a lone None ends an index.
Arguments: TypeAlias = list[tuple[str, str | None] | None]

# The reader gives these to what came just before them, so they go first, and in this order.
_RANKS = {name: rank for rank, name in enumerate([*SourceOptions.__annotations__, *IndexOptions.__annotations__])}
_ASSIGNMENTS = ("default", "null_default", "set")


def check(given: Mapping[str, Any], allowed: Any) -> None:
    """`allowed` is a TypedDict."""
    for name in given:
        if name not in allowed.__optional_keys__:
            raise TypeError(f"there is no option {name!r}; there are: {', '.join(sorted(allowed.__optional_keys__))}")


def take_out(given: dict[str, Any], *groups: Any) -> dict[str, Any]:
    """Removes the options that are keys of these TypedDicts, and returns them."""
    return {name: given.pop(name) for group in groups for name in given.keys() & group.__optional_keys__}


def text_of(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, dt.timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, numbers.Real):
        return str(value)
    if isinstance(value, Mapping):
        return ",".join(f"{old}={new}" for old, new in value.items())
    if isinstance(value, Iterable) and not isinstance(value, set | frozenset | bytes):
        return ",".join(map(str, value))
    raise TypeError(f"an option takes text, a number, a timedelta, or columns in order, not {value!r}")


def _assignments(name: str, values: Any) -> list[str]:
    if not isinstance(values, Mapping):
        raise TypeError(f"{name} takes a dict from columns to values, not {values!r}")
    texts = {column: to_text(value) for column, value in values.items()}
    if "" in texts.values():
        raise ValueError(f"{name} cannot be the empty string: give None for a null, or other text")
    return [f"{column}={text or ''}" for column, text in texts.items()]


def arguments(given: Mapping[str, Any]) -> Arguments:
    """None and False are as good as leaving an option out."""
    made: Arguments = []
    for name in sorted(given, key=lambda name: _RANKS.get(name, len(_RANKS))):
        value, option = given[name], name.replace("_", "-")
        if value is None or value is False:
            continue
        if name in _ASSIGNMENTS:
            made += [(option, text) for text in _assignments(name, value)]
        else:
            made.append((option, None if value is True else text_of(value)))
    return made
