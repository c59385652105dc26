"""Parquet files, which go through pyarrow as Arrow streams."""

import os
import secrets
import shutil
from pathlib import Path
from typing import Any

from larder.options import ArrowStream, Location


def is_parquet(location: Location) -> bool:
    return os.fspath(location).lower().endswith(".parquet")


def read_parquet(path: Location) -> Any:
    import pyarrow
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(os.fspath(path))
    return pyarrow.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())


def write_parquet(rows: ArrowStream, path: Location) -> None:
    """The file is wholly old or wholly new, as any output is."""
    import pyarrow
    import pyarrow.parquet

    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file, pyarrow.RecordBatchReader.from_stream(rows) as reader:
            if target.exists():
                shutil.copymode(target, draft)
            with pyarrow.parquet.ParquetWriter(file, reader.schema) as writer:
                for batch in reader:
                    writer.write_batch(batch)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
