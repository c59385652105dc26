"""The Python package, in one process.

Peers have the reference in memory already, and may give rows in any order. larder has its cache open.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bench import data, frames, stores
from bench.data import Table
from bench.harness import Bench, Case, Contender
from bench.results import Result, amount, count


def contender(name: str, work: Callable[[], Any], answer: Callable[[Any], str] = frames.digest) -> Contender:
    """Its result is kept for the check, and freed outside the timed part."""
    kept: list[Any] = []
    return Contender(name, lambda _: kept.append(work()), lambda _: answer(kept.pop()), kept.clear)


def open_cache(bench: Bench, reference: Any) -> Any:
    frames.load_package()
    import larder

    larder.build(reference, bench.scratch / "reference.larder", key="key")
    return larder.open(bench.scratch / "reference.larder")


def load_lmdb(reference: Any, path: Path) -> None:
    import lmdb

    with lmdb.open(str(path), subdir=False, lock=False, map_size=1 << 36) as store, store.begin(write=True) as writing:
        rows = reference.sort("key").iter_rows()
        writing.cursor().putmulti(
            ((key.encode(), "\t".join(map(str, rest)).encode()) for key, *rest in rows), append=True
        )


def load_sqlite(reference: Any, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE t (key TEXT PRIMARY KEY, name, city, price, updated) WITHOUT ROWID")
        rows = reference.sort("key").cast({"updated": str}).iter_rows()
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", rows)


def points(bench: Bench) -> Result:
    """From a str to one column of its row as a str. The peers stay in one transaction, with their files mapped."""
    import lmdb

    table = data.reference(bench.rows, "text")
    reference = frames.frame(table)
    keys = frames.frame(stores.probes(table, "text"))["key"].to_list()
    cache = open_cache(bench, reference)
    store = data.kept(f"{table.path.stem}.python.lmdb", partial(load_lmdb, reference))
    get = lmdb.open(str(store), subdir=False, readonly=True, lock=False).begin().get
    database = sqlite3.connect(data.kept(f"{table.path.stem}.python.sqlite", partial(load_sqlite, reference)))
    ask = database.executescript("PRAGMA mmap_size = 68719476736; BEGIN").execute
    ways: dict[str, Callable[[], list[Any]]] = {
        "larder": lambda: [row["name"] for key in keys if (row := cache.get(key)) is not None],
        "py-lmdb": lambda: [row.partition(b"\t")[0].decode() for key in keys if (row := get(key.encode()))],
        "sqlite3": lambda: [
            row[0] for key in keys if (row := ask("SELECT name FROM t WHERE key = ?", (key,)).fetchone())
        ],
    }
    ours, *peers = (contender(name, work, lambda names: str(hash(tuple(names)))) for name, work in ways.items())
    times = {each.name: each.best_time(Path(), each.time(Path())) / len(keys) for each in (ours, *peers)}
    if len({each.answer(Path()) for each in (ours, *peers)}) > 1:
        raise RuntimeError("the results differ")
    return Result(f"One key in {count(bench.rows)} rows, for each key", times.pop("larder"), peers=times, target=3)


def enrich(key: str, rows: int | None, of: int | None, target: float, bench: Bench) -> Result:
    rows, of = rows or bench.rows, of or bench.rows
    title = f"A frame of {count(rows)} rows against {count(of)}, {data.KEY_NAMES[key]}"
    return race(bench, title, data.orders(rows, of, key), data.reference(of, key), target)


def shape(title: str, key: str, share: int, stored: dict[str, int], asked: dict[str, int], bench: Bench) -> Result:
    rows = bench.rows // share
    orders, reference = data.orders(rows, rows, key, **stored, **asked), data.reference(rows, key, **stored)
    return race(bench, f"A frame of {count(rows)} rows, {title}", orders, reference, 2)


def race(bench: Bench, title: str, asked: Table, stored: Table, target: float) -> Result:
    import duckdb

    orders, reference = frames.frame(asked), frames.frame(stored)
    reference = reference.rename({name: f"its_{name}" for name in reference.columns[1:] if name in orders.columns})
    cache = open_cache(bench, reference)
    database = duckdb.connect(config={"preserve_insertion_order": False})
    for name, frame in {"r": reference, "o": orders}.items():
        database.from_arrow(frame.to_arrow()).create(name)
    joined = orders.lazy().join(reference.lazy(), on="key", how="left")
    peers = [
        contender("DuckDB", lambda: database.sql("FROM o LEFT JOIN r USING (key)").to_arrow_table()),
        *(
            contender(f"Polars {engine}", partial(joined.collect, engine=engine))
            for engine in ("in-memory", "streaming")
        ),
    ]
    for peer in peers if asked.rows < 10_000 else ():
        peer.run(Path())  # a first call sets a library up, which takes longer than such a join
    ours = contender("larder", lambda: cache.lookup(orders, if_missing="keep").to_polars())
    first = ours.time(Path())  # later ones reuse the memory of earlier results, as the peers' do
    ours.before()
    return replace(bench.race(title, ours, peers, target=target), note=f"The first call takes {amount(first)}.")


def build(bench: Bench) -> Result:
    """To a synced file that can be searched by key, which for DuckDB needs a primary key."""
    import duckdb

    frames.load_package()
    import larder

    reference = frames.frame(data.reference(bench.rows))
    arrow = reference.to_arrow()

    def load_duckdb(path: Path) -> None:
        with duckdb.connect(path) as database:
            database.register("frame", arrow)
            database.execute("CREATE TABLE t AS FROM frame; ALTER TABLE t ADD PRIMARY KEY (key); CHECKPOINT")

    def duckdb_rows(path: Path) -> str:
        with duckdb.connect(path) as database:
            return frames.digest(database.sql("FROM t").to_arrow_table())

    ours = Contender(
        "larder", partial(larder.build, reference, key="key"), lambda path: frames.digest(larder.open(path))
    )
    peer = Contender("DuckDB with a key", load_duckdb, duckdb_rows)
    return bench.race(f"Build from a frame of {count(bench.rows)} rows", ours, [peer], target=2, to_file=".built")


CASES: dict[str, Case] = {
    "points": points,
    "frame-int": partial(enrich, "int", None, None, 3),
    "frame-text": partial(enrich, "text", None, None, 3),
    "few-int": partial(enrich, "int", 10_000, None, 50),
    "few-text": partial(enrich, "text", 10_000, None, 50),
    "small-reference": partial(enrich, "int", None, 10_000, 2),
    "small-frame": partial(enrich, "int", 100, 10_000, 2),
    "wide": partial(shape, "300 columns", "int", 100, {"extra": 145}, {}),
    "long": partial(shape, "long values", "int", 100, {"extra": 1, "width": 300}, {}),
    "unicode": partial(shape, "non-ASCII keys", "unicode", 5, {}, {}),
    "misses": partial(shape, "all misses", "text", 5, {}, {"hits": 0}),
    "build": build,
}
