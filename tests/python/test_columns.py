"""Columns of long runs against a simple model: short numbers, repeated rows, and shared strings."""

import datetime as dt
import random
from decimal import Decimal
from pathlib import Path

import larder
import polars
import pyarrow as pa
import pytest


def integer(seeded, bits=64, signed=True):
    """Of any number of digits."""
    number = seeded.getrandbits(seeded.randint(1, bits - signed))
    return -number - seeded.getrandbits(1) if signed and seeded.random() < 0.3 else number


def decimal(seeded, digits, scale):
    return Decimal(seeded.choice([1, -1]) * seeded.randrange(10 ** seeded.randint(0, digits))).scaleb(-scale)


def text(seeded):
    return "".join(seeded.choices(seeded.choice(["abcé", 'abcdefgh ,"\n\r']), k=seeded.choice([*range(20), 300])))


KINDS = {
    pa.int64(): integer,
    pa.int32(): lambda seeded: integer(seeded, 32),
    pa.int8(): lambda seeded: integer(seeded, 8),
    pa.uint16(): lambda seeded: integer(seeded, 16, signed=False),
    pa.uint64(): lambda seeded: integer(seeded, signed=False),
    pa.float64(): lambda seeded: float(decimal(seeded, 10, seeded.randrange(8))),
    pa.float32(): lambda seeded: float(decimal(seeded, 8, seeded.randrange(8))),
    pa.decimal32(7, 0): lambda seeded: decimal(seeded, 7, 0),
    pa.decimal128(12, 2): lambda seeded: decimal(seeded, 12, 2),
    pa.decimal256(40, 6): lambda seeded: decimal(seeded, 9, 6),
    pa.date32(): lambda seeded: dt.date.fromordinal(seeded.randint(1, 3652059)),
    pa.bool_(): lambda seeded: seeded.random() < 0.5,
    pa.string(): text,
    pa.string_view(): text,
    pa.binary_view(): lambda seeded: text(seeded).encode(),
    pa.dictionary(pa.int32(), pa.string()): text,
    pa.dictionary(pa.int32(), pa.int64()): lambda seeded: integer(seeded, 8),
}


def random_table(seeded, count):
    """Some neighbouring columns have no NULLs, and so have the same ones in a result."""
    columns = {"key": range(count)}
    for number, (kind, make) in enumerate(KINDS.items()):
        nulls = seeded.choice([0, 0, 0.2])
        columns[f"c{number}"] = pa.array(
            [None if seeded.random() < nulls else make(seeded) for _ in range(count)], kind
        )
    return pa.table(columns)


