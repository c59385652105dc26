"""Lookups and builds."""

import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench import data, disk, lookups, peers, processes
from bench.harness import NOWHERE, Bench, Case, Contender
from bench.results import Result, amount, count

SMALL = 10_000


def lookup(key: str, small_reference: bool, bench: Bench) -> Result:
    size = SMALL if small_reference else bench.rows
    title = f"{count(bench.rows)} rows against {count(size)}, {data.KEY_NAMES[key]}"
    return lookups.race(bench, title, data.orders(bench.rows, size, key), data.reference(size, key), target=6)


def few_rows(key: str, bench: Bench) -> Result:
    orders, reference = data.orders(SMALL, bench.rows, key), data.reference(bench.rows, key)
    rivals = peers.joiners(orders, peers.Join(reference))
    result = bench.race(
        f"{count(SMALL)} rows against {count(bench.rows)}, {data.KEY_NAMES[key]}, whole process",
        lookups.ours(bench, orders, bench.cache(reference, "--key", "key")),
        [processes.as_process(peer) for peer in rivals],
        target=10,
    )
    seconds, name = min((peer.time(NOWHERE), peer.name) for peer in rivals * 2)
    result.note = f"In a Python process that is already running, {name} takes {amount(seconds)}."
    return result


def build(key: str, bench: Bench) -> Result:
    reference = data.reference(bench.rows, key)
    rivals = [
        Contender(name, partial(peers.duckdb_load, reference, settings=settings), peers.duckdb_stored_rows)
        for name, settings in (("DuckDB", ""), ("DuckDB uncompressed", peers.UNCOMPRESSED))
    ]
    title = f"Build {count(bench.rows)} rows, {data.KEY_NAMES[key]}, indexed and synced (DuckDB: no index)"
    result = bench.race(title, bench.builder(reference, "--key", "key"), rivals, target=4, to_file=".stored")
    result.floor = disk.floor(bench.scratch, bench.cache(reference, "--key", "key").stat().st_size)
    return result


def private_memory(bench: Bench) -> Result:
    cache = bench.cache(data.reference(bench.rows, "text"), "--key", "key")
    orders = data.orders(bench.rows, bench.rows, "text")
    private, _ = processes.peak_memory(bench.command(*lookups.arguments(orders, cache)))
    return Result(f"Private memory, {count(bench.rows)} rows against as many", private, "B", limit=64 << 20)


def shared_memory(bench: Bench) -> Result:
    cache = bench.cache(data.reference(bench.rows, "text"), "--key", "key")
    orders = data.orders(max(bench.rows // 50, SMALL), bench.rows, "text").path.read_bytes()
    command = bench.command(*lookups.arguments("-", cache))
    with ExitStack() as stack:
        readers = []
        for _ in range(32):
            reader = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL))
            assert reader.stdin
            reader.stdin.write(orders)
            reader.stdin.flush()
            readers.append(reader)
        # Their inputs are still open, so all are alive with the cache mapped.
        maps = [Path(f"/proc/{reader.pid}/smaps").read_text() for reader in readers]
    mapped = [processes.sizes(part.split("VmFlags")[0]) for text in maps for part in text.split(str(cache))[1:]]
    if len(mapped) < len(readers) or any(reader.returncode for reader in readers):
        raise RuntimeError("a reader failed, or had not mapped the cache")
    return Result(
        f"The cache's memory in 32 processes together (PSS), {count(bench.rows)} rows",
        sum(mapping["Pss"] for mapping in mapped),
        "B",
        {"The file": cache.stat().st_size},
        within=1.01,
        note=f"Counted apart, their mappings come to {amount(sum(mapping['Rss'] for mapping in mapped), 'B')}.",
    )


CASES: dict[str, Case] = {
    "int": partial(lookup, "int", False),
    "text": partial(lookup, "text", False),
    "small-int": partial(lookup, "int", True),
    "small-text": partial(lookup, "text", True),
    "few-int": partial(few_rows, "int"),
    "few-text": partial(few_rows, "text"),
    "build-int": partial(build, "int"),
    "build-text": partial(build, "text"),
    "private-memory": private_memory,
    "shared-memory": shared_memory,
}
