"""Frames and values as they come from everyday work."""

import datetime as dt

import larder
import numpy
import pandas
import polars
import pyarrow as pa
import pytest

NAN = float("nan")


@pytest.fixture
def stock(compiled):
    return compiled(pa.table({"id": [1, 2, 2], "count": [10, 20, 21]}), key="id", duplicates="all")


@pytest.mark.parametrize("index", [None, range(10, 13), ["x", "y", "x"], pandas.Index([7, 8, 9], name="line")])
def test_pandas_rows_keep_their_labels(stock, index):
    orders = pandas.DataFrame({"id": [3, 2, 1]}, index=index)
    result = stock.lookup(orders, if_missing="drop")
    pandas.testing.assert_frame_equal(result.to_pandas(), orders.iloc[[1, 1, 2]].assign(count=[20, 21, 10]))
    assert result.stats["rows_out"] == 3
    assert result.to_polars().columns == ["id", *filter(None, orders.index.names), "count"]


@pytest.mark.parametrize("rows", [slice(0), slice(None)])
def test_pandas_columns_keep_their_labels_and_types(stock, rows):
    sizes = pandas.Categorical(["s", None], categories=["l", "s"], ordered=True)
    orders = pandas.DataFrame({0: [1.0, NAN], 1: sizes, 2: pandas.array([1, 2], "Int8"), 3: [[1], []]})[rows]
    enriched = stock.lookup(orders, on=0, if_missing="keep").to_pandas()
    pandas.testing.assert_frame_equal(enriched.drop(columns="count"), orders, check_column_type=False)
    assert enriched["count"].tolist() == [10, pandas.NA][rows]
    swapped = stock.lookup(orders, on=0, if_missing="keep", select={2: "1", 1: "2"}).to_pandas()
    assert swapped.dtypes.to_dict() == {"1": orders[2].dtype, "2": orders[1].dtype}


def test_only_a_named_pandas_index_is_data(compiled):
    frame = pandas.DataFrame({"id": [1, 2, 3, 1], "name": list("abca")})
    assert compiled(frame.iloc[[3, 0, 1]], key="id").columns == ("id", "name")
    cache = compiled(frame[:3].set_index("id"), key="id")
    assert cache[2] == {"name": "b", "id": 2}
    enriched = cache.lookup(pandas.DataFrame(index=pandas.RangeIndex(2, 4, name="id"))).to_pandas()
    assert enriched.to_dict() == {"name": {2: "b", 3: "c"}}


def test_scalars_of_other_libraries(compiled, stock):
    texts = compiled("k,v\n1,one\ntrue,yes\n2024-03-04,day\nNaN,text\nnan,text\n", "texts.larder", key="k")
    keys = [1.0, numpy.float32(1), pa.scalar(1), numpy.bool_(True), numpy.datetime64("2024-03-04")]
    assert [texts[key]["v"] for key in keys] == ["one", "one", "one", "yes", "day"]
    for empty in (NAN, numpy.float32(NAN), pandas.NA, pandas.NaT, numpy.datetime64("NaT", "s"), pa.scalar(None)):
        with pytest.raises(larder.NullKeyError):
            texts[empty]
        filled = stock.lookup(pa.table({"id": [9]}), default={"count": empty})
        assert filled.to_arrow()["count"].to_pylist() == [None]
    with pytest.raises(TypeError, match="timedelta64"):
        texts[numpy.timedelta64(1, "ns")]
    result = stock.lookup(
        pa.table({"id": [9]}), take=pandas.Index(["count"]), default={"count": 0.0}, threads=numpy.int64(1)
    )
    assert result.to_arrow()["count"].to_pylist() == [0]


def test_nan_in_an_arrow_key_is_not_a_number(stock):
    result = stock.lookup(polars.DataFrame({"id": [1.0, NAN, None]}), if_missing="keep", if_invalid="keep", status="s")
    assert result.to_polars()["s"].to_list() == ["match", "invalid", "null"]


def test_the_day_of_a_zoned_time_is_not_guessed(compiled):
    days = pa.table({"day": [dt.date(2023, 12, 31), dt.date(2024, 1, 1)], "year": [2023, 2024]})
    paris = pandas.DataFrame({"day": [pandas.Timestamp("2024-01-01 00:30", tz="Europe/Paris")]})
    by_day, as_of = compiled(days, key="day"), compiled(days, "as_of.larder", as_of="day")
    for call in (
        lambda: by_day.lookup(paris),
        lambda: as_of.lookup(paris, at="day"),
        lambda: compiled(days, "years.larder", key="year").lookup(paris.assign(year=2024), compare="day"),
        lambda: compiled(paris, "paris.larder", key="day:date"),
    ):
        with pytest.raises(larder.CallError, match="Europe/Paris"):
            call()
    for meant, year in ((paris.day.dt.date, 2024), (paris.day.dt.tz_convert("UTC"), 2023)):
        assert by_day.lookup(meant.to_frame()).to_pandas()["year"].tolist() == [year]


def test_durations_in_two_units_are_not_matched_by_count(compiled):
    cache = compiled(pa.table({"wait": pa.array([1], pa.duration("s")), "name": ["second"]}), key="wait")
    with pytest.raises(larder.CallError, match=r"milliseconds.*in seconds"):
        cache.lookup(pa.table({"wait": pa.array([1], pa.duration("ms"))}))
    assert cache.lookup(pa.table({"wait": pa.array([1], pa.duration("s"))})).to_arrow().num_rows == 1
