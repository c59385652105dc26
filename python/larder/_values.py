"""Python's values to the text that a cache holds, and back."""

import datetime as dt
import decimal
import enum
import ipaddress
import json
import numbers
import uuid
import zoneinfo
from collections.abc import Callable
from typing import Any

Reader = Callable[[str], Any]


class Type(enum.IntEnum):
    """larder_type, in larder.h."""

    TEXT, BOOLEAN, INTEGER, DECIMAL, FLOAT, DATE, TIME, TIMESTAMP, INSTANT, UUID, BINARY, JSON, CELL = range(13)


def _clock_text(value: dt.time | dt.datetime) -> str:
    """ISO text, with no zeros at the end of a fraction."""
    whole, point, rest = str(value).partition(".")
    zone = rest.lstrip("0123456789")
    return whole + (point + rest.removesuffix(zone)).rstrip("0").rstrip(".") + zone


def _foreign_text(value: Any) -> str | None:
    """For the scalars of NumPy, pandas and pyarrow, none of which is imported for this."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if type(value).__name__ == "NAType":
        return None
    if kind == "M":
        return None if value != value else str(value).replace("T", " ")
    if kind == "b" and value.shape == ():
        return to_text(bool(value))
    if hasattr(value, "as_py"):
        return to_text(value.as_py())
    raise TypeError(f"a key or a default cannot be of the type {type(value).__name__}: give text, a number or a date")


def to_text(value: Any) -> str | None:
    """None for each spelling of a missing value, such as NaN and NaT."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dt.date | numbers.Number) and value != value:
        return None
    if isinstance(value, dt.datetime | dt.time):
        return _clock_text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral) and hasattr(value, "__index__"):  # NumPy's timedelta64 is not a count
        return str(int(value))
    if isinstance(value, decimal.Decimal):
        return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return str(value).removesuffix(".0")
    if isinstance(value, bytes | bytearray | memoryview):
        return "\\x" + value.hex()
    if isinstance(value, dt.date | uuid.UUID | ipaddress.IPv4Address | ipaddress.IPv6Address):
        return str(value)
    return _foreign_text(value)


def _boolean(text: str) -> bool:
    return bool(("false", "true").index(text))


def _binary(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("\\x"))


def _in_microseconds(text: str) -> str:
    """fromisoformat would drop any finer digits without a word."""
    fraction = text.partition(".")[2]
    if fraction[: len(fraction) - len(fraction.lstrip("0123456789"))][6:].strip("0"):
        raise ValueError(text)
    return text


def _time(text: str) -> dt.time:
    return dt.time.fromisoformat(_in_microseconds(text))


def _timestamp(text: str) -> dt.datetime:
    return dt.datetime.fromisoformat(_in_microseconds(text))


def _zone(name: str) -> dt.tzinfo | None:
    """An unknown zone leaves the instant in UTC."""
    try:
        return dt.time.fromisoformat("00:00" + name).tzinfo if name[:1] in "+-" else zoneinfo.ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        return None


def _not_json(word: str) -> Any:
    raise ValueError(word)


def _json(text: str) -> Any:
    """The column may hold strings too, and json.loads would take some of those for more than they are."""
    if text[:1] == '"' or text == "null" or text != text.strip():
        return text
    return json.loads(text, parse_float=decimal.Decimal, parse_constant=_not_json)


_READERS: dict[int, Reader] = {
    Type.BOOLEAN: _boolean,
    Type.INTEGER: int,
    Type.DECIMAL: decimal.Decimal,
    Type.FLOAT: float,
    Type.DATE: dt.date.fromisoformat,
    Type.TIME: _time,
    Type.TIMESTAMP: _timestamp,
    Type.INSTANT: _timestamp,
    Type.UUID: uuid.UUID,
    Type.BINARY: _binary,
    Type.JSON: _json,
}


def reader(kind: int, native: str | None) -> Reader | None:
    """The function that restores values of a larder_type; None for text."""
    if kind == Type.INSTANT and native and native.startswith("arrow:"):
        zone = _zone(native.removeprefix("arrow:").removeprefix("dictionary:").partition(":")[2])
        if zone:
            return lambda text: _timestamp(text).astimezone(zone)
    return _READERS.get(kind)


def restore(read: Reader | None, text: str | None) -> Any:
    """As a row does: what the type cannot hold stays text."""
    try:
        return read(text) if read and text else text
    except (ValueError, ArithmeticError):
        return text
