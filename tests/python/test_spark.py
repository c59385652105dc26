"""On a real Spark cluster, with two executors in processes of their own."""

import datetime as dt
import re
import uuid
from decimal import Decimal
from pathlib import Path

import larder
import larder.spark
import pyarrow as pa
import pytest
from pyspark.errors import PythonException


def test_enriches_with_no_shuffle_and_one_mapping(spark, compiled):
    cache = compiled(pa.table({"id": range(0, 30_000, 2), "half": range(15_000)}), key="id")
    rows = larder.spark.lookup(spark.range(30_000, numPartitions=4), cache, default={"half": -1})
    assert "Exchange" not in rows._jdf.queryExecution().executedPlan().toString()
    assert rows.toArrow().to_pydict() == {
        "id": [*range(30_000)],
        "half": [-1 if n % 2 else n // 2 for n in range(30_000)],
    }

    mapped = set()
    for maps in Path("/proc").glob("[0-9]*/maps"):
        try:
            mapped |= {(maps, *line.split()[3:5]) for line in maps.read_text().splitlines() if cache.id in line}
        except OSError:  # another user's process, or one that has ended
            continue
    assert len(mapped) == 2 and len({(device, inode) for _, device, inode in mapped}) == 1


def test_a_stale_copy_is_never_used(spark, compiled):
    keys = spark.range(1, numPartitions=1)
    old = compiled("id,v\n0,old\n", key="id")
    shipped, in_place = larder.spark.lookup(keys, old), larder.spark.lookup(keys, old, ship=False)
    unshipped = compiled("id,v\n0,between\n", key="id")
    compiled("id,v\n0,new\n", key="id")
    assert shipped.first().v == "old"
    assert larder.spark.lookup(keys, "cache.larder").first().v == "new"
    assert larder.spark.lookup(keys, "cache.larder", ship=False).first().v == "new"
    with pytest.raises(PythonException, match=old.id):
        in_place.collect()
    with pytest.raises(larder.RefusedError, match="built again"):
        larder.spark.lookup(keys, unshipped)


@pytest.mark.parametrize("duplicates", ["fail", "all"])  # which send Python only some columns, and whole rows
def test_types_become_sparks(spark, compiled, duplicates):
    moment = dt.datetime(2024, 3, 4, 10, 30)
    columns = {
        "large": pa.array([2**64 - 1], pa.uint64()),
        "view": pa.array(["text"], pa.string_view()),
        "category": pa.array(["a"]).dictionary_encode(),
        "price": pa.array([Decimal("1.10")]),
        "local": pa.array([moment], pa.timestamp("ns")),
        "clock": pa.array([dt.time(10, 30)], pa.time32("s")),
        "uuid": pa.array([uuid.UUID(int=1)]),
    }
    cache = compiled(
        pa.table({"id": [0], "instant": pa.array([0], pa.timestamp("s", "Asia/Tokyo")), **columns}),
        key="id",
        duplicates=duplicates,
    )
    given = spark.range(2, numPartitions=1).selectExpr("id", "map('k', array(id)) as nested", "now() as seen")
    rows = larder.spark.lookup(given, cache, if_missing="drop")
    assert rows.dtypes[:4] == [*given.dtypes, ("instant", "timestamp")]
    assert [tuple(row) for row in rows.selectExpr("nested", "unix_seconds(instant)", *columns).collect()] == [
        ({"k": [0]}, 0, 2**64 - 1, "text", "a", Decimal("1.10"), moment, "10:30:00", uuid.UUID(int=1).bytes)
    ]


@pytest.mark.parametrize("duplicates", ["last", "all"])
def test_agrees_with_a_lookup_in_one_process(spark, compiled, duplicates):
    stored = pa.table({"id": [0, 1, 1, 3], "name": list("abcd"), "size": [0, 1, 2, 3]})
    cache = compiled(stored, key="id", duplicates=duplicates)
    older = compiled(pa.table({"was": [14], "name": ["e"], "size": [4]}), "older.larder", key="was")
    given = spark.range(6, numPartitions=1).selectExpr("'x' as `a.b`", "nullif(id, 5) id", "id + 10 was", "id size")
    for options in (
        {"take": "name", "replace": "size", "if_missing": "drop", "fallback": larder.Reference(older, on="was")},
        {"compare": "size", "if_missing": "keep", "status": "found", "select": {"found": "f", "a.b": "id"}},
        {"take": [], "if_missing": "keep", "if_match": "drop"},
    ):
        rows = larder.spark.lookup(given, cache, **options)
        assert rows.toArrow().to_pydict() == cache.lookup(given.toArrow(), **options).to_arrow().to_pydict()


def test_only_the_key_goes_to_python_and_only_once(spark, compiled):
    cache = compiled("id,v\n0,a\n", key="id")
    rows = larder.spark.lookup(spark.range(1).selectExpr("id", "rand() as other"), cache)
    plan = rows.where("v = 'a'")._jdf.queryExecution().executedPlan().toString()
    assert len(re.findall(r"add_columns\(", plan)) == 1 and re.search(r"add_columns\(\w+#\w+\)", plan)


def test_the_day_of_a_timestamp_is_not_guessed(spark, compiled):
    cache = compiled("day,v\n2024-01-01,a\n", key="day:date")
    session = spark.newSession()
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    with pytest.raises(larder.CallError, match="Tokyo"):
        larder.spark.lookup(session.sql("select now() as day"), cache)


def test_failures(spark, compiled):
    cache = compiled("id,v\n0,a\n", key="id")
    keys = spark.range(2, numPartitions=1)
    with pytest.raises(larder.CallError, match="absent"):
        larder.spark.lookup(keys, cache, on="absent")
    for options in ({"if_missing": "to:aside.csv"}, {"distinct": True}, {"min_match": "50%"}):
        with pytest.raises(larder.CallError, match="tasks"):
            larder.spark.lookup(keys, cache, **options)
    with pytest.raises(PythonException, match='has id "1"'):
        larder.spark.lookup(keys, cache).count()
    assert larder.spark.lookup(keys.where("id + rand() < 0"), cache).collect() == []
