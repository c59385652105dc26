"""Delimited text as people save it."""

import json
import random

import pytest
from text_files import copy, csv_text, expect, passing, running, stored

CLEAN = "id,name,price\n1,Bolt,0.10\n2,Nut,007\n"
CHUNK = 128 << 10


def padded(text, extra):
    return text.replace("\n", extra + "\n")


UNTIDY = {
    "bom": "\ufeff" + CLEAN,
    "bom and quoted name": '\ufeff"id"' + CLEAN[2:],
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "mixed ends": "id,name,price\r\n1,Bolt,0.10\r2,Nut,007\n",
    "no last end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "unusual sep line": "\ufeffsep=^\n" + CLEAN.replace(",", "^"),
    "all quoted": '"id","name","price"\n"1","Bolt","0.10"\n"2","Nut","007"\n',
    "titles": "Price list\nExported 4 March, 2024; by Ann\n\n" + CLEAN,
    "padded titles": "Price list,,\n,,\n" + CLEAN,
    "title that is a column's name": "ID\n\n" + CLEAN,
    "notes under such a title": "ID\n" + "A note\n\n" * 5 + CLEAN.replace(",", ";"),
    "title with a quote": '5" and 6" parts\n' + CLEAN,
    "title over two lines": '"Price\nlist",,\n' + CLEAN,
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n  \n"),
    "rows of separators at the end": CLEAN + ",,\r\n\n,,\n,,",
    "very many such rows": CLEAN + ",,\r\n" * 100000,
    "rows of too few separators": CLEAN.replace("\n", "\n,\n"),
    "trailing separators": padded(CLEAN, ",,"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "trailing separators in the rows": "id,name,price\n1,Bolt,0.10,\n2,Nut,007,\n",
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_untidy_text_reads_as_clean_text_does(larder, kind):
    assert copy(larder, "a.csv", UNTIDY[kind]).out == CLEAN
    assert copy(larder, "-", UNTIDY[kind]).out == CLEAN
    assert stored(larder, "a.csv", UNTIDY[kind]) == CLEAN


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("id,v,v,,w\n1,a,b,c,d\n", [], "id,v,v_2,column4,w\n1,a,b,c,d\n"),
        ("id,v,\n1,a,\n2,b,note\n", [], "id,v,column3\n1,a,\n2,b,note\n"),
        ('id,v\n1,\\N\n2,"\\N"\n3,""\n', ["--null", "\\N"], 'id,v\n1,\n2,\\N\n3,""\n'),
        ("id,old\nid,v\n1,a\n", ["--header-row", "2"], "id,v\n1,a\n"),
        ("a,b\n1,a\n", ["--header-row", "1", "--columns", "id,v"], "id,v\n1,a\n"),
        ("1;a,b\n2;c\n", ["--columns", "id,v", "--separator", ";"], 'id,v\n1,"a,b"\n2,c\n'),
        ("1\ta, b, c\n2\tc\n", ["--columns", "id,v"], 'id,v\n1,"a, b, c"\n2,c\n'),
        ("id;a,b,c\n1;2,5\n", [], 'id,"a,b,c"\n1,"2,5"\n'),
        ("id\n1\n\n2\n\n\n", [], "id\n1\n\n2\n"),
        ('id,v\n1,5" pipe\n2,b\n', [], 'id,v\n1,"5"" pipe"\n2,b\n'),
        ("id,v\n NA ,1e5\n", [], "id,v\n NA ,1e5\n"),
        ("id,v\n", [], "id,v\n"),
    ],
)
def test_names_values_and_options(larder, content, options, expected):
    assert copy(larder, "a.csv", content, *options).out == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"id,v\n1,a\n2,b,c\n", ["line 3", "3 fields"]),
        (b'id,v\r\n1,"a\r\nb"\r\n\r\n2\r\n', ["line 5", "1 field"]),
        (b'id,v\n1,a\n2,"b\n3,c\n', ["line 3", "never closed"]),
        (b'id,v\n1,"a"b\n', ["line 2", "closing quote"]),
        (b"Title\nid,v\n1,caf\xe9\n", ["line 3", "UTF-8", "--encoding"]),
        (b"id,caf\xe9\n1,a\n", ["line 1", "--encoding"]),
        (b'"id,v\n1,a\n', ["line 1", "never closed"]),
        (b"", ["empty"]),
    ],
)
def test_a_malformed_file_names_the_line_and_cause(larder, content, words):
    message = copy(larder, "a.csv", content, status=3).err
    assert all(word in message for word in ["a.csv", *words]), message


def test_a_file_with_no_header_lists_its_first_row(larder):
    message = larder("build", larder.write("a.csv", "1,a\n2,b\n"), "--key", "id", "-o", "c.larder", status=2).err
    assert '"1"' in message and '"a"' in message and "--columns" in message
    assert stored(larder, "a.csv", "1,a\n2,b\n", "--columns", "id,v") == "id,v\n1,a\n2,b\n"


