"""What live tables and Redis tables have in common. A cache file of the same rows is the model."""

import csv
import io
import json
import random
import subprocess
import threading

import pytest
from conversation import Conversation


@pytest.fixture(params=["live", "redis"])
def table(request):
    return "live:t.live" if request.param == "live" else request.getfixturevalue("redis").location("t")


def build(larder, table, text, *options, **checks):
    return larder("build", "-", *(options or ["--key", "k"]), "-o", table, stdin=text, **checks)


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))[1:]


def lines(header, rows):
    return "".join(f"{line}\n" for line in [header, *rows])


def test_values_come_back_as_they_went_in(larder, table):
    text = 'k,v\nb,007\n,"no key"\na,""\nc,\n,"no, key"\nd,"two\nlines ""quoted"""\ne,é\n'
    build(larder, table, text)
    assert larder("dump", table).out == text.replace('"no key"', "no key")
    assert larder("get", table, " a ").out == 'k,v\na,""\n'
    assert larder("get", table, "c").out == "k,v\nc,\n"
    assert '"z"' in larder("get", table, "z", status=1).err


def test_a_miss_in_a_small_table_explains_itself(larder, table):
    build(larder, table, "k,v\nABC,1\n")
    assert "build with --key k:nocase" in larder("get", table, "abc", status=1).err
    assert "letter case" in larder("lookup", "-", "--with", table, stdin="k\nABC\nabc\n", status=1).err


def test_info_follows_changes(larder, table):
    build(larder, table, "k,v\n1,a\n", "--key", "k:number")
    larder("update", table, "-", stdin="k,v\n2,b\n")
    info = json.loads(larder("info", table, "--json").out)
    assert info["rows"] == 2
    assert [column["name"] for column in info["columns"]] == ["k", "v"]
    assert "--key k:number" in larder("info", table).out


def test_freezing_gives_the_cache_of_the_same_rows(larder, table):
    text = '{"k":"b","n":1}\n{"k":"a","n":2.50}\n'
    keys = ["--format", "jsonl", "--key", "k:nocase", "--key", "n:number"]
    build(larder, table, text, *keys)
    build(larder, "direct.larder", text, *keys)
    larder("build", table, "-o", "frozen.larder")
    frozen, direct = (json.loads(larder("info", name, "--json").out) for name in ("frozen.larder", "direct.larder"))
    assert [frozen[part] for part in ("id", "columns", "indexes")] == [
        direct[part] for part in ("id", "columns", "indexes")
    ]
    larder("build", table, "--key", "k:exact", "-o", table)
    larder("get", table, "A", status=1)


def day(chance):
    return f"2024-{chance.randint(1, 3):02}-{chance.randint(1, 28):02}"


def some_range(chance):
    start = chance.randrange(200)
    return f"{start},{start + chance.randrange(12)}"


