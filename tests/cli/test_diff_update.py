"""diff and update on cache files."""

import json
import random
import subprocess
from collections import Counter

import pytest


def build(larder, name, text, options="--key id"):
    larder("build", "-", *options.split(), "-o", name, "--max-shrink", "100%", stdin=text)
    return name


def as_csv(rows):
    return "id,v\n" + "".join(f"{key},{value}\n" for key, value in rows)


def diff(larder, old, new, options="--key id", status=1):
    build(larder, "old.larder", old, options)
    build(larder, "new.larder", new, options)
    return larder("diff", "old.larder", "new.larder", status=status)


def updated(larder, old, changes, options="--key id", *flags):
    build(larder, "c.larder", old, options)
    done = larder("update", "c.larder", "-", *flags, stdin=changes)
    larder("verify", "c.larder")
    return larder("dump", "c.larder").out, done.err


def random_rows(rng, count, keys):
    return [("" if rng.random() < 0.02 else rng.randrange(keys), rng.randrange(3)) for _ in range(count)]


def test_diff_names_each_row_by_what_became_of_it(larder):
    done = diff(larder, 'id,v\n1,a\n2,b\n3,c\n4,""\n', 'id,v\n5,"e,e"\n4,\n2,B\n1,a\n')
    assert done.out == 'change,id,v\nremoved,3,c\nadded,5,"e,e"\nchanged,4,\nchanged,2,B\n'
    assert done.err == "1 row added, 1 removed, 2 changed, 1 the same\n"


@pytest.mark.parametrize("new", ["id,v\n1,a\n2,b\n", "id,v\n2,b\n1,a\n", "v,id\na,1\nb,2\n"])
def test_diff_ignores_order(larder, new):
    assert diff(larder, "id,v\n1,a\n2,b\n", new, status=0).out == f"change,{new.splitlines()[0]}\n"


def test_diff_pairs_rows_by_the_rules_of_the_key(larder):
    assert diff(larder, "id,v\n007,a\n", "id,v\n7,a\n", "--key id:number").out == "change,id,v\nchanged,7,a\n"
    old, new = "id,d,v\nx,2024-01-01,1\nx,2024-02-01,2\n", "id,d,v\nx,2024/02/01,2\nx,2024-03-01,1\n"
    assert diff(larder, old, new, "--key id --as-of d").out.split()[1:] == [
        "removed,x,2024-01-01,1",
        "changed,x,2024/02/01,2",
        "added,x,2024-03-01,1",
    ]


def test_diff_of_tables_that_are_not_caches(larder):
    larder.write("old.csv", "January\nid;v\n1;a\n2;b\n4;x\n4;y\n")
    larder.write("new.jsonl", '{"v":"B","ID":2}\n{"ID":3}\n{"ID":4,"v":"x"}\n{"ID":4,"v":"y"}\n')
    expected = "change,v,ID\nremoved,a,1\nchanged,B,2\nadded,,3\n"
    assert larder("diff", "old.csv", "new.jsonl", "--key", "id", status=1).out == expected
    assert "--key COL" in larder("diff", "old.csv", "new.jsonl", status=2).err
    assert larder("diff", "old.csv", "-", "--key", "id", stdin=larder.read("old.csv")).err.count("\n") == 1


def test_diff_gives_a_file_the_key_of_the_cache_beside_it(larder):
    build(larder, "c.larder", "id,a,b,v\nx,1,2,p\nx,3,4,q\n", "--key id:nocase --range a,b")
    larder.write("f.csv", "v,b,a,id\np,2,1,X\nq,4,3,x\n")
    assert larder("diff", "c.larder", "f.csv", status=1).out == "change,v,b,a,id\nchanged,p,2,1,X\n"
    assert larder("diff", "f.csv", "c.larder", status=1).out == "change,id,a,b,v\nchanged,x,1,2,p\n"
    assert "1 changed" in larder("diff", "f.csv", "c.larder", "--key", "v", status=1).err


def test_diff_with_other_columns(larder):
    done = diff(larder, "id,change,gone\n1,a,\n2,b,x\n3,c,y\n", "id,new,change\n1,,a\n2,,b\n")
    assert done.out == "change_2,id,new,change,gone\nremoved,3,,c,y\nchanged,2,,b,\n"
    assert '1 column added: "new"\n1 column removed: "gone"' in done.err
    assert diff(larder, "id\n1\n", "id,v\n1,\n").out == "change,id,v\n"


def test_diff_with_other_keys_asks_which_to_use(larder):
    build(larder, "old.larder", "id,v\n1,a\n")
    build(larder, "new.larder", "id,v\n2,a\n", "--key v")
    assert "--index" in larder("diff", "old.larder", "new.larder", status=2).err
    larder("diff", "old.larder", "new.larder", "--index", "v", "-o", "out.jsonl", status=1)
    assert json.loads(larder.read("out.jsonl")) == {"change": "changed", "id": "2", "v": "a"}
    build(larder, "new.larder", "k\n2\n", "--key k")
    assert '"k"' in larder("diff", "old.larder", "new.larder", status=2).err