@pytest.mark.parametrize(("threads", "action"), [(1, "keep"), (3, "keep"), (2, "drop")])
def test_repeated_rows_agree_with_a_model(compiled, threads, action):
    seeded = random.Random(threads)
    reference = random_table(seeded, 1500)
    # Rows that are new late in the run, and some keys that are too long to be recalled.
    keys = [seeded.randrange(min(n // 30 + 1, 1700)) for n in range(60_000)]
    spelt = [None if key % 97 == 5 else str(key).zfill(70 if seeded.random() < 0.01 else 0) for key in keys]
    result = compiled(reference, key="key").lookup(pa.table({"key": spelt}), if_missing=action, threads=threads)
    found = result.to_arrow()
    found.validate(full=True)
    picks = [key if key < len(reference) and word else None for key, word in zip(keys, spelt, strict=True)]
    kept = [n for n, pick in enumerate(picks) if action == "keep" or pick is not None]
    assert found["key"].to_pylist() == [spelt[n] for n in kept]
    assert result.stats["rows_out"] == len(kept)
    for name in reference.column_names[1:]:
        stored = reference[name].to_pylist()
        assert found[name].to_pylist() == [None if picks[n] is None else stored[picks[n]] for n in kept], name


def test_integer_keys_of_every_length_are_spelt_exactly(compiled):
    seeded = random.Random(4)
    edges = [sign * (10**power + step) for power in range(19) for step in (-1, 0) for sign in (1, -1)]
    numbers = [*edges, None, *(integer(seeded) for _ in range(3000))]
    compiled(pa.table({"n": range(len(numbers)), "x": numbers}), key="n")
    stored = pa.table(larder.open("cache.larder", typed=False))["x"].to_pylist()
    assert stored == [None if number is None else str(number) for number in numbers]


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint8(), pa.float64(), pa.decimal128(4, 1)], ids=str)
def test_short_text_is_a_number_only_if_all_of_it_is(compiled, kind):
    seeded = random.Random(5)
    cache = compiled(pa.table({"n": [1], "v": pa.array([1]).cast(pa.int8()).cast(pa.float64()).cast(kind)}), key="n")
    read = int if pa.types.is_integer(kind) else float if pa.types.is_floating(kind) else Decimal
    for word in ["".join(seeded.choices("0012579.-/:", k=seeded.randint(1, 6))) for _ in range(300)]:
        result = cache.lookup(pa.table({"n": [2]}), default={"v": word})
        try:
            expected = pa.array([read(word)], kind)
        except (ValueError, ArithmeticError):
            with pytest.raises(larder.MalformedError, match="cannot hold"):
                result.to_arrow()
        else:
            assert result.to_arrow()["v"].to_pylist() == expected.to_pylist(), word


def test_a_default_that_does_not_fit_fails_only_where_it_is_used(compiled):
    cache = compiled(pa.table({"n": [1], "v": [7]}), key="n")
    keys = [1] * 50_000
    assert cache.lookup(pa.table({"n": keys}), default={"v": "?"}).to_arrow()["v"].to_pylist() == [7] * 50_000
    with pytest.raises(larder.MalformedError, match='row 50001: "v" would be'):
        cache.lookup(pa.table({"n": [*keys, 2]}), default={"v": "?"}, threads=1).to_arrow()


def test_strings_stay_right_when_keys_drift(compiled):
    """The lookup gives up on keys that stop repeating, and later starts anew, each time within a batch."""
    names = pa.array([f"a long enough name {n}" for n in range(100_000)])
    cache = compiled(pa.table({"n": range(len(names)), "v": names.cast(pa.string_view())}), key="n")
    keys = pa.array([*range(100)] * 300 + [*range(100_000)] + [*range(500, 600)] * 11_500)
    found = cache.lookup(pa.table({"n": keys}), threads=1).to_arrow()
    assert found["v"].cast(pa.string()).combine_chunks() == names.take(keys)


def test_repeated_strings_are_shared_and_outlive_the_file(compiled):
    value = "long " * 200
    with compiled(pa.table({"n": [1], "v": pa.array([value], pa.string_view())}), key="n") as cache:
        found = cache.lookup(pa.table({"n": [1] * 200_000}), threads=1).to_arrow()["v"]
        Path(cache.path).write_bytes(b"")
    assert found.get_total_buffer_size() < len(found) * len(value) / 10
    assert {found[n].as_py() for n in range(0, 200_000, 997)} == {value}


@pytest.mark.parametrize("action", ["keep", "drop"])
def test_views_with_many_buffers_pass_through(compiled, action):
    parts = [pa.array([f"part {part}, value {n}" if n % 7 else None for n in range(500)]) for part in range(100)]
    notes = pa.concat_arrays([part.cast(pa.string_view()) for part in parts])
    orders = pa.table({"n": [n % 3 for n in range(len(notes))], "note": notes})
    result = compiled("n,name\n0,a name that is long\n1,\n", key="n").lookup(orders, if_missing=action)
    names = ["a name that is long", None, None]
    expected = [
        (n % 3, note, names[n % 3]) for n, note in enumerate(notes.to_pylist()) if action == "keep" or n % 3 < 2
    ]
    found = result.to_arrow()
    found.validate(full=True)
    assert list(zip(*found.to_pydict().values(), strict=True)) == expected
    assert found["note"].chunk(1).get_total_buffer_size() < notes.get_total_buffer_size() * 0.7
    assert result.to_polars().rows() == expected and result.stats["rows_out"] == len(expected)
    assert result.to_polars().schema["name"] == polars.String and found["name"].type == pa.string()


@pytest.mark.parametrize("values", [["a"], [True], [1.5]], ids=str)
def test_a_dictionary_may_have_no_values(compiled, values):
    cache = compiled(pa.table({"n": [1], "v": pa.array(values).dictionary_encode()}), key="n")
    found = cache.lookup(pa.table({"n": [2] * 3000 + [1]}), if_missing="keep").to_arrow()
    found.validate(full=True)
    assert found["v"].to_pylist() == [None] * 3000 + values
