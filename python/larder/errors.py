"""An exception for each status of the C library."""

from collections.abc import Callable
from typing import Any


class Error(Exception):
    """Any failure of larder's, apart from MemoryError."""


class DataError(Error):
    """The data said no. The command exits with status 1 for these."""


class MissError(DataError, KeyError):
    """No row has the key. From a mapping, `args[0]` is the key, and the cause is sought only for the message."""

    _message: str | Callable[[], str] | None = None

    def __str__(self) -> str:
        if callable(self._message):
            try:
                self._message = self._message()
            except Error:  # the cache has been closed since
                self._message = None
        return super().__str__() if self._message is None else self._message

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {**vars(self), "_message": str(self)}


class GapError(MissError):
    """Rows have the key, but none holds the probe."""


class NullKeyError(MissError):
    """A part of the key is empty."""


class InvalidKeyError(MissError):
    """A rule cannot read a part of the key."""


class DuplicateError(DataError):
    """Two different rows have one key."""


class OverlapError(DataError):
    """Two ranges under one key overlap."""


class RefusedError(DataError):
    """A gate was not met, or a cache is stale or not the expected one."""


class CallError(Error, ValueError):
    """An argument is wrong."""


class MalformedError(Error, ValueError):
    """An input is not what it claims to be, or a value does not fit its type."""


class DamagedError(Error):
    """A cache failed a check."""


class UnsupportedError(Error):
    """A cache needs a newer larder."""


class LimitError(Error):
    """One of the stated limits was passed."""


class SystemFailure(Error, OSError):
    """The operating system, a server or the producer of an Arrow stream failed."""


class CancelledError(Error):
    """A run was stopped before its end."""


# By larder_status, in larder.h.
_BY_STATUS: dict[int, type[Exception]] = {
    1: MissError,
    2: GapError,
    3: NullKeyError,
    4: InvalidKeyError,
    5: DuplicateError,
    6: OverlapError,
    7: RefusedError,
    8: CallError,
    9: MalformedError,
    10: DamagedError,
    11: UnsupportedError,
    12: LimitError,
    13: MemoryError,
    14: SystemFailure,
    15: CancelledError,
}


def _from_status(status: int, encoded: bytes) -> Exception:
    """Called by the extension."""
    message = encoded.decode(errors="replace")
    error = _BY_STATUS[status](message)
    if isinstance(error, MissError):
        error._message = message
    if " --" in message:
        error.add_note(
            'In Python, options are keywords: --if-missing keep is if_missing="keep", and --else is fallback.'
        )
    return error


def _miss(status: int, key: object, explain: Callable[[], str]) -> Exception:
    error = _BY_STATUS[status](key)
    vars(error)["_message"] = explain
    return error