def without(rows, others, key):
    """Splits rows into those that pair with one of the others, earliest first, and those that do not."""
    waiting, paired, alone = Counter(map(key, others)), [], []
    for row in rows:
        (paired if waiting[key(row)] > 0 else alone).append(row)
        waiting[key(row)] -= 1
    return paired, alone


def model_diff(old, new):
    def content(row):
        return row[1:]

    def identity(row):
        return row[1] if row[1] != "" else row[1:]

    old, new = ([(n, *row) for n, row in enumerate(rows)] for rows in (old, new))
    old, new = without(old, new, content)[1], without(new, old, content)[1]
    changed, added = without(new, old, identity)
    later = sorted([(*row, "changed") for row in changed] + [(*row, "added") for row in added])
    rows = [(*row, "removed") for row in without(old, new, identity)[1]] + later
    return "change,id,v\n" + "".join(f"{word},{key},{value}\n" for _, key, value, word in rows)


@pytest.mark.parametrize(("count", "keys"), [(0, 1), (30, 20), (40_000, 2), (60_000, 50_000)])
def test_diff_agrees_with_a_model_on_duplicates_and_empty_keys(larder, count, keys):
    rng = random.Random(count)
    old, new = random_rows(rng, count, keys), random_rows(rng, count + 3, keys)
    build(larder, "old.larder", as_csv(old), "--key id --duplicates first --compress")
    build(larder, "new.larder", as_csv(new), "--key id --duplicates all")
    for options in ("--threads 1", "--threads 4 --memory 1M"):
        assert larder("diff", "old.larder", "new.larder", *options.split(), status=1).out == model_diff(old, new)


def test_update_keeps_places_and_puts_new_rows_last(larder):
    changes = "Changes\nextra,V,id\nx,d,4\nx,B,02\nx,d,4\n"
    rows, summary = updated(larder, "id,v\n1,a\n2,b\n,none\n3,c\n", changes, "--key id:number")
    assert rows == "id,v\n1,a\n02,B\n,none\n3,c\n4,d\n"
    assert summary == (
        "Read 3 rows from standard input (1 title, note or empty row skipped)\n"
        "  1 inserted, 1 replaced, 0 deleted, 1 repeated\nc.larder now has 5 rows\n"
    )


def test_delete_needs_only_the_identity(larder):
    rows, summary = updated(larder, "id,v\n1,a\n2,b\n3,c\n", "id\n2\n9\n2\n", "--key id", "--delete")
    assert rows == "id,v\n1,a\n3,c\n"
    assert "0 inserted, 0 replaced, 1 deleted, 1 not found, 1 repeated" in summary


@pytest.mark.parametrize(
    ("options", "old", "changes", "expected"),
    [
        ("--key k --as-of a", "x,2024-01-01,1 x,2024-02-01,2", "x,20240101,9 y,2024-02-01,8", "0 B 1"),
        ("--key k --range a,b", "x,,5 x,10,19", "x,,6 x,7,9", "0 B 1"),
        ("--cidr a", "x,10.0.0.0/8,1 x,10.0.0.0/16,2", "y,::ffff:10.0.0.0/112,9 y,10.0.0.0/24,8", "A 0 1"),
        ("--prefix a", "x,44,1 x,442,2", "y,442,9 y,4,8", "A 0 1"),
        ("--key k,a", "ab,c,1 a,bc,2", "a,bc,9 abc,d,8", "A 0 1"),
    ],
)
def test_identity_includes_the_start(larder, options, old, changes, expected):
    named = dict(zip("AB01", [*old.split(), *changes.split()], strict=True))
    old, changes = ("\n".join(["k,a,b", *text.split(), ""]) for text in (old, changes))
    assert updated(larder, old, changes, options)[0].split()[1:] == [named[name] for name in expected.split()]


@pytest.mark.parametrize(
    ("changes", "flags", "status", "message"),
    [
        ("id,code\n3,c\n3,d\n", "", 1, 'line 2: "3,c"'),
        ("id,code\n3,c\n,d\n", "", 1, "line 3"),
        ("id,code\nx,c\n", "", 1, "line 2"),
        ("id,code\n3,a\n", "", 1, "standard input cannot be applied to c.larder: row 2: duplicate"),
        ("id,code\n3,c,x\n", "", 3, "line 2"),
        ("id\n3\n", "", 2, '"code"'),
        ("id,code\n3,c\n", "--decimal-comma", 2, "misread"),
        ("id,code\n3,c\n", "--min-rows 4", 1, "--min-rows"),
        ("id\n1\n2\n", "--delete --max-shrink 50%", 1, "--max-shrink"),
    ],
)
def test_a_refused_update_changes_nothing(larder, changes, flags, status, message):
    before = (
        larder.folder / build(larder, "c.larder", "id,code\n1,a\n2,b\n", "--key id:number --key code")
    ).read_bytes()
    assert message in larder("update", "c.larder", "-", *flags.split(), stdin=changes, status=status).err
    assert [path.read_bytes() for path in larder.folder.iterdir()] == [before]


