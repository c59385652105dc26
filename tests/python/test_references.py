"""Lookups in tables other than one cache, fallbacks, and changes."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import larder
import pyarrow as pa
import pytest

ORDERS = pa.table({"id": [1, 2, 3, 4], "old": ["a", "b", "c", "d"]})


def column(result, name):
    return result.to_arrow()[name].to_pylist()


@pytest.fixture
def database(monkeypatch):
    path = Path("shop.db").resolve()
    monkeypatch.setenv("LARDER_DB_SHOP", f"Driver=SQLite3;Database={path}")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "CREATE TABLE product (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO product VALUES (1, 'x'), (2, 'y')"
        )
        yield connection


def test_fallbacks_are_tried_in_order(compiled):
    current = compiled(pa.table({"id": [1], "name": ["current"]}), key="id")
    retired = compiled("code,id,name\nq,1,hidden\nr,2,retired\n", "retired.larder", key="code", indexes=[{"key": "id"}])
    by_id = larder.open(retired.path, index="id")
    Path("retired.larder").unlink()
    last = larder.Reference("map:b=hidden,c=mapped", on="old", take="value")
    result = current.lookup(ORDERS, fallback=[by_id, last], default={"name": "?"})
    assert column(result, "name") == ["current", "retired", "mapped", "?"]
    assert column(current.lookup(ORDERS, fallback=by_id, if_missing="drop"), "id") == [1, 2]


def test_a_file_is_read_by_its_own_options():
    Path("names.txt").write_bytes("01|é\n".encode("latin-1"))
    Path("orders.txt").write_text("1;5\n")
    names = larder.Reference("names.txt", separator="|", encoding="latin1", columns=["id", "name"])
    result = larder.lookup("orders.txt", names, duplicates="last", key="id:number", columns="id,n", separator=";")
    assert result.to_arrow().to_pylist() == [{"id": "1", "n": "5", "name": "é"}]


@pytest.mark.parametrize("mode", ["full", "partial", "none"])
def test_a_database(database, mode):
    result = larder.lookup(ORDERS, "db:shop/product", on="id", mode=mode, if_missing="keep")
    assert column(result, "name") == ["x", "y", None, None]
    doubled = larder.Reference("db:shop", query="SELECT id, name || name AS name FROM product", mode=mode)
    assert column(larder.lookup(ORDERS, doubled, key="id:number", if_missing="drop"), "name") == ["xx", "yy"]


def test_inserts_wait_until_the_rows_are_read(database):
    result = larder.lookup(ORDERS, "db:shop/product", on="id", if_missing="insert", set={"name": "new"})
    assert pa.schema(result).names == ["id", "old", "name"]
    assert database.execute("SELECT count(*) FROM product").fetchall() == [(2,)]
    assert column(result, "name") == ["x", "y", "new", "new"]
    assert database.execute("SELECT count(*) FROM product").fetchall() == [(4,)]


def test_threads_agree_on_a_live_tables_new_numbers():
    larder.build(pa.table({"old": ["a"], "number": [10]}), "live:members", key="old")

    def numbers(_):
        return column(larder.lookup(ORDERS, "live:members", if_missing="insert", surrogate="number"), "number")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(numbers, range(8))) == [[10, 11, 12, 13]] * 8


@pytest.mark.parametrize("location", ["cache.larder", "live:table"])
def test_update(location):
    larder.build(pa.table({"id": [1, 2], "name": ["x", "y"]}), location, key="id")
    counts = larder.update(location, pa.table({"unused": [[1], [2]], "name": ["z", None], "id": [2, 3]}))
    assert counts == {"inserted": 1, "replaced": 1, "deleted": 0, "absent": 0, "rows": 3}
    counts = larder.update(location, pa.table({"name": ["p", "q"], "id": [1, 9]}), delete=True)
    assert counts == {"inserted": 0, "replaced": 0, "deleted": 1, "absent": 1, "rows": 2}
    assert larder.lookup(ORDERS, location, if_missing="drop").to_arrow().to_pydict() == {
        "id": [2, 3],
        "old": ["b", "c"],
        "name": ["z", None],
    }


def test_wrong_calls_say_what_to_do():
    with pytest.raises(larder.CallError, match=r"Reference\(location, query"):
        larder.lookup(ORDERS, "db:shop", query="SELECT 1")
    for reference in (ORDERS, "names.parquet"):
        with pytest.raises(TypeError, match=r"larder\.build"):
            larder.lookup(ORDERS, reference)
    with pytest.raises(larder.CallError, match=r"larder\.lookup"):
        larder.open("live:members")
    with pytest.raises(TypeError, match="no option 'status'"):
        larder.Reference("map:a=b", status="found")
