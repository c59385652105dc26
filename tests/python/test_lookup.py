import datetime as dt
import itertools
import os
import random
import signal
import subprocess
import sys
import threading
from decimal import Decimal
from pathlib import Path

import duckdb
import larder
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet
import pytest

PRODUCTS = {"id": [1, 2], "name": ["Helmet", "Socks"], "stock": [2**53 + 1, 5]}
ORDERS = {"id": [2, 3, None, 1], "note": ["a", "b", "c", "d"]}
ENRICHED = {**ORDERS, "name": ["Socks", None, None, "Helmet"], "stock": [5, None, None, 2**53 + 1]}


@pytest.fixture
def products(compiled):
    return compiled(pa.table(PRODUCTS), key="id")


def parquet_file(columns):
    pyarrow.parquet.write_table(pa.table(columns), f"{len(columns)}.parquet")
    return Path(f"{len(columns)}.parquet")


def relation(columns):
    return duckdb.connect().from_arrow(pa.table(columns))


def pandas_frame(columns):
    return pandas.DataFrame(columns).convert_dtypes()


@pytest.mark.parametrize("make", [pa.table, pa.record_batch, pandas_frame, polars.DataFrame, relation, parquet_file])
def test_takes_and_gives_each_librarys_frames(compiled, make):
    result = compiled(make(PRODUCTS), key="id").lookup(make(ORDERS), if_missing="keep")
    assert result.to_arrow().to_pydict() == ENRICHED
    assert result.to_polars().to_dict(as_series=False) == ENRICHED
    assert result.to_pandas()["stock"].tolist() == [5, pandas.NA, pandas.NA, 2**53 + 1]
    assert duckdb.sql("from result").fetchall() == list(zip(*ENRICHED.values(), strict=True))
    result.write("out.parquet")
    assert pyarrow.parquet.read_table("out.parquet").to_pydict() == ENRICHED


def test_polars_types_pass_through_many_batches(products):
    count = 70_001
    frame = polars.DataFrame(
        {
            "id": [1, 2, 3, 1, None, 2, 1],
            "list": [[1], None, [2, 3]] * 2 + [[]],
            "struct": [{"a": 1}, None, {"a": None}] * 2 + [{"a": 4}],
            "array": polars.Series([[n, n] for n in range(7)], dtype=polars.Array(polars.Int8, 2)),
            "category": polars.Series(list("abcabca"), dtype=polars.Categorical),
            "enum": polars.Series(list("bababab"), dtype=polars.Enum(["b", "a"])),
            "wide": polars.Series(range(7), dtype=polars.Int128),
            "nothing": [None] * 7,
        }
    ).sample(count, with_replacement=True, seed=1)[1:]
    assert products.lookup(frame, take=[], if_missing="keep").to_polars().equals(frame)
    assert products.lookup(frame, take=[], if_missing="drop").to_polars().equals(frame.filter(polars.col("id") < 3))


def test_columns_are_shared_when_rows_map_one_to_one(products):
    orders = pa.table({"id": [1, 2] * 50_000, "note": ["text"] * 100_000})
    result = products.lookup(orders).to_arrow()
    assert {chunk.buffers()[2].address for chunk in result["note"].chunks} == {
        orders["note"].chunk(0).buffers()[2].address
    }
    del orders
    assert result["note"].unique().to_pylist() == ["text"]


