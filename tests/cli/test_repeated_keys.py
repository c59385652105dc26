"""Long inputs whose keys repeat, so that most rows get an answer that their thread has kept."""

import csv
import io
import json
import random

import pytest

ROWS = 60_000
KEY_SETS = {
    "short": [str(n) for n in range(1, 300)],
    "near the sizes that are kept": [
        "k" * size + end for size in (14, 15, 16, 31, 32, 62, 63, 64, 90) for end in "abc"
    ],
    "mostly short": [str(n) for n in range(20_000)] + ["x" * 16, "x" * 17, "x" * 16 + "y"] * 3,
    "commas and quotes": ["a", "a,", "a,,", ",a", ",", 'a"', '"a"', '"a', 'a","', "a\nb", "a" + "," * 15],
}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def look_up(larder, header, rows, *options):
    larder.write("in.csv", as_csv([header, *rows]))
    return list(csv.reader(io.StringIO(larder("lookup", "in.csv", *options).out, newline="")))[1:]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("keys", KEY_SETS.values(), ids=KEY_SETS)
def test_each_key_gets_its_own_row(larder, keys, threads):
    chance = random.Random(1)
    known = {key: f"value, {n}" for n, key in enumerate(keys) if n % 4}
    larder.write("r.csv", as_csv([("k", "v"), *known.items()]))
    rows = [[str(n), chance.choice([*keys[-40:], chance.choice(keys), ""])] for n in range(ROWS)]
    options = ["--with", "r.csv", "--key", "k", "--default", "v=none", "--status", "s", "--threads", threads]
    assert look_up(larder, ["n", "k"], rows, *options) == [
        [n, k, known.get(k, "none"), "match" if k in known else "missing" if k else "null"] for n, k in rows
    ]


@pytest.mark.parametrize("header", [["a", "b", "n"], ["b", "n", "a"]], ids=["neighbours", "apart"])
def test_parts_of_a_key_do_not_run_together(larder, header):
    chance = random.Random(2)
    parts = ["", "1", "11", "1,", ",1", "1,1", "p" * 40]
    known = {(a, b): f"{a}|{b}" for a in parts for b in parts if chance.random() < 0.8 or a == b == ""}
    larder.write("r.csv", as_csv([("a", "b", "v"), *((*key, value) for key, value in known.items())]))
    rows = [{"a": chance.choice(parts), "b": chance.choice(parts), "n": str(n)} for n in range(ROWS)]
    options = ["--with", "r.csv", "--key", "a:nulls,b:nulls", "--default", "v=none"]
    found = look_up(larder, header, [[row[name] for name in header] for row in rows], *options)
    assert [row[-1] for row in found] == [known.get((row["a"], row["b"]), "none") for row in rows]


def test_fallbacks_replacements_comparisons_and_counts(larder):
    chance = random.Random(3)
    first = {f"k{n}": (f"name {n}", str(n % 3)) for n in range(200)}
    second = {f"k{n}": (f"other {n}", str(n % 2)) for n in range(150, 300)}
    for name, table in ("first.csv", first), ("second.csv", second):
        larder.write(name, as_csv([("k", "name", "size"), *((key, *rest) for key, rest in table.items())]))
    rows = [[f"{chance.choice('kK')}{chance.randrange(330)}", f"own {n}", str(n % 3)] for n in range(ROWS)]
    references = ["--with", "first.csv", "--key", "k:nocase", "--else", "second.csv", "--key", "k:nocase"]
    options = ["--replace", "name", "--compare", "size", "--if-missing", "keep", "--status", "s", "--stats", "s.json"]
    expected = []
    for key, name, size in rows:
        match = first.get(key.lower()) or second.get(key.lower())
        status = "missing" if not match else "match" if match[1] == size else "changed"
        expected.append([key, match[0] if match else name, size, status])
    assert look_up(larder, ["k", "name", "size"], rows, *references, *options) == expected
    counts = [each["matches"] for each in json.loads(larder.read("s.json"))["lookups"][0]["references"]]
    keys = [row[0].lower() for row in rows]
    assert counts == [sum(key in first for key in keys), sum(key in second and key not in first for key in keys)]


def test_a_filter_that_takes_nothing_feeds_a_second_lookup(larder):
    chance = random.Random(4)
    larder.write("allowed.csv", as_csv([["k"], *([n] for n in range(0, 100, 3))]))
    larder.write("group.csv", as_csv([("k", "g"), *((n, n % 7) for n in range(100))]))
    larder.write("label.csv", as_csv([("g", "label"), *((n, f"L{n}") for n in range(7))]))
    rows = [[n, chance.randrange(100)] for n in range(2 * ROWS)]
    options = ["--with", "allowed.csv", "--key", "k", "--if-missing", "drop"]
    options += ["--with", "group.csv", "--key", "k", "--with", "label.csv", "--key", "g"]
    assert look_up(larder, ["n", "k"], rows, *options) == [
        [str(n), str(k), str(k % 7), f"L{k % 7}"] for n, k in rows if k % 3 == 0
    ]


def test_keys_that_outgrow_the_memory_and_then_change(larder):
    """Long values fill the memory. Then no key repeats, so it is dropped, and after a rest it is filled anew."""
    chance = random.Random(5)
    value = {n: f"{n}" + "v" * (2000 if n < 3000 else 0) for n in range(200_000)}
    larder.write("r.csv", as_csv([("k", "v"), *value.items()]))
    keys = [chance.randrange(3000) for _ in range(25_000)] + list(range(3000, 200_000))
    keys += [chance.randrange(100_000, 100_050) for _ in range(1_000_000)]
    larder.write("in.csv", "k\n" + "".join(f"{key}\n" for key in keys))
    done = larder("lookup", "in.csv", "--with", "r.csv", "--key", "k", "--threads", 1)
    is_right = done.out == "k,v\n" + "".join(f"{key},{value[key]}\n" for key in keys)
    assert is_right
