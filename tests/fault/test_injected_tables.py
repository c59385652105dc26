"""Fails the Nth call in runs on tables that change in place: live tables, Redis and a database."""

import contextlib
import os
import shutil
import signal
import sqlite3
import sys
from collections import Counter
from pathlib import Path

import pytest
from support import CAUSES, LARDER, larder, spread, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from redis_server import RedisServer

QUICK = {"once": 25, "onward": 3, "kill": 3}
INSERT = "lookup few.csv --with TABLE --on k --take id --if-missing insert --surrogate id --set v=new"
SHARED = {
    "build": "build changes.csv --key k --key v --memory 64K --max-shrink 100% -o TABLE",
    "update": "update TABLE changes.csv",
    "dump": "dump TABLE",
    "insert": INSERT,
}
RUNS = {
    **{f"{kind} {name}": line for kind in ("live", "redis") for name, line in SHARED.items()},
    "live whole": "lookup many.csv --with TABLE --take v --if-missing drop",
    "db dump": "dump TABLE",
    "db upsert": "dump changes.csv -o TABLE --write upsert:k",
    "db insert": f"{INSERT} --key k:exact --mode partial",
    "db store": "lookup few.csv --with TABLE --key k:exact --mode partial --store store --if-missing keep",
}


@pytest.fixture(scope="module")
def redis():
    with RedisServer() as server:
        yield server


class Table:
    """One table, in a folder with the runs' inputs, that can be put back as it began."""

    def __init__(self, folder, kind, redis):
        self.folder, self.kind = folder, kind
        self.location = {"live": "live:table", "redis": redis.location("t"), "db": "db:t/t"}[kind]
        self.env = {**os.environ, **redis.env, "LARDER_DB_T": "Driver=SQLite3;Database=table"}
        self.env |= {"TMPDIR": str(folder / "tmp"), "FAULT_TRACE": str(folder / "trace")}
        (folder / "tmp").mkdir()
        (folder / "rows.csv").write_text(table("id,k,v", (f"{n},k{n},old{n}" for n in range(50))))
        (folder / "changes.csv").write_text(table("id,k,v", (f"{n},k{n},new{n}" for n in range(40, 900))))
        (folder / "few.csv").write_text(table("k", ["k1", "x", "y", "x"]))
        (folder / "many.csv").write_text(table("k", (f"k{n % 1500}" for n in range(15_000))))
        if kind == "db":
            with contextlib.closing(sqlite3.connect(folder / "table")) as database:
                database.execute("CREATE TABLE t (id INTEGER, k TEXT, v TEXT)")
        self.fill()
        if kind != "redis":
            shutil.copy(folder / "table", folder / "original")

    def fill(self):
        verb = "dump rows.csv" if self.kind == "db" else "build rows.csv --key k --max-shrink 100%"
        larder(self.folder, f"{verb} -o {self.location}", env=self.env)

    def rows(self):
        return larder(self.folder, f"dump {self.location}", env=self.env).stdout

    def run(self, line, fault=None):
        """The run, its trace, and the rows that it left."""
        line = f"{line.replace('TABLE', self.location)} --threads 1"
        env = {**self.env, **({"FAULT": fault} if fault else {})}
        done = larder(self.folder, line, None, [LARDER.with_name("larder_faulty")], env=env, errors="replace")
        trace, rows = (self.folder / "trace").read_text().splitlines(), self.rows()
        for name in ("store", "store-lock"):
            (self.folder / name).unlink(missing_ok=True)
        if self.kind == "redis":
            self.fill()
        else:
            shutil.copy(self.folder / "original", self.folder / "table")
        return done, trace, rows


@pytest.mark.parametrize("name", RUNS)
def test_the_nth_call_fails(tmp_path, redis, name):
    target = Table(tmp_path, name.split()[0], redis)
    old = target.rows()
    clean, calls, new = target.run(RUNS[name])
    assert clean.returncode == 0, clean.stderr
    assert set(calls) <= set(CAUSES)
    assert (new != old) == (name.split()[1] in ("build", "update", "insert", "upsert"))
    for kind, count in Counter(calls).items():
        for how, most in QUICK.items():
            for n in spread(count, most) if how != "kill" or kind == "write" else []:
                done, trace, rows = target.run(RUNS[name], f"{kind} {n} {how}")
                context = f"FAULT='{kind} {n} {how}': {done.stderr}"
                assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, context
                assert rows in (old, new) and clean.stdout.startswith(done.stdout), context
                if how == "kill" and "fired" in trace:
                    assert done.returncode == -signal.SIGKILL, context
                    for folder in (tmp_path / "tmp").iterdir():
                        shutil.rmtree(folder)
                    continue
                assert not [line for line in trace if line.startswith("leak")], context
                assert not list((tmp_path / "tmp").iterdir()), context
                if done.returncode == 0:
                    assert (rows, done.stdout) == (new, clean.stdout), context
                else:
                    assert done.returncode == 3 and CAUSES[kind] in done.stderr, context
                    assert rows == old or "insert" in name, context
