"""Compression, and building in little memory."""

from functools import partial
from pathlib import Path

from bench import data, lookups, peers, processes, stores
from bench.harness import NOWHERE, Bench, Case, Contender, execute
from bench.results import Result, amount, count

# For each kind of index: the table to generate, the kind of its keys, and how it is built.
INDEXES = {
    "equal": ("reference", "text", "--key key"),
    "as-of": ("history", "int", "--key key --as-of first_day"),
    "range": ("history", "int", "--key key --range first_day,last_day:date"),
    "cidr": ("reference", "network", "--cidr key"),
    "prefix": ("reference", "int", "--prefix key"),
}


def compressed_size(bench: Bench) -> Result:
    def load(database: Path) -> None:
        peers.duckdb_load(reference, database)
        peers.duckdb_run("CREATE UNIQUE INDEX i ON t (key); CHECKPOINT", database)

    reference = data.reference(bench.rows, "text")
    database = data.kept(f"{reference.path.stem}-indexed.duckdb", load)
    plain, packed = (bench.cache(reference, "--key", "key", *more).stat().st_size for more in ([], ["--compress"]))
    return Result(
        f"Size of {count(bench.rows)} rows, --compress",
        packed,
        "B",
        {"DuckDB with its unique index": database.stat().st_size},
        target=1.5,
        note=f"The CSV takes {amount(reference.path.stat().st_size, 'B')}, and a plain cache {amount(plain, 'B')}.",
    )


def compressed_find(bench: Bench) -> Result:
    reference = data.reference(bench.rows, "text")
    files = {"larder_find": bench.cache(reference, "--key", "key", "--compress")}
    files["tinycdb"] = stores.peer_file("tinycdb", reference)  # to check the answers
    seconds = stores.time_finds(stores.probes(reference, "text"), files)["larder_find"]
    return Result(f"larder_find in {count(bench.rows)} rows, --compress", seconds, limit=5e-6)


def compressed_lookup(bench: Bench) -> Result:
    orders, reference = data.orders(bench.rows, bench.rows, "text"), data.reference(bench.rows, "text")
    ours = lookups.ours(bench, orders, bench.cache(reference, "--key", "key", "--compress"))
    rival = peers.duckdb_join(peers.duckdb_csv(orders), [peers.Join(reference)])
    return bench.race(f"{count(bench.rows)} rows against as many, --compress", ours, [rival], target=2)


def bounded_build(index: str, bench: Bench) -> Result:
    table, key, options = INDEXES[index]
    cache = bench.scratch / "built.larder"
    command = bench.command("build", "-", *options.split(), "--memory", "128M", "-o", cache)
    _, resident = processes.peak_memory(command, data.generator(table, bench.rows, key))
    execute(bench.command("verify", cache))
    title = f"Resident memory to build {count(bench.rows)} rows from a pipe, --memory 128M, {index} index"
    return Result(title, resident, "B", limit=192 << 20)


def ten_times(step: str, bench: Bench) -> Result:
    """Lookups read as many orders at both sizes, so that the same share of memory is left for the cache."""

    def seconds_for_each_row(rows: int) -> float:
        reference, cache = data.reference(rows, "text"), bench.scratch / "built.larder"
        contender: Contender = bench.builder(reference, "--key", "key")
        seconds = contender.time(cache)
        if step == "verify":
            contender = bench.larder("verify", cache)
            seconds = min(contender.time(NOWHERE) for _ in range(3))
        if step == "lookup":
            contender = lookups.ours(bench, data.orders(bench.rows, rows, "text"), cache)
            seconds = contender.best_time(NOWHERE, contender.time(NOWHERE)) * rows / bench.rows
        sizes.append(cache.stat().st_size)
        return seconds / rows

    sizes: list[int] = []
    small, large = seconds_for_each_row(bench.rows), seconds_for_each_row(10 * bench.rows)
    return Result(
        f"{step} with a cache of {count(10 * bench.rows)} rows, for each row",
        large,
        peers={f"{count(bench.rows)} rows": small},
        within=1.5,
        note=f"The cache takes {amount(sizes[-1], 'B')}.",
    )


ON_REQUEST = {f"large-{step}": partial(ten_times, step) for step in ("build", "verify", "lookup")}
CASES: dict[str, Case] = {
    "compressed-size": compressed_size,
    "compressed-find": compressed_find,
    "compressed-lookup": compressed_lookup,
    **{f"memory-{index}": partial(bounded_build, index) for index in INDEXES},
    **ON_REQUEST,
}
