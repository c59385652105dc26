"""Other shapes of data, and other ways in and out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import data, lookups, peers, processes
from bench.data import Table
from bench.harness import NOWHERE, Bench, Case, Contender, execute
from bench.results import Result, amount, count

Options = dict[str, int]


def shape(title: str, divisor: int, key: str, of_reference: Options, of_orders: Options, bench: Bench) -> Result:
    rows = bench.rows // divisor
    orders, reference = data.orders(rows, rows, key, **of_orders), data.reference(rows, key, **of_reference)
    return lookups.race(bench, f"{title}, {count(rows)} rows against as many", orders, reference, target=2)


def hundred_rows(bench: Bench) -> Result:
    title = "100 rows against 100: larder's whole process, and peers that are already running"
    orders, reference = data.orders(100, 100), data.reference(100)
    result = lookups.race(bench, title, orders, reference, target=2)
    program = data.program("bench_nothing")
    nothing = Contender("an empty C program", lambda output: execute([program], output))
    others = [nothing, *map(processes.as_process, peers.joiners(orders, peers.Join(reference)))]
    times = (f"{each.name} {amount(each.best_time(NOWHERE, each.time(NOWHERE)))}" for each in others)
    result.note = f"As whole processes: {', '.join(times)}."
    return result


def many_matches(bench: Bench) -> Result:
    rows = bench.rows // 5
    orders, reference = data.orders(rows // 10, rows // 20), data.reference(rows, copies=20)
    title = f"20 matches for each key, {count(orders.rows)} rows against {count(rows)}"
    return lookups.race(bench, title, orders, reference, "--duplicates", "all", target=2)


def large_tables(bench: Bench) -> tuple[Table, Table]:
    return data.orders(bench.rows, bench.rows, "text"), data.reference(bench.rows, "text")


def duckdb(orders: Table, reference: Table, path: object = None) -> Contender:
    return peers.duckdb_join(peers.duckdb_csv(orders, path), [peers.Join(reference)])


def pipe(bench: Bench) -> Result:
    orders, reference = large_tables(bench)

    def run_duckdb(output: Path) -> float:
        with peers.pipe_from(orders.path) as path:
            return duckdb(orders, reference, path).time(output)

    ours = bench.larder(*lookups.arguments("-", bench.cache(reference, "--key", "key")), piped=orders.path)
    title = f"From a pipe, {count(bench.rows)} rows against as many"
    return bench.race(title, ours, [Contender("DuckDB", run_duckdb)], target=4)


def synced(peer: Contender) -> Contender:
    def run(output: Path) -> None:
        peer.run(output)
        data.sync(output)

    return replace(peer, run=run)


def synced_file(bench: Bench) -> Result:
    orders, reference = large_tables(bench)
    command = bench.command(*lookups.arguments(orders, bench.cache(reference, "--key", "key")))
    ours = Contender("larder", lambda output: execute([*command, "-o", output]))
    title = f"To a synced file, {count(bench.rows)} rows against as many"
    return bench.race(title, ours, [synced(duckdb(orders, reference))], target=3, to_file=".csv")


def csv_reference(bench: Bench) -> Result:
    orders, reference = large_tables(bench)
    rival = peers.duckdb_query(
        f"SELECT i.*, t.* EXCLUDE (key) FROM {peers.duckdb_csv(orders)} i "
        f"LEFT JOIN {peers.duckdb_csv(reference)} t ON lower(i.key) = lower(t.key)"
    )
    ours = lookups.ours(bench, orders, reference.path, "--key", "key:nocase")
    title = f"Straight from a CSV reference, :nocase, {count(bench.rows)} rows against as many"
    return bench.race(title, ours, [rival], target=4)


def cold(rows_of: Callable[[Bench], int], bench: Bench) -> Result:
    orders, reference = data.orders(rows_of(bench), bench.rows), data.reference(bench.rows)
    cache = bench.cache(reference, "--key", "key")
    files = [orders.path, cache, peers.duckdb_file(reference), peers.polars_file(reference)]

    def evict() -> None:
        for path in files:
            data.evict(path)

    contenders = [lookups.ours(bench, orders, cache), *peers.joiners(orders, peers.Join(reference))]
    ours, *rivals = (replace(contender, before=evict) for contender in contenders)
    return bench.race(f"Cold page cache, {count(orders.rows)} rows against {count(bench.rows)}", ours, rivals, target=2)


WIDE = {"extra": 145}
LONG = {"extra": 1, "width": 300}
NARROW = {"narrow": 1}
CASES: dict[str, Case] = {
    "hundred": hundred_rows,
    "narrow": partial(shape, "2 columns in each table", 5, "int", NARROW, NARROW),
    "wide": partial(shape, "300 columns in the two tables", 100, "int", WIDE, WIDE),
    "long": partial(shape, "Values of 2 KiB", 100, "int", LONG, LONG),
    "unicode": partial(shape, "Non-ASCII keys", 5, "unicode", {}, {}),
    "composite": partial(shape, "Keys of two parts", 5, "composite", {}, {}),
    "skewed": partial(shape, "Skewed keys", 5, "text", {}, {"skewed": 1}),
    "misses": partial(shape, "All misses", 5, "text", {}, {"hits": 0}),
    "many-matches": many_matches,
    "pipe": pipe,
    "synced": synced_file,
    "csv-reference": csv_reference,
    "cold": partial(cold, lambda bench: bench.rows // 5),
    "cold-few": partial(cold, lambda _: 1000),
}
