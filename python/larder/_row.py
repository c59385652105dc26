"""The extension's Row, made a whole mapping. A subclass would be slower to allocate."""

from collections.abc import Mapping
from typing import Any

from larder._core import Row

__all__ = ["Row"]


def _show(row: Row) -> str:
    return repr(dict(row))


def _reduce(row: Row) -> tuple[Any, ...]:
    return dict, (list(row.items()),)


_BORROWED = ("get", "keys", "items", "values", "__contains__", "__eq__", "__hash__", "__reversed__")
_METHODS = {name: getattr(Mapping, name) for name in _BORROWED} | {"__repr__": _show, "__reduce__": _reduce}

for _name, _method in _METHODS.items():
    setattr(Row, _name, _method)
Mapping.register(Row)
