"""Writing databases: --write, one transaction, nothing rounded, and nothing changed by a run that fails."""

import json
import os
import random
import subprocess

import pytest
from databases import Relay

ROWS = "id,v\n1,a\n2,\n"


def write(larder, database, text, *options, table="t", status=0):
    return larder("dump", "-", "-o", f"db:t/{table}", *options, stdin=text, env=database.env, status=status)


def numbered(count):
    return "id,v\n" + "".join(f"{n},value {n}\n" for n in range(count))


def test_rows_are_appended_by_name(larder, database):
    database("""CREATE TABLE t (other int DEFAULT 9, "V" text, id int)""")
    database("INSERT INTO t VALUES (0, 'old', 0)")
    write(larder, database, ROWS + '3,""\n')
    assert database("SELECT * FROM t ORDER BY id") == [(0, "old", 0), (9, "a", 1), (9, None, 2), (9, "", 3)]


def test_more_rows_than_memory_holds_arrive_in_order(larder, database):
    database("CREATE TABLE t (id int, v text)")
    rows = [(n, "x" * (n % 50 * 20 + 1)) for n in range(20_001)]
    write(larder, database, "id,v\n" + "".join(f"{n},{v}\n" for n, v in rows))
    assert database("SELECT * FROM t ORDER BY id") == rows


def test_text_stays_text_in_postgresqls_arrays(larder, postgresql):
    postgresql("CREATE TABLE t (id int, v varchar)")
    chance = random.Random(3)
    pieces = ['"', "\\", "{", "}", ",", "NULL", " ", "'", "\r\n", "?", "é"]
    values = [None, "x" * 1_200_000, *("".join(chance.choices(pieces, k=chance.randrange(4))) for _ in range(9000))]
    text = "".join(json.dumps({"id": n, "v": value}) + "\n" for n, value in enumerate(values))
    larder("dump", larder.write("in.jsonl", text), "-o", "db:t/t", env=postgresql.env)
    assert postgresql("SELECT * FROM t ORDER BY id") == list(enumerate(values))


def test_a_missing_table_or_column_is_a_wrong_call(larder, database):
    assert "--write create" in write(larder, database, ROWS, status=2).err
    database("CREATE TABLE t (id int, value text)")
    assert 'no column "v"' in write(larder, database, ROWS, status=2).err
    assert "exists already" in write(larder, database, ROWS, "--write=create", status=2).err
    assert "upsert:COL" in write(larder, database, ROWS, "--write=upsert", status=2).err
    write(larder, database, ROWS, "--select", "id,v=value")
    assert database("SELECT * FROM t ORDER BY id") == [(1, "a"), (2, None)]


@pytest.mark.parametrize("mode", ["create", "replace", "upsert:id"])
def test_a_missing_table_is_made(larder, database, mode):
    write(larder, database, ROWS + "007,1.10\n", "--write", mode)
    assert database("SELECT * FROM t ORDER BY id") == [("007", "1.10"), ("1", "a"), ("2", None)]
    assert database.tables() == ["t"]


def test_only_an_output_that_may_make_its_table_makes_a_sqlite_file(larder):
    env = {"LARDER_DB_T": "Driver=SQLite3;Database=new.db"}
    larder("dump", "-", "-o", "db:t/t", stdin=ROWS, env=env, status=3)
    assert not (larder.folder / "new.db").exists()
    larder("dump", "-", "-o", "db:t/t", "--write=create", stdin=ROWS, env=env)
    assert larder("dump", "db:t/t", env=env).out == ROWS


def test_replace_keeps_a_table_that_suits_the_rows(larder, database):
    database("CREATE TABLE t (id int PRIMARY KEY, v text, loaded int DEFAULT 9)")
    database("INSERT INTO t VALUES (1, 'old', 0), (5, 'old', 0)")
    write(larder, database, ROWS, "--write=replace")
    assert database("SELECT * FROM t ORDER BY id") == [(1, "a", 9), (2, None, 9)]
    write(larder, database, ROWS + "1,again\n", "--write=replace", status=3)
    assert database("SELECT * FROM t ORDER BY id") == [(1, "a", 9), (2, None, 9)]


@pytest.mark.parametrize("columns", ["id int", "id int, v text, w text"])
def test_replace_makes_a_table_with_other_columns_anew(larder, database, columns):
    database(f"CREATE TABLE t ({columns})")
    database("INSERT INTO t (id) VALUES (5)")
    write(larder, database, ROWS, "--write=replace")
    assert database("SELECT * FROM t ORDER BY id") == [("1", "a"), ("2", None)]
    assert database.tables() == ["t"]


def test_a_table_that_another_refers_to_is_not_made_anew(larder, server_database):
    server_database("CREATE TABLE t (id int PRIMARY KEY)")
    server_database("CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id))")
    server_database("INSERT INTO t VALUES (5)")
    write(larder, server_database, ROWS, "--write=replace", status=3)
    assert server_database.tables() == ["child", "t"]
    server_database("INSERT INTO child SELECT * FROM t")
    assert server_database("SELECT * FROM child") == [(5,)]


