"""Reading databases: names, types, long values, paging, and what goes wrong."""

import json
import math
import os
import pwd
import random
import re
import struct
import subprocess
from pathlib import Path

import pytest
from databases import IS_MYSQL, PASSWORD, Relay

LONG = "é😀 long\n" * 9000

# For each database: a column's declaration, a value as SQL, and the text that larder gives for it.
TYPED = {
    "postgresql": [
        ("text", "''", ""),
        ("text", "E'a\\r\\nb \"c\", \\\\x41'", 'a\r\nb "c", \\x41'),
        ("text", f"'{LONG}'", LONG),
        ("varchar(300)", "repeat('😀', 300)", "😀" * 300),
        ("char(4)", "'ab'", "ab  "),
        ("bool", "false", "false"),
        ("int2", "-32768", "-32768"),
        ("int8", "9223372036854775807", "9223372036854775807"),
        ("numeric", "1.10", "1.10"),
        ("numeric", f"{'9' * 90}.{'1' * 40}", f"{'9' * 90}.{'1' * 40}"),
        ("numeric", "'NaN'", "NaN"),
        ("numeric(10,2)", "-0.5", "-0.50"),
        ("money", "1234.5", "1234.50"),
        ("float4", "1.2345678", "1.2345678"),
        ("float8", "0.1::float8 + 0.2", "0.30000000000000004"),
        ("float8", "2::float8 ^ -44", "5.684341886080802e-14"),
        ("float8", "'-Infinity'", "-Infinity"),
        ("float8", "'-0'", "-0"),
        ("date", "'0001-02-03'", "0001-02-03"),
        ("date", "'infinity'", "infinity"),
        ("date", "'0044-03-15 BC'", "0044-03-15 BC"),
        ("time", "'10:30:00.25'", "10:30:00.25"),
        ("timetz", "'10:30:00+02'", "10:30:00+02"),
        ("timestamp(3)", "'2024-03-04 10:30:00.120'", "2024-03-04 10:30:00.12"),
        ("timestamptz", "'2024-03-04 01:30:00.000001+02'", "2024-03-03 23:30:00.000001+00:00"),
        ("interval", "'1 year 2 days 00:00:03'", "1 year 2 days 00:00:03"),
        ("uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ("bytea", "''", "\\x"),
        ("bytea", f"'\\x{'00ff27' * 3000}'", "\\x" + "00ff27" * 3000),
        ("jsonb", "'{\"a\": [1.10]}'", '{"a": [1.10]}'),
        ("inet", "'10.1.2.3'", "10.1.2.3"),
        ("int4[]", "'{1,NULL}'", "{1,NULL}"),
    ],
    "mariadb": [
        ("text", "''", ""),
        ("text", "concat('a', char(0), '\\r\\nb')", "a\0\r\nb"),
        ("longtext", f"'{LONG}'", LONG),
        ("varchar(300)", "repeat('😀', 300)", "😀" * 300),
        ("varchar(9) CHARACTER SET latin1", "'é '", "é "),
        ("bit(1)", "0", "false"),
        ("bit(9)", "257", "257"),
        ("boolean", "true", "1"),
        ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
        ("decimal(65,30)", f"{'9' * 35}.{'1' * 30}", f"{'9' * 35}.{'1' * 30}"),
        ("float", "1.2345678", "1.2345678"),
        ("double", "0.1e0 + 0.2e0", "0.30000000000000004"),
        ("double", "1.7976931348623157e308", "1.7976931348623157e308"),
        ("date", "'0000-00-00'", "0000-00-00"),
        ("time(3)", "'-100:30:00.25'", "-100:30:00.25"),
        ("datetime(6)", "'2024-03-04 10:30:00.12'", "2024-03-04 10:30:00.12"),
        ("datetime", "'2024-03-04 10:30:00'", "2024-03-04 10:30:00"),
        ("timestamp(3) NULL", "'2024-03-04 01:30:00'", "2024-03-03 20:00:00+00:00"),
        ("uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ("varbinary(5)", "''", "\\x"),
        ("blob", f"x'{'00ff27' * 3000}'", "\\x" + "00ff27" * 3000),
    ],
    "sqlite": [
        ("TEXT", "''", ""),
        ("TEXT", "'a' || char(0) || 'b'", "a\0b"),
        ("TEXT", "'X''41'''", "X'41'"),
        ("VARCHAR(3)", f"'{LONG}'", LONG),
        ("BOOLEAN", "1", "true"),
        ("INTEGER", "-9223372036854775808", "-9223372036854775808"),
        ("INTEGER", "'A17'", "A17"),
        ("DECIMAL(10,2)", "1.125", "1.125"),
        ("REAL", "0.1 + 0.2", "0.30000000000000004"),
        ("REAL", "2", "2.0"),
        ("REAL", "-9e999", "-Infinity"),
        ("DATE", "'04.03.2024'", "04.03.2024"),
        ("DATETIME", "'2024-03-04T10:30:00.120+02:00'", "2024-03-04T10:30:00.120+02:00"),
        ("BLOB", "x''", "\\x"),
        ("BLOB", f"x'{'00ff27' * 3000}'", "\\x" + "00ff27" * 3000),
    ],
}
if IS_MYSQL:
    TYPED["mariadb"] = [each for each in TYPED["mariadb"] if each[0] != "uuid"]


def make_typed(database, table="typed"):
    """One row of values, and one of NULLs."""
    columns = TYPED[database.kind]
    database(f"CREATE TABLE {table} (id int, {', '.join(f'c{i} {each[0]}' for i, each in enumerate(columns))})")
    database(f"INSERT INTO {table} VALUES (1, {', '.join(each[1] for each in columns)})")
    database(f"INSERT INTO {table} (id) VALUES (2)")


def as_csv(*rows):
    def field(value):
        quoted = value is not None and (value == "" or any(mark in value for mark in ',"\r\n'))
        return '"' + value.replace('"', '""') + '"' if quoted else value or ""

    return "".join(",".join(map(field, row)) + "\n" for row in rows)


def typed_text(kind):
    texts = [text for _, _, text in TYPED[kind]]
    return as_csv(["id", *(f"c{i}" for i in range(len(texts)))], ["1", *texts], ["2"] + [None] * len(texts))


@pytest.mark.parametrize(
    ("source", "locale"), [(["db:t/typed"], "C"), (["db:t", "--query", "SELECT * FROM typed -- all\n;"], "C.UTF-8")]
)
def test_each_type_has_its_text_form(larder, database, source, locale):
    make_typed(database)
    assert larder("dump", *source, env={**database.env, "LC_ALL": locale}).out == typed_text(database.kind)


@pytest.mark.parametrize("write", ["append", "create"])
def test_values_go_from_database_to_cache_to_database_unchanged(larder, database, write):
    make_typed(database)
    if write == "append":
        make_typed(database, "copied")
        database("DELETE FROM copied")
    larder("build", "db:t/typed", "--key", "id", "-o", "typed.larder", env=database.env)
    larder("dump", "typed.larder", "-o", "db:t/copied", "--write", write, env=database.env)
    assert larder("dump", "db:t/copied", env=database.env).out == typed_text(database.kind)
    whole = {"postgresql": "t::text"}.get(database.kind, "*")
    assert database(f"SELECT {whole} FROM copied t ORDER BY id") == database(f"SELECT {whole} FROM typed t ORDER BY id")


def test_declared_types_are_restored(larder, postgresql):
    make_typed(postgresql)
    larder("build", "db:t/typed", "--key", "id", "-o", "typed.larder", env=postgresql.env)
    larder("dump", "typed.larder", "-o", "db:t/copied", "--write", "create", env=postgresql.env)
    types = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = %s::regclass ORDER BY attnum"
    assert postgresql(types, "copied") == postgresql(types, "typed")


@pytest.mark.parametrize("other", ["mariadb", "sqlite"])
def test_values_cross_to_another_kind_of_database_and_back(larder, postgresql, other, request):
    env = {**postgresql.env, "LARDER_DB_OTHER": request.getfixturevalue(other).connection_string}
    columns = "t text, b bool, n numeric, m numeric(30,2), f float8, d date, z timestamptz, u uuid, y bytea"
    postgresql(f"CREATE TABLE here ({columns}); CREATE TABLE back ({columns})")
    postgresql(
        "INSERT INTO here VALUES ('é😀', true, 123456789012345678901234567890.10, 1.10, 1e-300, '2024-03-04', "
        "'2050-03-04 10:30:00.25+02', gen_random_uuid(), '\\x00ff'), ('', false, -0.25, 0, 0.1, '9999-12-31', "
        "'1900-01-01 00:00+00', NULL, '')"
    )
    larder("dump", "db:t/here", "-o", "db:other/there", "--write", "create", env=env)
    larder("dump", "db:other/there", "-o", "db:t/back", env=env)
    assert postgresql("SELECT t::text FROM back t") == postgresql("SELECT t::text FROM here t")


def test_random_doubles_keep_every_bit(larder, database):
    chance = random.Random(5)
    numbers = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(1500)] + [
        2.0**n for n in range(-1074, 1024, 3)
    ]
    rows = list(enumerate(filter(math.isfinite, numbers)))
    database("CREATE TABLE a (id int, x double precision)")
    database.insert("a", rows)
    larder("dump", "db:t/a", "-o", "a.csv", "-o", "db:t/b", "--write", "create", env=database.env)
    assert [float(line.split(",")[1]) for line in larder.read("a.csv").splitlines()[1:]] == [x for _, x in rows]
    assert database("SELECT * FROM b ORDER BY id") == rows


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (a, b)"])
@pytest.mark.parametrize("count", [0, 18, 5000])
def test_pages_lose_and_repeat_no_row(larder, database, key, count):
    rows = [(f"k{n // 70:03}", 2**60 + n, "x" * (n % 7 * 70) + str(n)) for n in range(count)]
    database(f"CREATE TABLE t (a varchar(9), b bigint, c text{key})")
    if rows:
        database.insert("t", rows)
    lines = larder("dump", "db:t/t", env=database.env).out.splitlines()
    assert sorted(lines[1:]) == [",".join(map(str, row)) for row in rows]


def test_memory_does_not_grow_with_the_table(larder, database):
    def peak_at_first_row(*source):
        env = {**os.environ, **database.env, "ASAN_OPTIONS": "quarantine_size_mb=1"}
        with subprocess.Popen(
            [larder.path, "dump", *source, "--threads=1"], env=env, stdout=subprocess.PIPE
        ) as process:
            assert process.stdout.readline() == b"id,filler\n"
            assert process.stdout.read(1)
            status = Path(f"/proc/{process.pid}/status").read_text()
            process.kill()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024

    database("CREATE TABLE t (id int PRIMARY KEY, filler text)")
    database.insert("t", [(n, "x" * 30_000) for n in range(16)])
    small = peak_at_first_row("db:t/t")
    for doubling in range(4, 10):
        database(f"INSERT INTO t SELECT id + {2**doubling}, filler FROM t")
    for source in (["db:t/t"], ["db:t", "--query", "SELECT * FROM t"]):
        assert peak_at_first_row(*source) - small < 30_000 * 2**10 * 3 / 4


@pytest.mark.parametrize("key", ["", "PRIMARY KEY"])
def test_a_slow_reader_sees_one_snapshot_and_holds_up_no_writer(larder, database, key):
    database(f"CREATE TABLE t (id int {key}, v text)")
    database.insert("t", [(n, "x" * 2000) for n in range(3000)])
    command = [larder.path, "dump", "db:t/t", "--threads=1", "--quiet"]
    with subprocess.Popen(command, env={**os.environ, **database.env}, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() + process.stdout.read(1) == b"id,v\n0"
        database("DELETE FROM t")
        assert process.stdout.read().count(b"\n") == 3000
    assert process.returncode == 0


def test_a_query_keeps_its_order_and_its_repeated_names(larder, database):
    database("CREATE TABLE t (id int, day date)")
    database.insert("t", [(n, "2024-03-04") for n in range(40)])
    done = larder("dump", "db:t", "--query", "SELECT id, id, day FROM t ORDER BY 1 DESC", env=database.env)
    assert done.out == "id,id_2,day\n" + "".join(f"{n},{n},2024-03-04\n" for n in reversed(range(40)))


def test_numbers_from_a_query_are_numbers_in_json(larder, database):
    done = larder(
        "dump", "db:t", "--query", "SELECT 1 + 1 AS n, '2' AS t", "-o", "-", "--format", "jsonl", env=database.env
    )
    assert json.loads(done.out) == {"n": 2, "t": "2"}


def test_names_are_quoted(larder, database):
    table, column = "o'dd `t\"a?b", "sel.ect ?'é\"`"
    quoted = ['"' + name.replace('"', '""') + '"' for name in (table, column)]
    database(f"CREATE TABLE {quoted[0]} (id int, {quoted[1]} text)")
    larder("dump", "-", "-o", f"db:t/{table}", stdin=as_csv(["id", column], ["1", "'); --"]), env=database.env)
    assert database(f"SELECT * FROM {quoted[0]}") == [(1, "'); --")]
    done = larder("lookup", "-", "--with", f"db:t/{table}", "--on=id", "--mode=none", stdin="id\n1\n", env=database.env)
    assert done.out == as_csv(["id", column], ["1", "'); --"])


def test_views_schemas_and_letter_case(larder, database):
    database('CREATE TABLE "Product" (id int)')
    database('INSERT INTO "Product" VALUES (7)')
    database('CREATE VIEW "a.b" AS SELECT id FROM "Product"')
    here = {"postgresql": "current_schema()", "mariadb": "database()", "sqlite": "'main'"}[database.kind]
    [(schema,)] = database(f"SELECT {here}")
    for name in ["Product", "product", f"{schema}.Product", f"{schema.upper()}.PRODUCT", '"a.b"', f"[{schema}].[a.b]"]:
        assert larder("dump", f"db:t/{name}", env=database.env).out == "id\n7\n"
    assert 'no such table; did you mean "Product"?' in larder("dump", "db:t/Prodcut", env=database.env, status=3).err


def test_a_column_type_gives_the_key_its_rule(larder, database):
    database("CREATE TABLE t (id int, day date, v text)")
    database("INSERT INTO t VALUES (7, '2024-03-04', 'a')")
    larder("build", "db:t/t", "--key", "id,day", "-o", "t.larder", env=database.env)
    assert larder("get", "t.larder", "007", "4 Mar 2024").out == "id,day,v\n7,2024-03-04,a\n"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["db:t"], "db:t/TABLE"),
        (["db:t/t", "--query", "SELECT 1"], "db:t/TABLE"),
        (["db:t", "--query", "SELECT * FROM t WHERE id = ?"], "--mode partial"),
        (["db:t", "--query", "DELETE FROM t"], "no columns"),
        (["db:/t"], "lacks a name"),
        (["db:nowhere/t"], "LARDER_DB_NOWHERE is not set"),
    ],
)
def test_wrong_calls(larder, database, arguments, advice):
    database("CREATE TABLE t (id int)")
    database("INSERT INTO t VALUES (1)")
    assert advice in larder("dump", *arguments, env=database.env, status=2).err
    assert database("SELECT * FROM t") == [(1,)]