def test_input_memory_is_given_back(products):
    before = pa.total_allocated_bytes()
    for action in ("keep", "drop", "fail"):
        result = products.lookup(pa.table({"id": [1, 2, 3] * 30_000}), if_missing=action)
        if action != "fail":
            assert result.to_arrow().num_rows >= 60_000
        del result
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize("threads", [1, 4])
def test_agrees_with_a_model(compiled, threads):
    seeded = random.Random(threads)
    reference = [(seeded.randrange(3000), f"value {n}") for n in range(6000)] + [(0, f"{n}") for n in range(140_000)]
    keys = [seeded.choice([None, *seeded.choices(range(1, 3300), k=9)]) for _ in range(60_000)] + [0, 7]
    cache = compiled(pa.table(list(zip(*reference, strict=True)), ["k", "v"]), key="k", duplicates="all")
    whole = pa.record_batch({"k": keys, "n": range(len(keys))})
    cuts = [0, *sorted(seeded.choices(range(20_000), k=60)), len(keys)]
    table = pa.Table.from_batches(whole[start:end] for start, end in itertools.pairwise(cuts))
    model = {}
    for key, value in reference:
        model.setdefault(key, []).append(value)
    result = cache.lookup(table, if_missing="keep", if_null="drop", threads=threads).to_arrow().to_pydict()
    assert list(zip(*result.values(), strict=True)) == [
        (key, n, value) for n, key in enumerate(keys) if key is not None for value in model.get(key, [None])
    ]


@pytest.mark.parametrize("count", [100, 3000])  # which run on the caller's thread, and on their own
def test_many_batches_of_one_row(products, count):
    orders = pa.Table.from_batches([pa.record_batch({"id": [n % 2 + 1]}) for n in range(count)])
    assert products.lookup(orders).to_arrow()["name"].to_pylist() == ["Helmet", "Socks"] * (count // 2)
    late_miss = products.lookup(pa.concat_tables([orders, pa.table({"id": [3]})]))
    assert late_miss.stats is None
    with pytest.raises(larder.MissError, match=f"row {count + 1}:"):
        late_miss.to_polars()


def test_options(products):
    orders = pa.table({"product": ["2", "9", "", "x"], "stock": [5, 6, 7, 8]})
    result = products.lookup(
        orders,
        on="product",
        take={"name": "title"},
        replace="stock",
        default={"title": "Unknown"},
        null_default={"title": None, "stock": 0},
        if_invalid="to:invalid.csv",
        status="found",
        select=["found", "title", "stock"],
    )
    assert result.stats is None and not Path("invalid.csv").exists()
    assert result.to_arrow().to_pydict() == {
        "found": ["match", "missing", "null"],
        "title": ["Socks", "Unknown", None],
        "stock": [5, 6, 0],
    }
    assert Path("invalid.csv").read_text() == "product,stock\nx,8\n"
    assert (result.stats["rows_in"], result.stats["rows_out"]) == (4, 3)
    changed = products.lookup(pa.table({"id": [2, 1], "stock": [5, 5]}), compare="stock", if_match="drop")
    assert changed.to_arrow()["id"].to_pylist() == [1]


def test_rejects_have_the_inputs_columns(products):
    assert products.lookup(pa.table(ORDERS), if_missing="reject", rejects="rejects.csv").to_arrow().num_rows == 2
    assert [line.split(",")[:2] for line in Path("rejects.csv").read_text().splitlines()[1:]] == [["3", "b"], ["", "c"]]


def test_a_probe(compiled):
    rates = pa.table({"currency": ["EUR"], "day": [dt.date(2024, 3, 1)], "rate": [Decimal("1.08")]})
    orders = pa.table({"currency": ["EUR"] * 2, "ordered": [dt.datetime(2024, 3, 3, 9), dt.datetime(2024, 4, 1)]})
    result = compiled(rates, key="currency", as_of="day").lookup(orders, at="ordered", within="5d", default={"rate": 1})
    assert result.to_arrow()["rate"].to_pylist() == [Decimal("1.08"), Decimal(1)]


def test_locations_in_and_out(products):
    Path("orders.txt").write_text("01;x\n")
    result = products.lookup("orders.txt", columns=["id", "note"], separator=";", take="stock")
    assert result.to_arrow().to_pylist() == [{"id": "01", "note": "x", "stock": 2**53 + 1}]
    products.lookup(pa.table(ORDERS), take="name", if_missing="drop").write("out.tsv", no_header=True)
    assert Path("out.tsv").read_text() == "2\ta\tSocks\n1\td\tHelmet\n"
    products.dump().write("products.xlsx")
    assert larder.build("products.xlsx", "again.larder", key="name") == 2


def test_no_rows(compiled, products):
    empty = pa.table(PRODUCTS)[:0]
    assert products.lookup(empty.select(["id"])).to_arrow() == empty == pa.table(compiled(empty, "no.larder", key="id"))


def test_failures(products):
    with pytest.raises(larder.CallError, match="name"):
        products.lookup(pa.table(ORDERS), take="nmae")
    with pytest.raises(TypeError, match="__arrow_c_stream__"):
        products.lookup([1, 2])
    with pytest.raises(larder.CallError, match="single column"):
        products.lookup(pa.chunked_array([[1]]))
    result = products.lookup(pa.table(ORDERS))
    Path("old.parquet").write_text("old")
    for read in (result.to_arrow, result.to_polars, result.to_pandas, lambda: result.write("old.parquet")):
        with pytest.raises(larder.MissError, match=r'the Table, row 2: no row of cache\.larder has id "3"'):
            read()
    assert Path("old.parquet").read_text() == "old" and len(os.listdir()) == 2
    with pytest.raises(pa.ArrowInvalid, match="row 2"):
        pa.table(result)
    with pytest.raises(larder.RefusedError, match="50%"):
        products.lookup(pa.table(ORDERS), if_missing="keep", min_match="99%").to_arrow()


def reader(batches):
    return pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches)