# The options, how to make a row's two values, and how to make a probe.
SHAPES = {
    "equal": ("--key k:nocase --duplicates last", lambda chance: "1,2", None),
    "all": ("--key k --duplicates all", lambda chance: f"{chance.randrange(3)},", None),
    "nulls": ("--key k:nulls --duplicates first", lambda chance: "1,2", None),
    "range": ("--key k --range a,b --overlaps narrowest --duplicates first", some_range, lambda c: c.randrange(220)),
    "keyless": ("--range a,b --overlaps all --duplicates all", some_range, lambda chance: chance.randrange(260)),
    "as-of": ("--key k --as-of a --duplicates last", lambda chance: f"{day(chance)},", day),
    "cidr": (
        "--cidr a --duplicates first",
        lambda c: c.choice([f"10.{c.randrange(9)}.0.0/16,", f"10.{c.randrange(12)}.{c.randrange(4)}.0/24,"]),
        lambda chance: f"10.{chance.randrange(12)}.{chance.randrange(6)}.1",
    ),
    "prefix": ("--key k --prefix a --duplicates first", lambda c: f"{c.randrange(1, 40)},", lambda c: c.randrange(999)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_answers_as_a_cache_file_does_through_updates(larder, table, shape):
    options, values, probe = SHAPES[shape]
    chance = random.Random(shape)
    keys = ["", "x" * 600, "x" * 600 + "y", *(f"{chance.choice('aA')}{n}" for n in range(60))]

    def reference(count):
        return lines("k,a,b,v", (f"{chance.choice(keys)},{values(chance)},{chance.random()}" for _ in range(count)))

    probes = (f"{chance.choice([*keys[3:], '', 'none'])},{probe(chance) if probe else ''}" for _ in range(5000))
    larder.write("in.csv", lines("k,at", [*probes, f"{keys[1]},", f"{keys[2]},"]))
    search = ["--take", "v", "--if-missing", "keep", "--status", "s", *(["--at", "at"] if probe else [])]

    def check(arrange=list):
        expected = larder("lookup", "in.csv", "--with", "t.larder", *search).out
        assert ",match" in expected
        for threads in (1, 4):
            found = larder("lookup", "in.csv", "--with", table, *search, "--threads", threads).out
            assert arrange(found.splitlines()) == arrange(expected.splitlines())
        assert sorted(rows_of(larder("dump", table).out)) == sorted(rows_of(larder("dump", "t.larder").out))

    text = reference(300)
    for target in (table, "t.larder"):
        build(larder, target, text, *options.split())
    check()
    for extra in ([], ["--delete", "--max-shrink", "100%"]):
        text = "".join(line for line in reference(40).splitlines(keepends=True) if not line.startswith(","))
        summaries = [larder("update", target, "-", *extra, stdin=text).err for target in (table, "t.larder")]
        assert summaries[0].replace(table, "").split(" in ")[0] == summaries[1].replace("t.larder", "").split(" in ")[0]
        # Several rows of one identity may take other places, which shows where identities overlap.
        check(sorted if shape == "keyless" else list)


def test_an_update_keeps_places_and_every_index(larder, table):
    build(larder, table, "k,code,v\n1,A,a\n2,B,b\n,C,c\n", "--key", "k:number", "--key", "code")
    larder("update", table, "-", stdin="k,code,v\n4,D,d\n01,B,x\n2,A,y\n")
    assert larder("dump", table).out == "k,code,v\n01,B,x\n2,A,y\n,C,c\n4,D,d\n"
    assert larder("get", table, "A", "--index", "code").out == "k,code,v\n2,A,y\n"
    assert '"D"' in larder("update", table, "-", stdin="k,code,v\n5,E,e\n6,D,f\n", status=1).err
    larder("get", table, "5", status=1)
    larder("update", table, "-", "--delete", "--index", "code", stdin="code\nC\nD\n")
    assert larder("dump", table).out == "k,code,v\n01,B,x\n2,A,y\n"
    larder("get", table, "4", status=1)


def test_a_delete_may_spell_dates_its_own_way(larder, table):
    build(larder, table, "k,v\n2024-04-03,a\n2024-03-04,b\n", "--key", "k:date")
    larder("update", table, "-", "--date-order", "dmy", "--delete", stdin="k\n03/04/2024\n")
    assert larder("dump", table).out == "k,v\n2024-03-04,b\n"


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("k,v\n1,a\n1,b\n2,c\n", ["--key", "k"], "--duplicates"),
        ("k,v\n1,5\n3,9\n", ["--range", "k,v"], "--overlaps"),
        ("k,v\n1,a\n", ["--key", "k"], "--max-shrink"),
        ("k,v\n1,a\n2,b\n3,c\n", ["--key", "k", "--min-rows", "4"], "--min-rows"),
    ],
)
def test_a_refused_build_leaves_the_table(larder, table, text, options, words):
    old = "k,v\n7,x\n8,y\n9,z\n"
    build(larder, table, old)
    assert words in build(larder, table, text, *options, status=1).err
    assert larder("dump", table).out == old


def test_an_update_is_checked_against_the_rows_that_stay(larder, table):
    old = "a,b\n1,5\n10,15\n20,25\n"
    build(larder, table, old, "--range", "a,b")
    assert "overlap" in larder("update", table, "-", stdin="a,b\n30,35\n4,8\n", status=1).err
    assert (
        "--max-shrink" in larder("update", table, "-", "--delete", "--max-shrink=50%", stdin="a\n1\n10\n", status=1).err
    )
    assert larder("dump", table).out == old


def test_a_missing_table_is_an_error_and_is_not_created(larder, table):
    for call in (["get", table, "1"], ["dump", table], ["info", table], ["update", table, "-"]):
        assert "there is no table" in larder(*call, stdin="k\n1\n", status=3).err
    build(larder, table, "k\n1\n1,2\n", status=3)
    assert list(larder.folder.iterdir()) == []


@pytest.mark.parametrize(
    "options",
    [
        "--key k",
        "--mode partial",
        "--store s",
        "--ttl 1h",
        "--if-missing insert --set k=1",
        "--if-missing insert --set nothing=1",
        "--if-missing insert --set v",
        pytest.param("--if-missing insert --set v=\udcff", id="not-utf-8"),
        "--if-missing insert --set v=1 --set v=2",
        "--if-missing insert --set v=1 --surrogate v",
        "--if-missing insert --surrogate v",
    ],
)
def test_wrong_calls(larder, table, options):
    build(larder, table, "k,v\n1,a\n")
    larder("lookup", "-", "--with", table, *options.split(), stdin="k\n2\n", status=2)
    assert larder("dump", table).out == "k,v\n1,a\n"


