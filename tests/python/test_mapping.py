import datetime as dt
import json
import multiprocessing
import os
import pickle
import uuid
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import larder
import numpy
import pandas
import pyarrow as pa
import pytest

PRODUCTS = 'id,Name,Note\n707,Helmet,""\n007,Łódź,\n,No key,x\n'
RATES = "currency,day,rate\nEUR,2024-03-01,1.08\nEUR,2024-03-04,1.09\n"


def test_is_a_read_only_mapping(compiled):
    cache = compiled(PRODUCTS, key="id")
    assert isinstance(cache, Mapping) and isinstance(cache["707"], Mapping)
    assert dict(cache) == {
        "707": {"id": "707", "Name": "Helmet", "Note": ""},
        "007": {"id": "007", "Name": "Łódź", "Note": None},
    }
    assert (len(cache), cache.row_count, len(list(cache.rows()))) == (2, 3, 3)
    assert 707 in cache and numpy.int32(707) in cache and " 707 " in cache
    assert 7 not in cache and None not in cache and "" not in cache
    assert (cache.get("x"), cache.get("x", 5), cache.get("x", default=6)) == (None, 5, 6)
    assert cache.columns == ("id", "Name", "Note") and "nothing" not in cache["707"]
    with pytest.raises(TypeError):
        cache["1"] = {}


def test_a_miss_is_a_key_error_that_explains_itself(compiled):
    cache = compiled("code,v\nABC,1\n", key="code")
    with pytest.raises(KeyError) as caught:
        cache["abc"]
    assert caught.value.args == ("abc",) and callable(caught.value._message)
    assert "letter case" in str(caught.value)
    assert "letter case" in str(pickle.loads(pickle.dumps(caught.value)))
    assert cache.explain("ABC") == ""
    with pytest.raises(larder.NullKeyError):
        cache[None]
    with pytest.raises(TypeError, match="list"):
        cache.get(["ABC"])
    with pytest.raises(TypeError, match="has 1 part"):
        cache["a", "b"]


def test_composite_keys_and_all_matches(compiled):
    cache = compiled("a,b,v\nx,1,first\nX,01,second\ny,2,third\n", key=["a:nocase", "b:number"], duplicates="all")
    assert cache["x", 1.0]["v"] == "first"
    assert [row["v"] for row in cache.get_all(("x", Decimal("1.00")))] == ["first", "second"]
    assert cache.get_all(("z", 1)) == []
    assert list(cache) == [("x", "1"), ("y", "2")] and len(cache) == 2
    with pytest.raises(larder.InvalidKeyError, match="A17"):
        cache["x", "A17"]


def test_keys_in_a_notation_can_be_looked_up_again(compiled):
    cache = compiled("n;d\n1,5;04/03/2024\n", key="n:number,d:date", decimal_comma=True, date_order="dmy")
    assert dict(cache) == {("1.5", "2024-03-04"): {"n": "1,5", "d": "04/03/2024"}}


def test_probes(compiled):
    rates = compiled(RATES, key="currency", as_of="day")
    assert rates["EUR", dt.date(2024, 3, 3)]["rate"] == "1.08"
    assert rates["EUR", pandas.Timestamp("2024-03-04 10:00")]["rate"] == "1.09"
    assert rates.get(("EUR", pandas.NaT)) is None and rates
    with pytest.raises(larder.GapError):
        rates["EUR", "2020-01-01"]
    with pytest.raises(TypeError, match="rows"):
        len(rates)
    recent = pickle.loads(pickle.dumps(larder.open(rates.path, within=dt.timedelta(days=1))))
    assert ("EUR", "2024-03-02") in recent and ("EUR", "2024-03-03") not in recent
    assert compiled("lo,hi,band\n0,9,low\n10,,high\n", range=["lo", "hi"])[10**30]["band"] == "high"


def test_each_index_keeps_its_own_options(compiled):
    text = "id,group,lo,hi\n1,a,0,4\n2,a,5,9\n"
    cache = compiled(text, key="id", indexes=[{"range": "lo,hi"}, {"key": "group", "duplicates": "last"}])
    assert cache[1]["hi"] == "4"
    assert larder.open(cache.path, index="lo,hi")[7]["id"] == "2"
    assert larder.open(cache.path, index="group")["a"]["id"] == "2"
    with pytest.raises(larder.DuplicateError):
        compiled(text, key="group", indexes=[{"key": "id", "duplicates": "all"}])