def test_a_failing_input_publishes_nothing(products):
    def batches():
        yield pa.record_batch({"id": [1, 2, 3]})
        raise RuntimeError("the cable is out")

    with pytest.raises(larder.Error, match="the cable is out"):
        larder.build(reader(batches()), products.path, key="id")
    assert larder.open(products.path).id == products.id


def test_an_input_that_is_used_up_is_not_taken_for_an_empty_one(products):
    result = products.lookup(reader([pa.record_batch({"id": [1]})]))
    assert duckdb.sql("select name from result").fetchall() == [("Helmet",)]
    with pytest.raises(larder.CallError, match="only once"):
        result.write("out.csv")
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=["id\n2\n"], daemon=True).start()
    piped = products.lookup("pipe", take="name")
    piped.write("out.csv")
    assert Path("out.csv").read_text() == "id,name\n2,Socks\n"
    with pytest.raises(larder.CallError, match="only once"):
        piped.to_arrow()


def test_an_endless_input_streams_on_the_callers_thread(products):
    threads, held = [], []

    def batches():
        while True:
            threads.append(threading.get_ident())
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch({"id": pa.repeat(1, 10_000)})

    result = products.lookup(reader(batches()), threads=2)
    assert threads == []
    with pa.RecordBatchReader.from_stream(result) as rows:
        assert sum(len(batch) for batch in itertools.islice(rows, 500)) > 4_000_000
    assert set(threads) == {threading.get_ident()} and len(threads) < 550
    assert max(held) - held[0] < 50 * 80_000


@pytest.mark.parametrize(
    "call", ["larder.build('-', 'new.larder', key='id')", "result().to_arrow()", "pyarrow.table(result())"]
)
def test_other_threads_run_and_ctrl_c_is_honoured(products, call):
    script = f"""
import larder, pyarrow, threading, time
result = lambda: larder.open("cache.larder").lookup("-")
pyarrow.table({{"warm": [1]}})
threading.Timer(0.3, print, ["running"], {{"flush": True}}).start()
try:
    {call}
finally:
    time.sleep(0)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(b"id\n" + b"1\n" * 2000)
        child.stdin.flush()
        assert child.stdout.readline() == b"running\n"
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == -signal.SIGINT  # how Python ends after a KeyboardInterrupt
    assert os.listdir() == ["cache.larder"]


def test_needs_no_other_package(products):
    script = """
import sys, larder
larder.build(larder.open("cache.larder"), "copy.larder", key="name")
assert larder.open("copy.larder")["Socks"]["stock"] == 5
assert not {"pyarrow", "numpy", "pandas"} & sys.modules.keys()
pending = larder.open("cache.larder").dump()
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=30, check=False).returncode == 0
