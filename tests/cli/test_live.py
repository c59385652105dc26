"""What is particular to live tables: their files, and being read whole."""

import json
import operator
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conversation import Conversation

GOLDEN = Path(__file__).resolve().parents[1] / "golden/live-1.mdb.txt"


def load(larder, text):
    subprocess.run(["mdb_load", "-n", larder.folder / "t.live"], input=text.encode(), check=True, capture_output=True)


def test_a_table_of_version_1_is_read_and_changed(larder):
    load(larder, GOLDEN.read_text())
    long_key = "k" * 300
    assert larder("dump", "live:t.live").out == (
        f'id,code,from,to,name\n1,Ab,0,9,changed\n2,,10,19,""\n3,{long_key},20,29,\n5,new,40,49,inserted\n'
    )
    assert larder("get", "live:t.live", "AB", "--index", "code", "--take", "name").out == "name\nchanged\n"
    assert larder("get", "live:t.live", long_key, "--index", "code", "--take", "id").out == "id\n3\n"
    assert larder("get", "live:t.live", "--at", "15", "--take", "id").out == "id\n2\n"
    insert = [
        "--index",
        "code",
        "--if-missing",
        "insert",
        "--surrogate",
        "id",
        "--set",
        "from=50",
        "--set",
        "to=59",
        "--take",
        "id",
    ]
    assert larder("lookup", "-", "--with", "live:t.live", *insert, stdin="code\nx\n").out == "code,id\nx,6\n"


def test_a_later_version_is_refused(larder):
    load(larder, GOLDEN.read_text().replace(b"live table 1".hex(), b"live table 2".hex()))
    assert "use a newer one" in larder("dump", "live:t.live", status=3).err


def test_other_files_are_left_alone(larder):
    larder.write("notes.csv", "k\nprecious\n")
    assert "is not a larder live table" in larder("build", "notes.csv", "--key=k", "-o", "live:notes.csv", status=3).err
    assert [path.name for path in larder.folder.iterdir()] == ["notes.csv"]
    assert larder.read("notes.csv") == "k\nprecious\n"

    load(larder, "VERSION=3\nformat=print\ntype=btree\nHEADER=END\n some\n data\nDATA=END\n")
    before = (larder.folder / "t.live").read_bytes()
    assert "is not a larder live table" in larder("build", "notes.csv", "--key=k", "-o", "live:t.live", status=3).err
    assert (larder.folder / "t.live").read_bytes() == before


def test_a_folder_or_a_symlink_may_name_a_table(larder):
    (larder.folder / "folder").mkdir()
    (larder.folder / "link").symlink_to("t.live")
    for name in ("folder", "link"):
        larder("build", "-", "--key", "k", "-o", f"live:{name}", stdin="k\n1\n")
        assert larder("get", f"live:{name}", "1").out == "k\n1\n"
    assert sorted(path.name for path in larder.folder.iterdir()) == ["folder", "link", "t.live", "t.live-lock"]


