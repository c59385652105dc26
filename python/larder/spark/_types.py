"""From the types of a cache's columns to those that Spark has."""

from typing import Any

import pyarrow


def spark_type(kind: Any) -> Any:
    """The type of Spark's that holds every value of a cache's column; a cast that would lose any fails."""
    types = pyarrow.types
    if types.is_dictionary(kind):
        return spark_type(kind.value_type)
    if types.is_unsigned_integer(kind):
        return pyarrow.decimal128(20) if kind.bit_width == 64 else pyarrow.type_for_alias(f"int{2 * kind.bit_width}")
    if types.is_decimal(kind):
        digits = max(kind.precision - min(kind.scale, 0), kind.scale)
        return pyarrow.decimal128(digits, max(kind.scale, 0)) if digits <= 38 else pyarrow.string()
    if types.is_time(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return pyarrow.string()
    if types.is_large_binary(kind) or types.is_binary_view(kind) or types.is_fixed_size_binary(kind):
        return pyarrow.binary()
    if isinstance(kind, pyarrow.BaseExtensionType):
        return spark_type(kind.storage_type)
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz and "UTC")
    if types.is_duration(kind):
        return pyarrow.duration("us")
    return pyarrow.date32() if types.is_date(kind) else kind