@pytest.mark.parametrize("flags", [[], ["--delete"]])
def test_an_update_with_no_changes(larder, flags):
    assert updated(larder, "id,v\n1,a\n", "id,v\n", "--key id", *flags)[0] == "id,v\n1,a\n"


def test_changes_are_read_in_the_notation_of_the_cache(larder):
    old, changes = "day,v\n2024-02-01,a\n", "day,v\n01/02/2024,b\n"
    assert updated(larder, old, changes, "--date-order dmy --key day:date")[0] == changes
    build(larder, "c.larder", old, "--key day:date")
    assert "belongs to its build" in larder("update", "c.larder", "-", stdin=changes, status=1).err
    larder("update", "c.larder", "-", "--date-order", "dmy", "--delete", "--max-shrink", "100%", stdin=changes)
    assert larder("dump", "c.larder").out == "day,v\n"


@pytest.mark.parametrize("network", ["10.0.0.0/", "10.0.0.0/-8", "10.0.0.0/8x", "10.0.0.0/0.8", "10.0.0.0/33"])
def test_a_mistyped_network_deletes_nothing(larder, network):
    cache = build(larder, "c.larder", "net\n10.0.0.0/8\n::/0\n0.0.0.0/0\n", "--cidr net")
    assert "is not a network" in larder("update", cache, "-", "--delete", stdin=f"net\n{network}\n", status=1).err


def test_update_by_another_index(larder):
    rows, _ = updated(larder, "id,code\n1,a\n2,b\n", "id,code\n7,a\n", "--key id --key code", "--index", "code")
    assert rows == "id,code\n7,a\n2,b\n"


def test_an_updated_cache_is_what_a_build_would_give(larder):
    def described(name):
        return json.loads(larder("info", name, "--json").out)

    options = "--format jsonl --key id:nocase --key n:number --duplicates last --compress=7"
    build(larder, "c.larder", '{"id":"a","n":1}\n{"id":"b","n":2}\n', options)
    larder("update", "c.larder", larder.write("changes.csv", "id,n\nA,3\n"))
    build(larder, "fresh.larder", '{"id":"A","n":3}\n{"id":"b","n":2}\n', options)
    for field in ("id", "columns", "indexes", "compression", "source"):
        assert described("c.larder")[field] == described("fresh.larder")[field]
    assert larder("get", "c.larder", "a", "--format", "jsonl").out == '{"id":"A","n":3}\n'


def model_update(old, changes, deletes):
    groups = {}
    for row in changes:
        groups.setdefault(row[0], []).append(row)
    rows, placed = [], set()
    for row in old:
        if row[0] not in groups:
            rows.append(row)
        elif not deletes and row[0] not in placed:
            placed.add(row[0])
            rows += groups[row[0]]
    return rows if deletes else rows + [row for row in changes if row[0] not in placed]


@pytest.mark.parametrize("deletes", [False, True])
@pytest.mark.parametrize(("count", "keys"), [(0, 5), (40, 20), (60_000, 50_000)])
def test_update_agrees_with_a_model_on_duplicates(larder, count, keys, deletes):
    rng = random.Random(count)
    old = random_rows(rng, count, keys)
    changes = [row for row in random_rows(rng, count // 2 + 3, 2 * keys) if row[0] != ""]
    flags = ["--threads", 4, "--max-shrink", "100%", *["--delete"] * deletes]
    rows, _ = updated(larder, as_csv(old), as_csv(changes), "--key id --duplicates all", *flags)
    assert rows == as_csv(model_update(old, changes, deletes))


def test_no_update_is_lost_among_many_at_once(larder):
    build(larder, "c.larder", as_csv((f"old{n}", 0) for n in range(5000)))
    names = [larder.write(f"{n}.csv", as_csv([(n, n)])) for n in range(8)]
    writers = [subprocess.Popen([larder.path, "update", "c.larder", name, "-q"], cwd=larder.folder) for name in names]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert sorted(larder("dump", "c.larder").out.split()[5001:]) == [f"{n},{n}" for n in range(8)]


def test_diff_between_a_cache_and_the_live_table_that_it_filled(larder):
    larder("build", build(larder, "c.larder", "id,v\n1,a\n2,b\n"), "-o", "live:table")
    larder("diff", "c.larder", "live:table")
    larder("update", "live:table", "-", stdin="id,v\n2,B\n")
    assert larder("diff", "c.larder", "live:table", status=1).out == "change,id,v\nchanged,2,B\n"