UPSERTS = "a,b,v\n1,x,new\n2,y,first\n1,y,same\n2,y,last\n"
UPSERTED = [(1, "x", "new", 1), (1, "y", "same", 2), (2, "x", "old", 3), (2, "y", "last", None)]


@pytest.mark.parametrize("constraint", ["", ", UNIQUE (a, b)"])
def test_upsert_updates_and_inserts_and_the_last_row_wins(larder, database, constraint):
    database(f"CREATE TABLE t (a int, b varchar(9), v text, untouched int{constraint})")
    database("INSERT INTO t VALUES (1, 'x', 'old', 1), (1, 'y', 'same', 2), (2, 'x', 'old', 3)")
    for _ in range(2):
        write(larder, database, UPSERTS, "--write=upsert:a,b")
        assert database("SELECT * FROM t ORDER BY a, b") == UPSERTED
    write(larder, database, "a,b\n1,x\n3,z\n", "--write=upsert:a,b")
    assert database("SELECT * FROM t ORDER BY a, b") == [*UPSERTED, (3, "z", None, None)]
    assert "line 2" in write(larder, database, "a,b\n1,\n", "--write=upsert:a,b", status=3).err


def test_a_user_without_temporary_tables_can_read_and_upsert(larder, mariadb):
    mariadb("CREATE TABLE t (a int, b varchar(9), v text, untouched int)")
    mariadb("INSERT INTO t VALUES (1, 'x', 'old', 1), (1, 'y', 'same', 2), (2, 'x', 'old', 3)")
    env = mariadb.env_of_user("SELECT, INSERT, UPDATE", "t")
    larder("dump", "-", "-o", "db:t/t", "--write=upsert:a,b", stdin=UPSERTS, env=env)
    assert mariadb("SELECT * FROM t ORDER BY a, b") == UPSERTED
    assert larder("dump", "db:t/t", env=env).out.count("\n") == 5


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("int", "1.5"),
        ("int", "2147483648"),
        ("int", "A17"),
        ("int", '""'),
        ("decimal(5,2)", "1.005"),
        ("decimal(5,2)", "1e3"),
        ("float4", "0.123456789"),
        ("float8", "9007199254740993"),
        ("float8", "1e-400"),
        ("varchar(3)", "abcd"),
        ("varchar(3)", "abc "),
        ("date", "2024-03-04 10:30"),
        ("date", "03/04/2024"),
        ("date", "2024-02-30"),
        ("time(0)", "10:30:00.5"),
        ("time", "2024-03-04 10:30:00"),
        ("timestamp(2)", "2024-03-04 10:30:00.125"),
        ("uuid", "1234"),
    ],
)
def test_a_value_that_the_server_would_change_is_refused(larder, server_database, declared, value):
    server_database(f"CREATE TABLE t (id int, v {declared} NULL)")
    message = write(larder, server_database, f"id,v\n1,\n2,{value}\n", status=3).err
    assert "line 3" in message
    assert 'the column "v"' in message
    assert server_database("SELECT * FROM t") == []


@pytest.mark.parametrize("declared", ["INTEGER", "REAL", "DECIMAL(40,2)"])
def test_sqlite_is_not_left_to_round_a_long_number(larder, sqlite, declared):
    sqlite(f"CREATE TABLE t (v {declared})")
    assert "would be rounded" in write(larder, sqlite, "v\n123456789012345678901234567891\n", status=3).err


def test_sqlite_is_not_left_to_turn_text_into_a_number(larder, sqlite):
    sqlite("CREATE TABLE t (v STRING)")
    assert "turned into a number" in write(larder, sqlite, "v\n007\n", status=3).err
    write(larder, sqlite, 'v\n7\n"1,234.5"\n')
    assert sqlite("SELECT * FROM t") == [(7,), ("1,234.5",)]


def test_a_scale_outside_the_precision_is_respected(larder, postgresql):
    postgresql("CREATE TABLE t (big numeric(2,-3), small numeric(2,4))")
    assert "would be rounded" in write(larder, postgresql, "big\n12500\n", status=3).err
    write(larder, postgresql, "big,small\n12000,0.0012\n0,0\n")
    assert postgresql("SELECT t::text FROM t") == [("(12000,0.0012)",), ("(0,0.0000)",)]


def test_a_nul_is_not_cut_off(larder, postgresql):
    postgresql("CREATE TABLE t (v text)")
    done = larder(
        "dump", "-", "--format=jsonl", "-o", "db:t/t", stdin='{"v": "a\\u0000b"}', env=postgresql.env, status=3
    )
    assert "NUL" in done.err


def test_values_are_read_as_their_source_spells_them(larder, database):
    database("CREATE TABLE t (n decimal(9,2), d date, i int, b boolean)")
    text = "n;d;i;b\n1.234,50;03/04/2024;007;TRUE\n"
    larder("dump", "-", "--decimal-comma", "--date-order=dmy", "-o", "db:t/t", stdin=text, env=database.env)
    assert database("SELECT i FROM t WHERE n = 1234.5 AND d = '2024-04-03' AND b") == [(7,)]