def test_a_running_lookup_sees_each_change(larder, table):
    build(larder, table, "k,v\n1,a\n3,c\n")
    with Conversation(larder, "--with", table, "--if-missing", "keep") as lookup:
        assert [lookup.ask(key) for key in "111122"] == ["1,a"] * 4 + ["2,"] * 2
        larder("lookup", "-", "--with", table, "--if-missing", "insert", "--set", "v=new", stdin="k\n2\n")
        assert lookup.ask(2) == "2,new"
        larder("update", table, "-", stdin="k,v\n1,b\n")
        assert [lookup.ask(key) for key in "111"] == ["1,b"] * 3
        larder("update", table, "-", "--delete", stdin="k\n1\n")
        assert lookup.ask(1) == "1,"
        build(larder, table, lines("k,v", (f"{n},{'z' * 200}" for n in range(20_000))))  # far past the first map
        assert lookup.ask(1) == "1," + "z" * 200
        build(larder, table, "k,v\n01,a\n", "--key", "k:number", "--max-shrink", "100%")
        assert lookup.ask(1) == ""
        status, messages = lookup.end()
    assert status == 3 and "other columns or keys" in messages


def test_readers_see_whole_states_while_others_write(larder, table):
    def generation(number):
        return lines("k,v", (f"{key},{number}" for key in range(3000)))

    build(larder, table, generation(0))
    larder.write("in.csv", lines("k", list(range(3000)) * 5))
    stop = threading.Event()
    written = []

    def write():
        while not stop.is_set():
            text = generation(len(written) + 1)
            done = larder("update", table, "-", stdin=text) if len(written) % 2 else build(larder, table, text)
            written.append(done)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        while len(written) < 12 and writer.is_alive():
            dumped = rows_of(larder("dump", table).out)
            assert len(dumped) == 3000 and len({value for _, value in dumped}) == 1
            assert len(rows_of(larder("lookup", "in.csv", "--with", table).out)) == 15_000
    finally:
        stop.set()
        writer.join()
    assert len(written) >= 12


def test_one_update_may_outgrow_the_table_many_times(larder, table):
    build(larder, table, "k,v\n")
    text = lines("k,v", (f"{n},{'v' * 100}" for n in range(70_000)))
    larder("update", table, "-", stdin=text)
    assert larder("dump", table).out == text


INSERT = ["--if-missing", "insert", "--surrogate", "id", "--set", "name=unknown"]


def test_inserts_number_new_keys_in_input_order(larder, table):
    build(larder, table, "id,k,name,note\n7,a,Ann,x\n-1,z,nobody,\n", "--key", "k:nocase")
    search = ["lookup", "-", "--with", table, *INSERT, "--take", "id,name", "--status", "s"]
    expected = "k,id,name,s\nB,8,unknown,inserted\nA,7,Ann,match\nb,8,unknown,match\nc,9,unknown,inserted\n"
    before = larder("dump", table).out
    assert larder(*search, "--preview", 9, stdin="k\nB\nA\nb\nc\n").out == expected
    assert larder("dump", table).out == before
    assert larder(*search, stdin="k\nB\nA\nb\nc\n").out == expected
    assert larder("dump", table).out == before + "8,B,unknown,\n9,c,unknown,\n"

    larder("update", table, "-", stdin="id,k,name,note\n100,d,Dee,\n")
    larder("update", table, "-", "--delete", stdin="k\nd\n")
    assert larder(*search, stdin="k\ne\n").out.endswith("e,101,unknown,inserted\n")
    larder(*search, stdin="k,x\n,1\n", status=1)


@pytest.mark.parametrize("extra", [["--threads", 1], ["--threads", 4], ["--preview", 30_000]])
def test_inserts_do_not_depend_on_threads(larder, table, extra):
    chance = random.Random(1)
    keys = [f"key-number-{chance.randrange(9000)}" for _ in range(30_000)]
    numbers = {key: number + 1 for number, key in enumerate(dict.fromkeys(keys))}
    build(larder, table, "id,k,name\n")
    done = larder("lookup", larder.write("in.csv", lines("k", keys)), "--with", table, *INSERT, "--take", "id", *extra)
    assert done.out == lines("k,id", (f"{key},{numbers[key]}" for key in keys))


def test_an_inserted_key_is_spelled_as_its_column_reads(larder, table):
    build(larder, table, "d;n\n01/02/2024;1,5\n", "--date-order", "mdy", "--decimal-comma", "--key", "d:date,n:number")
    insert = ["--with", table, "--if-missing", "insert"]
    larder("lookup", "-", "--date-order", "dmy", *insert, stdin="d,n\n03/04/2024,2.5\n")
    assert larder("dump", table).out.endswith('2024-04-03,"2,5"\n')


