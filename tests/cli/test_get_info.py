"""get, info, verify and dump."""

import json

import pytest

RATES = """currency,day,rate,note
EUR,2024-03-01,1.10,""
EUR,2024-03-04,1.20,"a,b"
USD,2024-03-01,007,
"""


@pytest.fixture(autouse=True)
def rates(larder):
    larder.write("rates.csv", RATES)
    line = """build rates.csv --key currency:nocase --as-of day --key currency,rate:number
        --key currency --duplicates all -o rates.larder"""
    larder(*line.split())


def test_get_prints_the_header_and_whole_rows(larder):
    done = larder("get", "rates.larder", "eur", "--at", "2024-03-03")
    assert (done.out, done.err) == ('currency,day,rate,note\nEUR,2024-03-01,1.10,""\n', "")
    assert larder("get", "rates.larder", "USD", 7, "--index", "currency,rate").out.endswith("USD,2024-03-01,007,\n")


def test_get_chooses_columns_and_formats(larder):
    get = ["get", "rates.larder", "EUR", "--at", "2024-03-05"]
    assert larder(*get, "--take", "rate", "--no-header").out == "1.20\n"
    assert larder(*get, "--take", "note=n", "--format", "jsonl").out == '{"n":"a,b"}\n'
    assert larder(*get, "--take", "day,rate", "-o", "out.tsv").out == ""
    assert larder.read("out.tsv") == "day\trate\n2024-03-04\t1.20\n"


def test_get_prints_every_match_in_source_order(larder):
    text = "k,n\n" + "".join(f"a,{n}\n" for n in range(1000))
    larder("build", "-", "--key", "k", "--duplicates", "all", "-o", "many.larder", stdin=text)
    assert larder("get", "many.larder", "a").out == text


@pytest.mark.parametrize("key", [["-3"], ["-3.0"], ["-.3e1"], ["--", "-3"], ["-30e-1", "--quiet"]])
def test_get_takes_negative_numbers(larder, key):
    larder("build", "-", "--key", "n:number", "-o", "n.larder", stdin="n\n3\n-3\n")
    assert larder("get", "n.larder", *key).out == "n\n-3\n"


def test_get_on_a_table_that_is_not_a_cache(larder):
    assert larder("get", "map:--a=1,b=2", "--", "--a").out == "key,value\n--a,1\n"
    larder.write("bands.csv", "low,high,band\n-9,-1,cold\n0,9,mild\n")
    for probe in (["--at", "-4"], ["-4"]):
        assert larder("get", "bands.csv", "--range", "low,high", *probe, "--take", "band").out == "band\ncold\n"


def test_get_reads_parts_in_the_notation_given(larder):
    get = ["get", "rates.larder", "EUR", "--take", "rate"]
    assert larder(*get, "--at", "02/03/2024", "--date-order", "dmy").out == "rate\n1.10\n"
    assert "--date-order" in larder(*get, "--at", "02/03/2024", status=1).err
    assert larder(*get, "1,2", "--index", "currency,rate", "--decimal-comma").out == "rate\n1.20\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("GBP --at 2024-03-03", 1, '"GBP"'),
        ("eur 1.1 --index currency,rate", 1, "letter case"),
        ("EUR --at 2024-02-01", 1, "2024-03-01"),
        ("EUR --at 2024-03-09 --within 4d", 1, "--within"),
        ("EUR --at soon", 1, '"soon"'),
        ("EUR", 2, "--at VALUE"),
        ("EUR,1.1 --index currency,rate", 2, "an argument of its own"),
        ("EUR 1.1 --index currency,rate --at 1", 2, "no --at"),
        ("EUR 1.1 --index currency,rate --within 1d", 2, "--within"),
        ("EUR --index note", 2, "note"),
        ("EUR --at 2024-03-03 --take rtae", 2, '"rate"'),
    ],
)
def test_get_says_why_it_has_no_row(larder, arguments, status, message):
    done = larder("get", "rates.larder", *arguments.split(), status=status)
    assert message in done.err
    assert done.out == ""


def test_dump_gives_the_source_back(larder):
    assert larder("dump", "rates.larder").out == RATES
    assert larder("dump", "rates.larder", "-o", "a.csv").err == "Wrote 3 rows from rates.larder to a.csv\n"


def test_info_as_json(larder):
    info = json.loads(larder("info", "rates.larder", "--json").out)
    assert (info["rows"], info["source"], info["compression"]) == (3, "rates.csv", 0)
    assert info["file_size"] == (larder.folder / "rates.larder").stat().st_size
    assert [column["name"] for column in info["columns"]] == ["currency", "day", "rate", "note"]
    first, second, third = info["indexes"]
    assert (first["kind"], first["column"], first["rule"]) == ("as-of", "day", "date")
    assert first["key"] == [{"column": "currency", "rule": "nocase"}]
    assert (second["keys"], third["keys"], third["duplicates"]) == (3, 2, "all")


def test_info_for_people_is_safe_on_a_terminal(larder):
    larder("build", "-", "--key", "k:nocase", "--compress=5", "-o", "e.larder", stdin="k,a\x1b[2Jb\n1,2\n")
    text = larder("info", "e.larder").out
    assert json.loads(larder("info", "e.larder", "--json").out)["id"] in text
    assert all(part in text for part in ("rows     1\n", "--key k:nocase", "zstd level 5", r"a\u001B[2Jb"))


def test_verify_finds_damage_and_applies_the_gates(larder):
    assert "is sound: 3 rows, 3 indexes" in larder("verify", "rates.larder", "--max-age", "1h").err
    larder("verify", "rates.larder", "--expect-id", "0" * 32, status=1)
    larder.write("rates.larder", (larder.folder / "rates.larder").read_bytes().replace(b"007", b"008"))
    assert "rates.larder" in larder("verify", "rates.larder", status=3).err


@pytest.mark.parametrize("line", ["info X", "verify X", "update X rates.csv"])
@pytest.mark.parametrize("name", ["rates.csv", "absent.larder", "."])
def test_a_file_that_is_no_cache(larder, line, name):
    assert name in larder(*line.replace("X", name).split(), status=3).err
    assert larder.read("rates.csv") == RATES