def test_a_dsn_names_a_database(larder, sqlite):
    sqlite("CREATE TABLE t (id int)")
    larder.write("odbc.ini", "[sales]\nDriver=SQLite3\nDatabase=t.sqlite\n[typo]\nDriver=SQLite3\nDatabase=typo\n")
    # The driver unloads the library that reads DSNs with its cache unfreed, which leaves no name to excuse it by.
    env = {"ODBCINI": str(larder.folder / "odbc.ini"), "LSAN_OPTIONS": "detect_leaks=0"}
    assert larder("dump", "db:sales/t", env=env).out == "id\n"
    assert "cannot connect to db:typo" in larder("dump", "db:typo/t", env=env, status=3).err
    assert not (larder.folder / "typo").exists()


def test_the_driver_logs_the_password_only_if_the_connection_string_asks(larder, postgresql):
    postgresql("CREATE TABLE t (n int)")
    settings = postgresql.connection_string.replace("Server=", "Servername=").replace("UID=", "Username=")
    larder.write("odbc.ini", f"[t];{settings};CommLog=1;Debug=1;".replace("PWD=", "Password=").replace(";", "\n"))

    def logs(string):
        env = {**os.environ, "ODBCINI": str(larder.folder / "odbc.ini"), "LARDER_DB_T": string}
        run = subprocess.Popen([larder.path, "dump", "db:t/t"], env=env | {"LSAN_OPTIONS": "detect_leaks=0"})
        assert run.wait() == 0
        user = pwd.getpwuid(os.getuid()).pw_name
        found = b""
        for path in (Path(f"/tmp/{kind}_larder_{user}{run.pid}.log") for kind in ("psqlodbc", "mylog")):
            found += path.read_bytes() if path.exists() else b""
            path.unlink(missing_ok=True)
        return found

    assert logs("") == logs(postgresql.connection_string) == b""
    assert PASSWORD.encode() in logs("DSN=t;CommLog=1")