def test_a_crlf_reference_matches_on_its_last_column(larder):
    larder.write("r.csv", "v,id\r\na,1\r\n")
    assert larder("lookup", "-", "--with", "r.csv", "--key", "id:exact", stdin="id\n1\n").out == "id,v\n1,a\n"


def test_no_type_is_guessed_from_the_first_rows(larder):
    larder.write("r.csv", "id,v\n" + "".join(f"{n},x\n" for n in range(100_000)) + "A17,late\n")
    assert larder("lookup", "-", "--with", "r.csv", "--on", "id", stdin="id\nA17\n").out == "id,v\nA17,late\n"


def test_csv_spectrum(larder, shared_data):
    files = sorted((shared_data / "csv-spectrum/csvs").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        expected = json.loads((file.parent.parent / "json" / f"{file.stem}.json").read_text())
        larder("lookup", file, *passing(next(iter(expected[0]))), "-o", "out.json")
        assert json.loads(larder.read("out.json")) == expected, file.name


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_chunk_may_end_at_any_offset_of_a_row(larder, end):
    """The first row grows a byte at a time, which moves the end of the first chunks through a row."""
    value = f'x{end}2,"y"{end}3,'
    row = '1,"' + value.replace('"', '""') + f'"{end}'
    for shift in range(len(row)):
        count = 2 * CHUNK // len(row) + 9
        content = f"id,v{end}0,{'p' * (shift + 1)}{end}" + row * count
        expected = csv_text([["id", "v"], ["0", "p" * (shift + 1)]]) + csv_text([["1", value]]) * count
        for name, threads in ("a.csv", 1), ("a.csv", 4), ("-", 1 + shift % 2 * 3):
            assert copy(larder, name, content, then=["--threads", threads]).out == expected, (shift, name, threads)


def test_a_pipe_may_pause_at_any_offset_of_a_row(larder):
    row = b'1,"a\r\n2,""\xc3\xa9"\r\n'
    answer = row[:-2] + b"\n"
    with running(larder, "lookup", "-", *passing("id")) as process:
        process.stdin.write(b"id,v\r\n" + row)
        expect(process, b"id,v\n" + answer)
        for size in range(1, len(row)):
            process.stdin.write(b"0,x\r\n" + row[:size])
            expect(process, b"0,x\n")
            process.stdin.write(row[size:])
            expect(process, answer)
        process.stdin.write(b"bad\r\n")
        process.stdin.close()
        assert process.wait(60) == 3
        assert f"line {4 + 3 * (len(row) - 1)}:".encode() in process.stderr.read()


def spell(rng, value, separator, always_quote):
    """One of the ways to write a value."""
    if value is None:
        return ""
    needs_quotes = value == "" or value[0] == '"' or set(value) & {separator, "\r", "\n"}
    return '"' + value.replace('"', '""') + '"' if needs_quotes or rng.random() < always_quote else value


@pytest.mark.parametrize("seed", range(16))
def test_random_tables_against_a_model(larder, seed):
    rng = random.Random(seed)
    separator, width = ",;\t|"[seed % 4], rng.choice([2, 3, 9, 70])
    ends = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
    letters = "abcdefg é😀" * rng.choice([1, 30]) + rng.choice([",;\t|", '"', '",;\t|\r\n'])
    quoting = rng.choice([0, 0.01, 1])
    values = [None, *("".join(rng.choices(letters, k=rng.choice([0, 1, 2, 8, 31, 64, 130]))) for _ in range(500))]
    rows = [["id", *(f"c{n}" for n in range(1, width))]]
    rows += [[str(n), *rng.choices(values, k=width - 1)] for n in range(20_000 // width)]
    content = "".join(
        separator.join(spell(rng, value, separator, quoting) for value in row)
        + rng.choice(ends) * (1 + (rng.random() < 0.001))
        for row in rows
    )
    expected = csv_text(rows)
    assert copy(larder, "a.csv", content, then=["--threads", 4]).out == expected
    assert copy(larder, "-", content, then=["--threads", 1], env={"LARDER_CPU": "portable"}).out == expected
    assert stored(larder, "a.csv", content) == expected


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b'{"n\\u00e9":1}\n', "--format jsonl"),
        ("v\n1\n".encode("utf-16-le"), "--encoding utf-16le"),
        ("Title\nné,value\n1,a\n".encode("cp850"), "name its encoding"),
    ],
)
def test_text_of_another_kind_is_pointed_out(larder, content, advice):
    assert advice in copy(larder, "-", content, on="né", status=2).err


def test_a_space_before_a_quote_is_named_as_the_cause(larder):
    assert "remove the space" in copy(larder, "a.csv", 'id, v\n1, "a, b"\n', status=3).err
