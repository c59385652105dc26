"""Rows with no values: data between other rows, and padding at a table's end."""

import json
import random

import pytest
from text_files import copy, csv_text

SPACED = "id,v\n,\n1,a\n,\n,\n2,b\n"


@pytest.mark.parametrize("name", ["copy.csv", "copy.tsv", "copy.jsonl", "copy.xlsx"])
def test_a_row_of_nulls_survives_a_round_trip(larder, name):
    larder("build", larder.write("a.csv", SPACED), "--key", "id", "-o", "a.larder")
    larder("dump", "a.larder", "-o", name)
    larder("build", name, "--key", "id", "-o", "b.larder")
    assert larder("dump", "b.larder").out == SPACED


@pytest.mark.parametrize("lines", ['{"id":"1"}\n{"id":null}\n', '{"id":"1","v":"a"}\n{"id":null,"v":null}\n'])
def test_a_workbook_of_our_own_keeps_its_last_rows_too(larder, lines):
    larder("dump", larder.write("a.jsonl", lines), "-o", "a.xlsx")
    assert larder("dump", "a.xlsx", "-o", "-", "--format", "jsonl").out == lines


def test_an_empty_row_passes_a_lookup_and_is_counted(larder):
    call = ["lookup", larder.write("a.csv", SPACED + ",\n,\n"), "--with", "map:1=x,2=y", "--on", "id"]
    done = larder(*call, "--status", "s", "--stats", "s.json")
    assert done.out == "id,v,value,s\n,,,null\n1,a,x,match\n,,,null\n,,,null\n2,b,y,match\n"
    assert "Read 5 rows" in done.err and "2 matched, 3 empty (kept)" in done.err
    stats = json.loads(larder.read("s.json"))
    assert (stats["rows_out"], stats["skipped_rows"], stats["lookups"][0]["null"]) == (5, 2, 3)
    assert larder(*call, "--if-null", "drop").out == "id,v,value\n1,a,x\n2,b,y\n"
    assert "line 2" in larder(*call, "--if-null", "fail", status=1).err


@pytest.mark.parametrize(
    ("options", "went"),
    [
        ([], "kept"),
        (["--if-missing", "reject", "--rejects", "aside.csv", "--max-rejects", "0"], "kept"),
        (["--if-missing", "drop"], "dropped"),
        (["--if-missing", "to:aside.csv"], "sent to aside.csv"),
    ],
)
@pytest.mark.parametrize("key", ["id", "id:nulls"])
def test_empty_rows_trip_no_gate(larder, key, options, went):
    reference = ["--with", larder.write("r.csv", "id\n1\n2\n"), "--key", key]
    done = larder("lookup", larder.write("a.csv", SPACED), *reference, "--min-match", "100%", *options)
    assert f"2 matched, 3 empty ({went})" in done.err
    assert done.out == (SPACED if went == "kept" else "id,v\n1,a\n2,b\n")
    assert "aside" not in went or larder.read("aside.csv") == "id,v\n,\n,\n,\n"


def test_an_empty_row_is_not_inserted(larder):
    larder("build", larder.write("r.csv", "id\n1\n"), "--key", "id:nulls", "-o", "live:r")
    assert larder("lookup", larder.write("a.csv", SPACED), "--with", "live:r", "--if-missing", "insert").out == SPACED
    assert larder("dump", "live:r", "--format", "jsonl").out == '{"id":"1"}\n{"id":"2"}\n'


def test_a_row_of_empty_strings_or_spaces_passes_too(larder):
    done = larder("lookup", "-", "--with", "map:1=x", "--on", "id", stdin='"id","v"\r\n"",""\r\n , \r\n')
    assert done.out == 'id,v,value\n"","",\n , ,\n'


def test_an_empty_key_beside_a_value_still_stops_the_run(larder):
    done = larder("lookup", "-", "--with", "map:1=x", "--on", "id", stdin="id,v\n,\n,a\n", status=1)
    assert "line 3" in done.err


def test_an_empty_row_is_no_open_range_and_no_empty_key(larder):
    larder.write("bands.csv", "from,to,band\n1,5,low\n,,\n6,9,high\n")
    larder("build", "bands.csv", "--range", "from,to", "-o", "bands.larder")
    larder("get", "bands.larder", "--at", "20", status=1)
    larder("build", larder.write("a.csv", "id,v\n,\n,none\n"), "--key", "id:nulls", "-o", "a.larder")
    assert larder("get", "a.larder", "").out == "id,v\n,none\n"


def test_an_empty_row_is_no_change(larder):
    larder("build", larder.write("a.csv", "id,v\n1,old\n"), "--key", "id", "-o", "a.larder")
    larder("update", "a.larder", larder.write("changes.csv", SPACED))
    assert larder("dump", "a.larder").out == "id,v\n1,a\n2,b\n"


@pytest.mark.parametrize("name", ["a.csv", "-"])
def test_runs_of_empty_rows_across_chunks(larder, name):
    rng = random.Random(1)
    rows = [["id", "v", "w"]]
    for n in range(40):
        rows += [[None] * 3] * rng.choice([0, 1, 5000, 60000]) + [[str(n), rng.choice([None, "\n,,\n"]), None]]
    assert copy(larder, name, csv_text(rows) + ",,\n", then=["--threads", 3]).out == csv_text(rows)
