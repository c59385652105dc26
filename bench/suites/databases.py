"""PostgreSQL on loopback, through ODBC."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench import data, lookups, peers
from bench.harness import Bench, Case, Contender, digest, execute
from bench.results import Result, count

VARIABLE = "LARDER_DB_BENCH"
REFERENCE = "db:bench/reference"
WARM_KEYS = 100_000
KEY_COLUMNS = {"int": {"key": "bigint"}, "text": {"key": "text"}, "composite": {"key": "bigint", "part": "text"}}


def baseline(method: str, sql: str, piped: Path | None, output: Path, settings: str = "") -> None:
    string = f"{VARIABLE}={os.environ[VARIABLE]}{settings}"
    execute(["env", string, data.program("bench_odbc"), method, sql], output, piped)


def run(sql: str) -> None:
    baseline("run", sql, None, Path(os.devnull))


def psql(command: str, output: Path) -> None:
    """For COPY, the server's own fastest way in and out, which ODBC does not offer."""
    given = dict(part.split("=", 1) for part in os.environ[VARIABLE].split(";"))
    settings = [f"PGPASSWORD={given['PWD']}", "PGDATESTYLE=ISO"]
    access = ["-h", given["Server"], "-p", given["Port"], "-U", given["UID"], given["Database"]]
    execute(["env", *settings, "psql", "-qX", "-c", given["ConnSettings"], "-c", command, *access], output)


@contextmanager
def server(bench: Bench, reference: data.Table | None = None, key: str = "int") -> Iterator[None]:
    """The tests' own server, whose clients are in the system's Python."""
    command = ["/usr/bin/python3", str(data.ROOT / "tests/cli/databases.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        os.environ[VARIABLE] = process.stdout.readline().strip()
        os.environ["ODBCSYSINI"] = process.stdout.readline().strip()
        if reference:
            declared = ", ".join(f"{name} {kind}" for name, kind in KEY_COLUMNS[key].items())
            run(f"CREATE TABLE reference ({declared}, name text, city text, price numeric(9,2), updated date)")
            execute(bench.command("dump", reference, "-o", REFERENCE))
            run(f"ALTER TABLE reference ADD PRIMARY KEY ({', '.join(KEY_COLUMNS[key])})")
            run("VACUUM ANALYZE reference")
        yield
    del os.environ["ODBCSYSINI"]


def cold(mode: str, key: str, rules: str, bench: Bench) -> Result:
    size = bench.rows // 10
    orders = data.orders(bench.rows // 100, size, key)
    condition = " AND ".join(f"{name} = ?" for name in KEY_COLUMNS[key])
    query = f"SELECT name, city, price, updated FROM reference WHERE {condition}"
    with server(bench, data.reference(size, key), key):
        return bench.race(
            f"{count(orders.rows)} rows against a table of {count(size)}, --key {rules} --mode {mode}, cold",
            bench.larder(*lookups.arguments(orders, REFERENCE, "--key", rules, "--mode", mode)),
            [Contender("A prepared query for each row", partial(baseline, "lookup", query, orders.path))],
            target=10,
        )


def warm(hits: int, bench: Bench) -> Result:
    reference = data.reference(WARM_KEYS)
    orders = data.orders(bench.rows, WARM_KEYS, hits=hits, absent=10 * bench.rows)
    options = ["--on", "key", "--mode", "partial", "--store", bench.scratch / "store", "--miss-ttl", "1h"]
    ours = bench.larder(*lookups.arguments(orders, REFERENCE, *options))
    from_file = lookups.ours(bench, orders, bench.cache(reference, "--key", "key:number"), name="A cache file")
    with server(bench, reference):
        ours.time(Path(os.devnull))
        title = f"{count(bench.rows)} rows over {count(WARM_KEYS)} keys, --mode partial, with a warm --store"
        title += f", {100 - hits}% distinct misses" if hits < 100 else ""
        return bench.race(title, ours, [from_file], within=3)


def build(bench: Bench) -> Result:
    reference = data.reference(bench.rows // 10)
    ours = bench.builder(REFERENCE, "--key", "key")

    def stored_rows(cache: Path) -> str:
        if bench.stored_rows(cache) != digest(reference.path):
            raise RuntimeError("the cache does not hold the table's rows")
        return str(reference.rows)

    ours.answer = stored_rows
    rivals = [
        Contender(
            name,
            partial(baseline, "fetch", "SELECT * FROM reference", None, settings=settings),
            lambda output: output.read_text().strip(),
        )
        for name, settings in (("A bare fetch", ""), ("A bare fetch by cursor", ";UseDeclareFetch=1;Fetch=10240"))
    ]
    with server(bench, reference):
        title = f"Build from a table of {count(reference.rows)} rows, indexed and synced"
        return bench.race(title, ours, rivals, within=1.2, to_file=".larder")


def read(bench: Bench) -> Result:
    reference = data.reference(bench.rows // 10)
    copy = Contender("psql's COPY", partial(psql, "COPY reference TO STDOUT (FORMAT csv, HEADER)"))
    with server(bench, reference):
        return bench.race(f"Read a table of {count(reference.rows)} rows", bench.larder("dump", REFERENCE), [copy])


def output(beside_copy: bool, bench: Bench) -> Result:
    """Row by row is slow, so it gets fewer rows."""
    orders = data.orders(bench.rows // (10 if beside_copy else 100), bench.rows // 10)
    columns = "number text, key bigint, quantity int, ordered date, note text"

    def written(_: Path) -> str:
        execute(bench.command("dump", "db:bench/orders"), bench.scratch / "written.csv")
        return digest(bench.scratch / "written.csv")

    empty = partial(run, f"DROP TABLE IF EXISTS orders; CREATE TABLE orders ({columns})")
    by_row = partial(baseline, "insert", "INSERT INTO orders VALUES (?, ?, ?, ?, ?)", orders.path)
    ways: dict[str, Callable[[Path], None]] = {
        "Row by row, in one transaction": by_row,
        "Row by row, with no savepoints": partial(by_row, settings=";Protocol=7.4-1"),
    }
    if beside_copy:
        ways = {"psql's COPY": partial(psql, f"\\copy orders FROM {peers.literal(orders)} (FORMAT csv, HEADER)")}
    with server(bench):
        return bench.race(
            f"Write {count(orders.rows)} rows to a table",
            Contender("larder", bench.larder("dump", orders, "-o", "db:bench/orders").run, written, empty),
            [Contender(name, way, written, empty) for name, way in ways.items()],
            target=None if beside_copy else 10,
        )


CASES: dict[str, Case] = {
    "cold-partial": partial(cold, "partial", "int", "key"),
    "cold-none": partial(cold, "none", "int", "key"),
    "cold-composite": partial(cold, "none", "composite", "key,part:exact"),
    "cold-collation": partial(cold, "none", "text", "key:db"),
    "warm": partial(warm, 100),
    "warm-misses": partial(warm, 88),
    "build": build,
    "read": read,
    "output": partial(output, False),
    "output-copy": partial(output, True),
}