def test_inserted_values_must_suit_their_columns_types(larder, table, postgresql):
    postgresql("CREATE TABLE t (k int, n int, price numeric(5,2), day date, ok bool, at timestamptz, code varchar(2))")
    larder("build", "db:t/t", "--key", "k", "--key", "n:exact", "-o", table, env=postgresql.env)
    insert = ["lookup", "-", "--with", table, "--if-missing", "insert", "--take="]
    for setting in ["n=many", "n=1.5", "price=1.234", "price=1000", "day=2024-02-30", "ok=maybe", "code=abc"]:
        assert f'"{setting.split("=")[1]}"' in larder(*insert, "--set", setting, stdin="k\n1\n", status=2).err
    larder(*insert, "--surrogate", "day", stdin="k\n1\n", status=2)
    assert "whole number" in larder(*insert, stdin="k\n1.5\n", status=1).err
    assert '"x"' in larder(*insert, "--index", "n", stdin="n\nx\n", status=1).err
    settings = ["n=", "price=1.50", "day=4 Mar 2024", "ok=Yes", "at=2024-03-04T01:00:00+01:00", "code="]
    larder(*insert, *(f"--set={setting}" for setting in settings), stdin="k\n007\n")
    assert larder("dump", table).out.splitlines()[1:] == ['7,,1.50,2024-03-04,true,2024-03-04 00:00:00+00:00,""']


def test_inserting_into_a_history_needs_a_start(larder, table):
    build(larder, table, "k,day,v\na,2024-01-01,1\n", "--key", "k", "--as-of", "day")
    search = ["lookup", "-", "--with", table, "--at", "at", "--if-missing", "insert", "--set", "v=0"]
    assert "--set" in larder(*search, stdin="k,at\nb,2024-05-05\n", status=2).err
    assert larder(*search, "--set", "day=1900-01-01", stdin="k,at\nb,2024-05-05\n").out.endswith("b,2024-05-05,0\n")


def test_a_table_may_be_its_own_input(larder, table):
    build(larder, table, lines("id,k,name", (f"{n},{n},parent{n}" for n in range(9000))))
    larder("lookup", table, "--with", table, "--on", "name", *INSERT, "--take", "")
    assert json.loads(larder("info", table, "--json").out)["rows"] == 18_000


def test_a_long_update_gets_through_a_stream_of_inserts(larder, table):
    build(larder, table, "id,k,name\n")
    larder.write("changes.csv", lines("id,k,name", (f",old{n},x" for n in range(30_000))))
    with Conversation(larder, "--with", table, *INSERT, "--take", "id") as lookup:
        update = subprocess.Popen([larder.path, "update", table, "changes.csv", "-q"], cwd=larder.folder)
        count = 0
        while update.poll() is None and count < 100_000:
            count += 1
            assert lookup.ask(f"new{count}") == f"new{count},{count}"
        update.kill()
        assert update.wait() == 0
    assert json.loads(larder("info", table, "--json").out)["rows"] == 30_000 + count


def test_sixteen_processes_give_each_key_one_number_though_some_are_killed(larder, table):
    build(larder, table, "id,k,name\n")
    chance = random.Random(16)
    processes = []
    for number in range(16):
        keys = [chance.randrange(20_000) for _ in range(6000)]
        command = [larder.path, "lookup", larder.write(f"{number}.csv", lines("k", keys)), "--with", table, *INSERT]
        processes.append(subprocess.Popen([*command, "-q"], cwd=larder.folder, stdout=subprocess.PIPE, text=True))
    outputs = [None] * 16

    def collect(number):
        first = processes[number].stdout.readline()
        if number % 3 == 0:
            processes[number].kill()
        outputs[number] = (first + processes[number].stdout.read()).rpartition("\n")[0]

    threads = [threading.Thread(target=collect, args=(number,)) for number in range(16)]
    for thread in threads:
        thread.start()
    for thread, process in zip(threads, processes, strict=True):
        thread.join()
        process.stdout.close()
    assert all(process.wait() == 0 or number % 3 == 0 for number, process in enumerate(processes))

    stored = rows_of(larder("dump", table).out)
    numbers = {key: number for number, key, _ in stored}
    assert [int(number) for number, _, _ in stored] == list(range(1, len(numbers) + 1))
    seen = [row for output in outputs for row in rows_of(output)]
    assert len(seen) >= 10 * 6000
    assert all(numbers[key] == number for key, number, _ in seen)