@pytest.mark.parametrize("bad", [499, 500, 1234])
def test_the_row_that_a_constraint_refuses_is_named(larder, database, bad):
    database("CREATE TABLE t (id int PRIMARY KEY, v text)")
    database(f"INSERT INTO t VALUES ({bad}, 'old')")
    assert f"line {bad + 2} cannot be written to db:t/t" in write(larder, database, numbered(1235), status=3).err
    assert database("SELECT * FROM t") == [(bad, "old")]


def test_a_constraint_that_rolls_back_by_itself_leaves_nothing(larder, sqlite):
    sqlite("CREATE TABLE t (id int UNIQUE ON CONFLICT ROLLBACK, v text)")
    write(larder, sqlite, ROWS + "1,again\n", status=3)
    assert sqlite("SELECT * FROM t") == []


def test_outputs_to_one_database_succeed_or_fail_together(larder, database):
    database("CREATE TABLE kept (id int, v text)")
    database("CREATE TABLE remade (other int)")
    database("CREATE TABLE last (id int, v text NOT NULL)")
    database("INSERT INTO remade VALUES (5)")
    outputs = ["-o", "db:t/kept", "-o", "db:t/made", "--write=create", "-o", "db:t/remade", "--write=replace"]
    outputs += ["-o", "out.csv", "-o", "db:t/last"]
    larder("dump", "-", *outputs, stdin=ROWS, env=database.env, status=3)
    assert database.tables() == ["kept", "last", "remade"]
    assert [database(f"SELECT * FROM {table}") for table in database.tables()] == [[], [], [(5,)]]
    assert not (larder.folder / "out.csv").exists()

    larder("dump", "-", *outputs, stdin="id,v\n1,a\n", env=database.env)
    assert database.tables() == ["kept", "last", "made", "remade"]
    assert [database(f"SELECT v FROM {table}") for table in database.tables()] == [[("a",)]] * 4


def test_two_outputs_cannot_both_replace_one_table(larder, database):
    done = write(larder, database, ROWS, "--write=replace", "-o", "db:t/t", "--write=replace", status=2)
    assert "two outputs" in done.err


def test_only_the_rejects_are_committed_when_the_data_says_no(larder, database):
    database("CREATE TABLE good (id int, value text)")
    call = ["lookup", "-", "--with", "map:1=a", "--on=id", "--if-missing=reject", "--max-rejects=0"]
    outputs = ["--rejects", "db:t/bad", "--write=create", "-o", "db:t/good"]
    larder(*call, *outputs, stdin="id\n1\n2\n", env=database.env, status=1)
    assert database("SELECT * FROM good") == []
    assert database("SELECT id, error_code FROM bad") == [("2", "missing")]


@pytest.mark.parametrize(("mode", "take"), [("append", ""), ("upsert:id", ""), ("replace", ""), ("replace", "v=w")])
def test_a_run_reads_searches_and_writes_one_table(larder, database, mode, take):
    database("CREATE TABLE t (id int, v text)")
    database("CREATE INDEX by_id ON t (id)")
    database.insert("t", [(n, "x" * 200) for n in range(3000)])
    call = ["lookup", "db:t/t", "--with", "db:t/t", "--on=id", "--mode=none", "--take", take, "-o", "db:t/t"]
    larder(*call, "--write", mode, env=database.env, timeout=60)
    assert database("SELECT count(*), count(DISTINCT id) FROM t") == [(6000 if mode == "append" else 3000, 3000)]


def test_a_table_that_cannot_roll_back_is_refused(larder, mariadb):
    mariadb("CREATE TABLE t (id int, v text) ENGINE = MyISAM")
    assert "InnoDB" in write(larder, mariadb, ROWS, status=2).err


@pytest.mark.parametrize(("mode", "table"), [("append", "t"), ("replace", "t"), ("upsert:id", "t"), ("create", "u")])
def test_a_connection_lost_mid_write_commits_nothing(larder, server_database, mode, table):
    server_database("CREATE TABLE t (id int, v text)")
    server_database("INSERT INTO t VALUES (1, 'old')")
    with Relay(server_database, 200_000) as relay:
        message = write(larder, relay, numbered(20_000), "--write", mode, table=table, status=3).err
    assert f"cannot write db:t/{table}" in message
    assert server_database.tables() == ["t"]
    assert server_database("SELECT * FROM t") == [(1, "old")]


def test_a_killed_run_changes_nothing(larder, database):
    database("CREATE TABLE t (other int)")
    database("INSERT INTO t VALUES (5)")
    command = [larder.path, "dump", "-", "-o", "db:t/t", "--write=replace"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={**os.environ, **database.env}) as process:
        process.stdin.write(numbered(100_000).encode())
        process.stdin.flush()
        process.kill()
    assert database.tables() == ["t"]
    assert database("SELECT * FROM t") == [(5,)]
