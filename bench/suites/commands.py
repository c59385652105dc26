"""The other commands."""

import os
import shutil
import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import data, disk, peers, stores
from bench.harness import Bench, Case, Contender, digest, execute
from bench.results import Result, amount, count

STARTS = 300


def size(bench: Bench) -> int:
    return bench.rows // 5


def dump(bench: Bench) -> Result:
    import polars

    reference = data.reference(size(bench), "text")
    arrow = peers.polars_file(reference)
    rivals = [
        peers.duckdb_query("FROM r0.t", reference),
        Contender("Polars", lambda output: peers.polars_write(polars.scan_ipc(arrow), "streaming", output)),
    ]
    ours = bench.larder("dump", bench.cache(reference, "--key", "key"))
    return bench.race(f"dump {count(reference.rows)} rows", ours, rivals, target=2)


def verify(bench: Bench) -> Result:
    """Each check fails with an error, or else finds the file sound."""

    def check_sqlite(output: Path) -> None:
        execute(["sqlite3", "-readonly", database, "PRAGMA integrity_check"], bench.scratch / "verdict")
        if (verdict := (bench.scratch / "verdict").read_text()) != "ok\n":
            raise RuntimeError(verdict)

    reference = data.reference(size(bench), "text")
    database = stores.peer_file("SQLite", reference)
    ours = replace(bench.larder("verify", bench.cache(reference, "--key", "key")), answer=lambda _: "sound")
    rival = Contender("SQLite integrity_check", check_sqlite, lambda _: "sound")
    return bench.race(f"verify {count(reference.rows)} rows", ours, [rival], target=2)


def rows_under_header(path: Path) -> str:
    path.write_bytes(path.read_bytes().partition(b"\n")[2])
    return digest(path)


def diff(bench: Bench) -> Result:
    old, new = data.reference(size(bench), "text"), data.reference(size(bench), "text", changed=1)
    differs = " OR ".join(f"old.{name} IS DISTINCT FROM new.{name}" for name in old.columns[1:])
    query = f"""
        SELECT CASE WHEN old.key IS NULL THEN 'added' WHEN new.key IS NULL THEN 'removed' ELSE 'changed' END,
            {", ".join(f"if(new.key IS NULL, old.{name}, new.{name})" for name in old.columns)}
        FROM r0.t old FULL JOIN r1.t new ON old.key = new.key WHERE {differs}"""
    ours = bench.larder("diff", *(bench.cache(table, "--key", "key") for table in (old, new)), status=1)
    ours, rival = (replace(each, answer=rows_under_header) for each in (ours, peers.duckdb_query(query, old, new)))
    return bench.race(f"diff {count(old.rows)} rows, of which 1% changed", ours, [rival], target=2)


def update(bench: Bench) -> Result:
    """larder writes a new generation; DuckDB changes its file in place. Both start from a synced copy."""
    reference = data.reference(size(bench), "text")
    changes = data.reference(size(bench) // 100, "text", changed=100)
    cache, database = bench.scratch / "changed.larder", bench.scratch / "changed.duckdb"

    def restore(original: Path, copy: Path) -> None:
        copy.unlink(missing_ok=True)
        data.sync(shutil.copyfile(original, copy))

    ours = replace(
        bench.larder("update", cache, changes),
        before=partial(restore, bench.cache(reference, "--key", "key"), cache),
        answer=lambda _: bench.stored_rows(cache),
    )
    merge = f"""
        MERGE INTO t USING {peers.duckdb_csv(changes)} c ON t.key = c.key
        WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT; CHECKPOINT"""
    rival = Contender(
        "DuckDB in place",
        lambda _: peers.duckdb_run(peers.UNCOMPRESSED + merge, database),
        before=partial(restore, peers.duckdb_file(reference), database),
        answer=lambda _: peers.duckdb_stored_rows(database),
    )
    result = bench.race(f"update 1% of {count(reference.rows)} rows", ours, [rival], target=2)
    return replace(result, floor=disk.floor(bench.scratch, cache.stat().st_size, replacing=True))


def median_start(command: Sequence[object]) -> float:
    """The subprocess module's own cost would be a large share of this."""
    words = [str(word) for word in command]
    program, environment = shutil.which(words[0]) or words[0], dict(os.environb)
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    times = []
    for _ in range(STARTS):
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(program, words, environment, file_actions=silence), 0)
        times.append(time.perf_counter() - start)
        if status != 0:
            raise RuntimeError(f"{' '.join(words)} failed")
    return statistics.median(times)


def get(bench: Bench) -> Result:
    reference = data.reference(size(bench), "text")
    with reference.path.open() as file:
        key, rest = file.readlines(1000)[1].rstrip().split(",", 1)
    commands: dict[str, Sequence[object]] = {
        "larder": bench.command("get", bench.cache(reference, "--key", "key"), key),
        "tinycdb": ["cdb", "-q", stores.peer_file("tinycdb", reference), key],
        "SQLite": ["sqlite3", stores.peer_file("SQLite", reference), f"SELECT * FROM t WHERE key = '{key}'"],
    }
    for name, command in commands.items():
        execute(command, bench.scratch / "row")
        if rest not in (bench.scratch / "row").read_text():
            raise RuntimeError(f"{name} gave the wrong row")
    times = {name: median_start(command) for name, command in commands.items()}
    title = f"get from {count(reference.rows)} rows, whole process"
    result = Result(title, times.pop("larder"), peers=times, limit=0.002)
    result.note = f"An empty C program takes {amount(median_start([data.program('bench_nothing')]))}."
    return result


CASES: dict[str, Case] = {"dump": dump, "verify": verify, "diff": diff, "update": update, "get": get}
