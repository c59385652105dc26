"""What --mode partial remembers, and for how long. The database is changed behind its back to see what is asked."""

import json
import random
import stat
import subprocess
import time

import pytest
from conversation import Conversation

PARTIAL = ["--with", "db:t/ref", "--on", "k", "--mode", "partial", "--if-missing", "keep"]


@pytest.fixture
def ref(sqlite, monkeypatch):
    monkeypatch.setenv("LARDER_DB_T", sqlite.connection_string)
    sqlite("CREATE TABLE ref (k INTEGER PRIMARY KEY, v TEXT)")
    sqlite.insert("ref", [(1, "old")])
    return sqlite


def change(ref):
    ref("UPDATE ref SET v = 'new'")
    ref("INSERT INTO ref VALUES (2, 'new')")


def keys_text(keys):
    return "k\n" + "".join(f"{key}\n" for key in keys)


def ask(larder, *options, keys=(1, 2), reference=PARTIAL, **checks):
    """The values that the keys get, and the reference's counts."""
    done = larder("lookup", "-", *reference, *options, "--stats", "stats.json", stdin=keys_text(keys), **checks)
    counts = json.loads(larder.read("stats.json"))["lookups"][0]["references"][0]
    return [line.split(",")[1] for line in done.out.splitlines()[1:]], counts


def test_a_shared_store_keeps_answers_and_misses_for_their_own_times(larder, ref):
    assert ask(larder, "--store", "s")[0] == ["old", ""]
    change(ref)
    values, counts = ask(larder, "--store", "s")
    assert (values, counts["hits"], counts["queries"]) == (["old", ""], 2, 0)
    assert ask(larder)[0] == ["new", "new"]
    time.sleep(1.05)
    assert ask(larder, "--store", "s", "--miss-ttl", "1s")[0] == ["old", "new"]
    assert ask(larder, "--store", "s", "--ttl", "1s")[0] == ["new", "new"]


def test_answers_expire_within_a_run(larder, ref):
    with Conversation(larder, *PARTIAL, "--ttl", "2s") as lookup:
        start = time.monotonic()
        assert [lookup.ask(key) for key in "121212"] == ["1,old", "2,"] * 3
        fetched = time.monotonic()
        change(ref)
        remembered = [lookup.ask(1), lookup.ask(2)]
        assert remembered == ["1,old", "2,"] or time.monotonic() - start > 2
        time.sleep(max(0, fetched + 2.05 - time.monotonic()))
        assert [lookup.ask(1), lookup.ask(2)] == ["1,new", "2,new"]


def test_mode_none_remembers_nothing(larder, ref):
    with Conversation(larder, "--with", "db:t/ref", "--on", "k", "--mode", "none", "--if-missing", "keep") as lookup:
        assert [lookup.ask(key) for key in "112"] == ["1,old", "1,old", "2,"]
        change(ref)
        assert [lookup.ask(key) for key in "12"] == ["1,new", "2,new"]


def test_answers_are_apart_for_each_connection_query_and_rule(larder, ref):
    ask(larder, "--store", "s")
    change(ref)
    rest = ["--mode", "partial", "--if-missing", "keep", "--store", "s"]
    for reference in (
        ["--with", "db:t", "--query", "SELECT k, v FROM ref", "--on", "k"],
        ["--with", "db:t/ref", "--key", "k:number:nulls"],
    ):
        assert ask(larder, reference=[*reference, *rest])[0] == ["new", "new"]
    ref("VACUUM INTO %s", str(larder.folder / "other.sqlite"))
    other = {"LARDER_DB_T": ref.connection_string.replace("t.sqlite", "other.sqlite")}
    assert ask(larder, "--store", "s", env=other)[0] == ["new", "new"]
    assert ask(larder, "--store", "s")[0] == ["old", ""]


def test_a_remembered_miss_does_not_hide_an_insert(larder, ref):
    ask(larder, "--store", "s")
    inserting = [*PARTIAL[:-1], "insert", "--set", "v=inferred"]
    assert ask(larder, "--store", "s", reference=inserting)[0] == ["old", "inferred"]
    assert ask(larder, "--store", "s")[0] == ["old", "inferred"]


def test_a_preview_stores_nothing(larder, ref):
    larder("lookup", "-", *PARTIAL, "--store", "s", "--preview", 5, stdin="k\n1\n")
    assert not (larder.folder / "s").exists()


def test_a_store_is_private_unless_it_was_made_otherwise(larder, ref):
    (larder.folder / "open").touch()
    (larder.folder / "open").chmod(0o644)
    for name, mode in (("s", 0o600), ("open", 0o644)):
        ask(larder, "--store", name)
        assert stat.S_IMODE((larder.folder / name).stat().st_mode) == mode
    assert stat.S_IMODE((larder.folder / "s-lock").stat().st_mode) == 0o600