@pytest.mark.parametrize("call", [["get", "live:t.live", "7"], ["dump", "live:t.live"]])
def test_damage_is_an_error_and_never_a_row(larder, call):
    text = "k,v\n" + "".join(f"{n},value-{n}-end\n" for n in range(2000))
    larder("build", "-", "--key", "k", "-o", "live:t.live", stdin=text)
    sound = (larder.folder / "t.live").read_bytes()
    for damaged in (sound.replace(b"value-7-end", b"value-8-end"), sound[: len(sound) // 2]):
        larder.write("t.live", damaged)
        done = larder(*call, status=3)
        assert "damaged" in done.err and done.out == ""


@pytest.mark.parametrize(
    ("keys", "search"),
    [
        ("--key k:nocase --duplicates last", ""),
        ("--key v --key k --duplicates all", "--index k"),
        ("--key k --as-of at:number --duplicates first", "--at at"),
    ],
)
def test_a_table_that_is_asked_for_many_keys_is_read_whole_if_it_fits(larder, keys, search):
    chance = random.Random(keys)
    names = ["", "k" * 300, *(f"{chance.choice('aA')}{n}" for n in range(9000))]
    larder.write("ref.csv", "k,at,v\n" + "".join(f"{chance.choice(names)},{n % 7},{n}\n" for n in range(20_000)))
    probes = [chance.choice(names) if n % 2 else f"none{n}" for n in range(100_000)]
    larder.write("in.csv", "k,at\n" + "".join(f"{key},{chance.randrange(7)}\n" for key in probes))
    larder("build", "ref.csv", *keys.split(), "-o", "t.larder")
    larder("build", "ref.csv", *keys.split(), "--memory=64K", "-o", "live:t.live")
    call = ["lookup", "in.csv", "--stats=stats.json", "--with"]
    search = [*search.split(), "--take=v", "--if-missing=keep", "--status=s"]
    expected = larder(*call, "t.larder", *search).out.splitlines()

    def queries(*options):
        assert larder(*call, "live:t.live", *search, *options).out.splitlines() == expected
        return json.loads(larder.read("stats.json"))["lookups"][0]["references"][0]["queries"]

    assert queries("--threads=1") < 20
    assert queries("--threads=1", "--memory=64K") > 90
    queries("--threads=4")


def test_changes_show_after_a_table_was_read_whole(larder):
    larder("build", "-", "--key", "k", "-o", "live:t.live", stdin="k,v\n1,a\n3,c\n")
    insert = ["lookup", "-", "--with", "live:t.live", "--if-missing", "insert", "--set", "v=new"]
    changes = [
        (insert, "k\n2\n", "2,new"),
        (["update", "live:t.live", "-"], "k,v\n1,b\n", "1,b"),
        (["update", "live:t.live", "-", "--delete"], "k\n3\n", "3,"),
    ]
    with Conversation(larder, "--with", "live:t.live", "--if-missing", "keep", "--stats", "stats.json") as lookup:
        for call, text, row in changes:
            for _ in range(40):
                assert lookup.ask("\n".join(f"x{n}" for n in range(500))) == "x0,"
                assert [lookup.process.stdout.readline() for _ in range(499)][-1] == "x499,\n"
            assert lookup.ask(row[0]) != row
            larder(*call, stdin=text)
            assert lookup.ask(row[0]) == row
        assert lookup.end()[0] == 0
    assert json.loads(larder.read("stats.json"))["lookups"][0]["references"][0]["hits"] > 30_000


def test_a_lookup_never_goes_back_to_an_older_state_while_others_update(larder):
    def generation(number):
        return "k,v\n" + "".join(f"{key},{number}\n" for key in range(12_000))

    larder("build", "-", "--key", "k", "-o", "live:t.live", stdin=generation(0))
    larder.write("in.csv", "k\n" + "".join(f"{n * 7919 % 12_000}\n" for n in range(200_000)))
    with ThreadPoolExecutor() as pool:
        updates = pool.submit(lambda: [larder("update", "live:t.live", "-", stdin=generation(n)) for n in range(1, 12)])
        seen = [0]
        while seen[-1] < 11 and not (updates.done() and updates.exception()):
            rows = larder("lookup", "in.csv", "--with", "live:t.live", "--threads", 1).out.splitlines()[1:]
            seen = [int(row.split(",")[1]) for row in rows]
            # Within a batch, remembered rows may be older than those that it fetches.
            assert len(seen) == 200_000 and all(map(operator.le, seen, seen[1024:]))
        updates.result()


def test_a_table_larger_than_memory_for_sorting_comes_back_in_order(larder):
    (larder.folder / "tmp").mkdir()
    env = {"TMPDIR": str(larder.folder / "tmp")}
    text = "k,v\n" + "".join(f"{n * 7919 % 1500},{f'{n:05}' * 10_000}\n" for n in range(1500))
    larder("build", "-", "--key", "k", "-o", "live:t.live", stdin=text, env=env)
    assert larder("dump", "live:t.live", env=env).out.splitlines() == text.splitlines()
    (larder.folder / "tmp").rmdir()
    assert "temporary file" in larder("dump", "live:t.live", env=env, status=3).err
