"""Generated tables, and files derived from them, kept between runs. generate.c describes the tables' options."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.results import count

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/release"
FOLDER = Path(os.environ.get("LARDER_BENCH_DATA", ROOT / "build/bench/data")).resolve()
KEY_NAMES = {"int": "integer keys", "text": "text keys"}


@dataclass(frozen=True)
class Table:
    """A CSV file. Peers read the columns in `integers` and `dates` as such, and pass the others through as text."""

    path: Path
    rows: int
    integers: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()

    def __str__(self) -> str:
        return str(self.path)

    @property
    def columns(self) -> list[str]:
        with self.path.open() as file:
            return file.readline().rstrip().replace('"', "").split(",")


@cache
def program(target: str) -> Path:
    """Builds one of CMake's executables."""
    done = subprocess.run(["cmake", "--build", BUILD, "--target", target], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"cannot build {target}:\n{done.stdout}{done.stderr}")
    return BUILD / target


def kept(name: str, make: Callable[[Path], object]) -> Path:
    """The file `name` in the data folder, which `make` writes if it is missing. It is left in the page cache."""
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=FOLDER) as folder:
            draft = Path(folder, name)
            make(draft)
            sync(draft)
            draft.rename(path)
    with path.open("rb") as file, open(os.devnull, "wb") as nowhere:
        while os.sendfile(nowhere.fileno(), file.fileno(), None, 1 << 30):
            pass
    return path


def sync(path: Path) -> None:
    """A file or a folder."""
    file = os.open(path, os.O_RDONLY)
    try:
        os.fsync(file)
    finally:
        os.close(file)


def evict(path: Path) -> None:
    """Drops a file from the page cache."""
    sync(path)
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def generator(table: str, rows: int, key: str = "int", **options: int | str) -> list[str]:
    """The command that writes a table to its standard output."""
    settings = [f"{name}={value}" for name, value in {"rows": rows, "key": key, **options}.items()]
    return [str(program("bench_generate")), table, *settings]


def generate(table: str, rows: int, key: str = "int", **options: int | str) -> Table:
    def make(path: Path) -> None:
        with path.open("wb") as file:
            subprocess.run(generator(table, rows, key, **options), stdout=file, check=True)

    words = [f"{name}-{count(value) if isinstance(value, int) else value}" for name, value in options.items()]
    path = kept("-".join([table, key, count(rows), *words]) + ".csv", make)
    keys = [name for name in Table(path, rows).columns if name.startswith("key")]
    return Table(path, rows, integers=tuple(keys) if key in ("int", "composite") else ())


def reference(rows: int, key: str = "int", **options: int | str) -> Table:
    """key,name,city,price,updated: about 55 bytes a row."""
    return generate("reference", rows, key, **options)


def orders(rows: int, of: int, key: str = "int", **options: int | str) -> Table:
    """number,key,quantity,ordered,note: nine keys in ten are in the reference with `of` rows."""
    return generate("orders", rows, key, of=of, **options)