def test_a_temporary_store_leaves_nothing_even_after_a_kill(larder, ref):
    (larder.folder / "tmp").mkdir()
    with Conversation(larder, *PARTIAL, env={"TMPDIR": str(larder.folder / "tmp")}) as lookup:
        assert lookup.ask(1) == "1,old"
    assert list((larder.folder / "tmp").iterdir()) == []


def test_only_a_store_is_used_as_one(larder, ref):
    larder.write("notes.txt", "precious")
    larder("build", "-", "--key", "k", "-o", "live:t.live", stdin="k\n1\n")
    for name in ("notes.txt", "t.live"):
        assert "is not a larder store" in larder("lookup", "-", *PARTIAL, "--store", name, stdin="k\n1\n", status=3).err
    assert larder.read("notes.txt") == "precious"
    assert larder("dump", "live:t.live").out == "k\n1\n"


def test_a_damaged_answer_is_asked_for_again(larder, ref):
    ask(larder, "--store", "s")
    larder.write("s", (larder.folder / "s").read_bytes().replace(b"old", b"odd"))
    assert ask(larder, "--store", "s")[0] == ["old", ""]


@pytest.mark.parametrize("size", [64 << 10, 1 << 20])
def test_a_full_store_evicts_and_keeps_working(larder, ref, size):
    chance = random.Random(size)
    values = {key: "v" * chance.choice([10] * 200 + [3000, 9000]) + str(key) for key in range(2, 20_000)}
    values[2] = "x" * 2 * size
    ref.insert("ref", values.items())
    keys = chance.sample(sorted(values), len(values))
    store = ["--store", "s", "--store-size", size]
    found, counts = ask(larder, *store, keys=keys)
    assert found == [values[key] for key in keys]
    assert counts["evictions"] > 0
    assert (larder.folder / "s").stat().st_size <= size
    ask(larder, *store, keys=[1])
    assert ask(larder, *store, keys=[1])[1]["queries"] == 0


def test_processes_share_a_small_store_though_some_are_killed(larder, ref):
    ref.insert("ref", ((key, f"value {key}") for key in range(2, 8000)))
    keys = random.Random(8).choices(range(2, 9000), k=12_000)
    larder.write("in.csv", keys_text(keys))
    command = [larder.path, "lookup", "in.csv", *PARTIAL, "--store", "s", "--store-size", "512K", "-q"]
    processes = [subprocess.Popen(command, cwd=larder.folder, stdout=subprocess.PIPE, text=True) for _ in range(6)]
    for process in processes[:2]:
        process.stdout.readline()
        process.kill()
        process.communicate()
    expected = "k,v\n" + "".join(f"{key},{f'value {key}' if key < 8000 else ''}\n" for key in keys)
    assert [process.communicate()[0] == expected for process in processes[2:]] == [True] * 4


def test_repeated_keys_are_asked_for_once(larder, ref):
    ref.insert("ref", ((key, f"value {key}") for key in range(2, 900)))
    keys = random.Random(9).choices(range(2, 1000), k=100_000)
    found, counts = ask(larder, "--threads", 1, keys=keys)
    assert found == [f"value {key}" if key < 900 else "" for key in keys]
    assert counts["queries"] < 30 and counts["hits"] > 90_000


def test_many_stored_misses_do_not_hide_a_later_answer(larder, ref):
    store = ["--store", "s", "--store-size", "16M", "--miss-ttl", "1h", "--threads", 1]
    keys = [*range(100, 30_000), 1, 2, 3]
    ask(larder, *store, keys=[2, *keys])
    change(ref)
    ask(larder, *store[:4], "--miss-ttl", "0s", keys=[2])
    ref("INSERT INTO ref VALUES (3, 'unseen'), (4, 'four')")
    found, counts = ask(larder, *store, keys=[*keys, 4])
    assert found == [""] * 29_900 + ["old", "new", "", "four"]
    assert counts["queries"] == 1


def test_an_answer_that_depends_on_the_probe_is_kept_for_that_probe(larder, ref):
    ref("CREATE TABLE rate (k INTEGER, day DATE, v TEXT)")
    ref.insert("rate", [(1, "2024-01-01", "a"), (1, "2024-02-01", "b"), (1, "2024-03-01", "c")])
    search = [
        "--with",
        "db:t",
        "--query",
        "SELECT * FROM rate WHERE k = ? AND day <= ?",
        "--key",
        "k",
        "--as-of",
        "day",
    ]
    search += ["--at", "at", "--mode", "partial", "--store", "s", "--if-missing", "keep"]
    text = "k,at\n1,2024-02-03\n1,2024-01-20\n1,2023-01-01\n"
    expected = "k,at,v\n1,2024-02-03,b\n1,2024-01-20,a\n1,2023-01-01,\n"
    assert larder("lookup", "-", *search, stdin=text).out == expected
    ref("DELETE FROM rate")
    assert larder("lookup", "-", *search, "--within", "5d", stdin=text).out == expected.replace("20,a", "20,")