def test_a_read_only_connection_reads_and_still_refuses_to_write(larder, postgresql):
    postgresql("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
    env = {"LARDER_DB_T": postgresql.connection_string + ";ReadOnly=1"}
    assert larder("dump", "db:t/t", env=env).out == "n\n1\n"
    lookup = ["lookup", "-", "--with=db:t/t", "--on=n", "--mode=none"]
    assert larder(*lookup, stdin="n\n1\n", env=env).out == "n\n1\n"
    deleting = ["dump", "db:t", "--query=DELETE FROM t RETURNING n"]
    for call in (["dump", "-", "-o", "db:t/t"], [*lookup, "--if-missing=insert"], deleting):
        assert "read-only" in larder(*call, stdin="n\n2\n", env=env, status=3).err
    assert postgresql("SELECT n FROM t") == [(1,)]


def test_text_that_is_not_utf8_is_an_error(larder, sqlite):
    sqlite("CREATE TABLE t AS SELECT 'a' AS v UNION ALL SELECT CAST(x'e9' AS TEXT)")
    message = larder("dump", "db:t/t", env=sqlite.env, status=3).err
    assert 'row 2: in the column "v", "\\xE9" is not UTF-8' in message


def test_a_query_that_fails_halfway_keeps_the_old_cache(larder, database):
    database("CREATE TABLE t (id int)")
    database.insert("t", [(n,) for n in range(3000)])
    larder("build", "db:t/t", "--key", "id", "-o", "t.larder", env=database.env)
    old = (larder.folder / "t.larder").read_bytes()
    query = "SELECT id, abs(2998 - id - 9223372036854775807) AS x FROM t"
    larder("build", "db:t", "--query", query, "--key", "id", "-o", "t.larder", env=database.env, status=3)
    assert (larder.folder / "t.larder").read_bytes() == old


@pytest.mark.parametrize("limit", [3000, 100_000, 400_000])
def test_a_connection_lost_mid_read_keeps_the_old_cache(larder, server_database, limit):
    server_database("CREATE TABLE t (id int PRIMARY KEY, v text)")
    server_database.insert("t", [(n, "x" * 100) for n in range(5000)])
    larder("build", "-", "--key", "id", "-o", "t.larder", stdin="id\n1\n")
    old = (larder.folder / "t.larder").read_bytes()
    with Relay(server_database, limit) as relay:
        assert "db:t" in larder("build", "db:t/t", "--key", "id", "-o", "t.larder", env=relay.env, status=3).err
    assert (larder.folder / "t.larder").read_bytes() == old


def test_no_file_or_message_holds_the_password(larder, server_database):
    server_database("CREATE TABLE t (id int, v text)")
    server_database("INSERT INTO t VALUES (1, 'a')")
    lookup = ["lookup", "db:t/t", "--with", "db:t/t", "--on=id", "--take", "v=w", "--mode=partial", "--store=store"]
    runs = [
        larder("build", "db:t/t", "--key", "id", "-o", "t.larder", env=server_database.env),
        larder("info", "t.larder"),
        larder(*lookup, "--stats=stats.json", "--report=report.html", env=server_database.env),
        larder("dump", "db:t", "--query", f'SELECT "{PASSWORD}" FROM "{PASSWORD}"', env=server_database.env, status=3),
    ]
    assert "***" in runs[-1].err
    assert not any(PASSWORD in run.out + run.err for run in runs)
    assert not any(PASSWORD.encode() in path.read_bytes() for path in larder.folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (f"PWD={PASSWORD}", "PWD=hunter2"),
        (f"PWD={PASSWORD}", "Password={hunter2;}}x}"),
        (f"UID=larder;PWD={PASSWORD}", "UID=larder PWD=hunter2"),
        (f"UID=larder;PWD={PASSWORD}", "UID=hunter2;PWD=x;hunter2"),
        ("Driver=", "Driver=PWD=hunter2;X="),
    ],
)
def test_a_failed_connection_does_not_repeat_the_password(larder, server_database, right, wrong):
    env = {"LARDER_DB_T": server_database.connection_string.replace(right, wrong)}
    message = larder("dump", "db:t/t", env=env, status=3).err
    assert "cannot connect to db:t" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    "typed", ["db:Driver=SQLite3;PWD=hunter2/t", "db:postgres://me:hunter2@localhost/d", "db:me/hunter2@localhost/t"]
)
def test_a_connection_string_as_a_name_is_refused_unrepeated(larder, typed):
    larder.write("in.csv", "id\n1\n")
    for call in [
        ["dump", typed],
        ["dump", typed, "--separator", ";"],
        ["dump", "in.csv", "-o", typed],
        ["build", typed, "--key=id", "-o", "t.larder"],
        ["build", "in.csv", "--key=id", "-o", typed],
        ["lookup", "in.csv", "--with", typed, "--on=id", "--mode=none", "--stats=-"],
        ["lookup", "in.csv", "--with", "map:1=a", "--on=id", "--if-missing", f"to:{typed}"],
        ["lookup", "in.csv", "--with", "map:1=a", "--on=id", "--if-missing", typed],
        ["dump", "in.csv", typed],
        ["get", typed, "1"],
        ["info", typed],
        ["verify", typed],
        ["diff", typed, typed],
        ["update", typed, "in.csv"],
    ]:
        done = larder(*call, status=2)
        assert "hunter2" not in done.out + done.err, call