VALUES = [
    -(2**63),
    0.1 + 0.2,
    True,
    Decimal("0.000000120"),
    dt.date(1, 2, 3),
    dt.time(10, 30, 0, 250000),
    dt.datetime(1969, 12, 31, 23, 59, 59, 10),
    dt.datetime(2024, 7, 1, 12, tzinfo=ZoneInfo("Europe/Paris")),
    b'\0\xff,"',
    uuid.UUID(int=2**127 + 10),
    'a, "b"\n',
]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_a_typed_value_comes_back_and_is_a_key(compiled, value):
    cache = compiled(pa.table({"k": [value]}), key="k")
    assert repr(cache[value]["k"]) == repr(value)
    assert list(cache) == [value]
    assert isinstance(larder.open(cache.path, typed=False)[value]["k"], str)


def test_what_python_cannot_hold_stays_text(compiled):
    cache = compiled(pa.table({"k": pa.array([1], pa.timestamp("ns")), "far": pa.array([2**30], pa.date32())}), key="k")
    assert cache[pandas.Timestamp(1)] == {"k": "1970-01-01 00:00:00.000000001", "far": "2941775-04-07"}


def test_a_json_column_of_mixed_kinds(tmp_path):
    values = [7, "n/a", True, '"quoted"', " 5", "NaN", "null", "", [1]]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"id": n, "v": v}) + "\n" for n, v in enumerate(values)))
    larder.build(tmp_path / "a.jsonl", tmp_path / "a.larder", key="id")
    with larder.open(tmp_path / "a.larder") as cache:
        assert [row["v"] for row in cache.rows()] == values


def test_pickles_by_path_and_id(compiled):
    cache = compiled(PRODUCTS, key="id")
    saved = pickle.dumps(cache)
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    assert b"Helmet" not in saved and pickle.loads(saved)["707"]["Name"] == "Helmet"
    assert pickle.loads(pickle.dumps(cache["707"])) == cache["707"]
    compiled(PRODUCTS + "1,New,\n", cache.path, key="id")
    assert "1" not in cache
    with pytest.raises(larder.RefusedError, match=cache.id):
        pickle.loads(saved)


def square_of(cache, number):
    return cache[number]["square"], cache.lookup(pa.table({"n": [number]})).to_arrow()["square"][0].as_py()


@pytest.fixture
def squares(compiled):
    table = pa.table({"n": range(5000), "square": [Decimal(n * n) for n in range(5000)]})
    return compiled(table, key="n", compress=True)


def test_threads(squares):
    def read(start):
        return all(squares[Decimal(n)]["square"] == n * n for n in range(start, 5000)) and square_of(squares, start)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, range(16))) == [(n * n, n * n) for n in range(16)]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_processes(squares):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.starmap(square_of, [(squares, 3), (squares, 4)]) == [(9, 9), (16, 16)]
    waiting = squares.lookup(pa.table({"n": [5] * 5000}))  # enough rows for it to have a thread
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(int(squares[2]["square"] + waiting.to_arrow()["square"][0].as_py()))
    )
    child.start()
    child.join(30)
    assert child.exitcode == 29 and waiting.to_arrow().num_rows == 5000


def test_closing_spares_what_is_in_use(squares):
    with squares:
        row, result = squares[3], squares.lookup(pa.table({"n": [4]}))
    assert row["square"] == 9 and result.to_arrow()["square"][0].as_py() == 16
    with pytest.raises(larder.CallError, match="closed"):
        squares[3]
    assert result.to_polars()["square"][0] == 16
    del result
    assert squares.path not in Path("/proc/self/maps").read_text()


def test_failures_have_their_own_exceptions(compiled):
    cache = compiled(PRODUCTS, key="id")
    with pytest.raises(FileNotFoundError):
        larder.open("absent.larder")
    with pytest.raises(larder.MalformedError):
        larder.open("source.csv")
    with pytest.raises(larder.CallError, match="no index"):
        larder.open(cache.path, index="Name")
    with pytest.raises(larder.RefusedError):
        compiled("id\n1\n", key="id", min_rows=2)
    with pytest.raises(larder.OverlapError):
        compiled("a,b\n1,5\n2,9\n", range="a,b")
    with pytest.raises(TypeError, match="keys"):
        compiled(PRODUCTS, keys="id")
    with pytest.raises(larder.CallError, match="first"):
        compiled(PRODUCTS, key="id", duplicates="any")
    Path("damaged.larder").write_bytes(Path(cache.path).read_bytes().replace(b"Helmet", b"Hamlet"))
    with pytest.raises(larder.DamagedError):
        larder.open("damaged.larder").get("707")
