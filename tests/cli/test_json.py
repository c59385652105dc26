"""JSON Lines and JSON, in and out."""

import gzip
import json
import random
import subprocess

import pytest
from text_files import copy, csv_text, expect, passing, running, stored

LINES = '{"id":1,"v":"a"}\n{"id":2,"v":"b"}\n'
CSV = "id,v\n1,a\n2,b\n"


def to(larder, output, name, content, *options, **how):
    copy(larder, name, content, *options, then=["-o", output], **how)
    return larder.read(output)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("a.NDJSON", LINES.rstrip()),
        ("a.jsonl", "\ufeff\n" + LINES.replace("\n", " \r\n\r\n")),
        ("a.jsonl", LINES.replace("\n", "\r")),
        ("a.jsonl", LINES.encode("utf-16")),
        ("a.jsonl", '{ "id" : 1 , "v" : "a" }\n\t{"v":"b","\\u0069d":  2}\n'),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.json", '[{"id":1,"v":"a"},{"id":2,"v":"b"}]'),
        ("a.json", json.dumps([{"id": 1, "v": "a"}, {"v": "b", "id": 2}], indent=2).replace("\n", "\r\n")),
        ("lines.json", LINES),
        ("array.jsonl", '[\n{"id":1,"v":"a"},\n{"id":2,"v":"b"}\n]\n'),
    ],
)
def test_ways_of_saving_the_same_rows(larder, name, content):
    assert copy(larder, name, content).out == CSV
    assert stored(larder, name, content) == CSV


def test_values_go_out_as_they_came(larder):
    values = ["1.10", "-0", "1E+400", "123456789012345678901234567890", "true", "null", '"007"', '""', '"true"']
    values += ['{"a": [1, "x,\\u00e9"]}', "[]", '"q\\"\\\\\\n\\u0000é"']
    lines = "".join(f'{{"id":{n},"v":{value}}}\n' for n, value in enumerate(values))
    assert to(larder, "out.jsonl", "in.jsonl", lines) == lines
    assert copy(larder, "in.jsonl", lines).out.splitlines()[1:12] == [
        *("0,1.10", "1,-0", "2,1E+400", "3,123456789012345678901234567890", "4,true", "5,", "6,007", '7,""'),
        *("8,true", '9,"{""a"": [1, ""x,\\u00e9""]}"', "10,[]"),
    ]


def test_numbers_and_nested_values_survive_a_cache(larder):
    lines = '{"id":"007","price":1.10,"ok":false,"tags":["a"]}\n{"id":"8","price":null,"ok":true,"tags":{}}\n'
    larder("build", larder.write("in.jsonl", lines), "--key", "id", "-o", "c.larder")
    larder("dump", "c.larder", "-o", "out.jsonl")
    assert larder.read("out.jsonl") == lines


def test_a_column_of_mixed_kinds_survives_a_cache_and_a_lookup(larder):
    values = ["1.10", '"n/a"', "true", '"007"', '""', '{"a":[1]}', '"[1"', '"2024-03-04"', '"\\"q\\""', "null"]
    lines = "".join(f'{{"id":{n},"v":{value}}}\n' for n, value in enumerate(values))
    larder("build", larder.write("in.jsonl", lines), "--key", "id", "-o", "c.larder")
    assert larder("dump", "c.larder", "--format", "jsonl").out == lines
    larder("dump", "in.jsonl", "-o", "ids.jsonl", "--select", "id")
    assert (
        larder("lookup", "ids.jsonl", "--with", "in.jsonl", "--on", "id", "-o", "-", "--format", "jsonl").out == lines
    )


@pytest.mark.parametrize("string", ["8", "true", "null", "[1,2]"])
def test_a_string_never_leaves_a_cache_as_anything_else(larder, string):
    larder.write("in.jsonl", f'{{"id":1,"v":7}}\n{{"id":2,"v":"{string}"}}\n')
    larder("build", "in.jsonl", "--key", "id", "-o", "c.larder")
    assert json.loads(larder("get", "c.larder", "2", "--format", "jsonl").out)["v"] == string


def test_the_string_null_is_never_written_as_null(larder):
    first, second = '{"id":1,"v":7}\n', '{"id":2,"v":"null"}\n'
    larder("build", larder.write("in.jsonl", first), "--key", "id", "-o", "c.larder")
    larder("update", "c.larder", larder.write("more.jsonl", second))
    assert larder("dump", "c.larder", "--format", "jsonl").out == first + second


def test_text_stays_text(larder):
    assert to(larder, "out.jsonl", "in.csv", 'id,"a""b"\n1,true\n2,\n3,""\n') == (
        '{"id":"1","a\\"b":"true"}\n{"id":"2","a\\"b":null}\n{"id":"3","a\\"b":""}\n'
    )


def test_a_nested_value_over_several_lines_fits_on_one(larder):
    document = json.dumps([{"id": 1, "v": {"a b": [1, " "]}}], indent=2)
    assert to(larder, "out.jsonl", "in.json", document) == '{"id":1,"v":{"a b":[1," "]}}\n'


def test_an_empty_array_is_written_and_read(larder):
    assert json.loads(to(larder, "out.json", "in.csv", "id\n")) == []
    assert copy(larder, "in.json", "[ ]").out == "id\n"
    assert copy(larder, "in.json", "[ ]", "--columns", "id,v").out == "id,v\n"


def test_one_object_is_keys_and_values(larder):
    larder.write("names.json", '{\n "M": "Male",\n "F": "Female", "X": {"a": 1}}')
    done = larder("lookup", "-", "--with", "names.json", "--on", "sex", stdin="sex\nF\nX\n")
    assert done.out == 'sex,value\nF,Female\nX,"{""a"": 1}"\n'
    assert stored(larder, "a.json", '{"M":"Male"}', "--columns", "id,name") == "id,name\nM,Male\n"


def test_columns_pick_members(larder):
    lines = '{"x":1,"ID":1,"y":[],"v":"NA"}\n{"ID":2,"z":0}\n'
    assert copy(larder, "a.jsonl", lines, "--columns", "v,id,absent", "--null", "NA").out == "v,id,absent\n,1,\n,2,\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id":2,"v":"b"', "end of the line"),
        (b'{"id":2,"v":"b",}', "name in double quotes"),
        (b'{"id":2,"v":"b"},', "expected the end of the line"),
        (b"{'id':2}", "name in double quotes"),
        (b'{"id":02}', "leading zeros"),
        (b'{"id":2.}', "a digit"),
        (b'{"id":NaN}', '"NaN}"'),
        (b'{"id":2,"v":"a\tb"}', "control character"),
        (b'{"id":2,"v":"C:\\dir"}', "an escape"),
        (b'{"id":2,"v":"\\ud800"}', "surrogate"),
        (b'{"id":2,"v":["\\udc00\\ud800"]}', "surrogate"),
        (b'{"id":2,"v":"\xe9"}', "--encoding"),
        (b'{"id":2,"v":"\xc0\xaf"}', "UTF-8"),
        (b'{"id":2,"v":null,"v":"b"}', '"v" twice'),
        (b'{"id":2,"typo":1,"v":}', "a value"),
        (b"[2]", "must be an object"),
        (b"\0", "a value"),
    ],
)
def test_a_malformed_line_stops_the_run_or_is_rejected(larder, line, cause):
    content = b'{"id":1,"v":"a"}\n\n' + line + b'\n{"id":3}\n'
    message = copy(larder, "a.jsonl", content, status=3).err
    assert "a.jsonl, line 3" in message and cause in message
    assert copy(larder, "a.jsonl", content, then=["--rejects", "bad.jsonl"]).out == "id,v\n1,a\n3,\n"
    rejected = json.loads(larder.read("bad.jsonl"))
    assert int(rejected["error_line"]) == 3
    assert not line.isascii() or rejected["error_raw"] == line.decode()


def test_a_document_cut_off_anywhere_is_an_error(larder):
    for document, on in ('[{"id":[1]} ,\n{"id":"]"}]', "id"), ('{"a":{"b":1},"c":2}', "key"):
        for size in range(1, len(document)):
            copy(larder, "a.json", document[:size], on=on, then=["--rejects", "bad.csv"], status=3)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ('[{"id":1},\n{"id":2},\n]', "line 3"),
        ('[{"id":1},{"id":2},7,{"id":4}]', "item 3"),
        ('[{"id":1}]\n[{"id":2}]', "after the closing bracket"),
        ('{\n"id":1\n}\n{\n"id":2\n}', "jq -c"),
        ('[{"id":1}}', "a comma or ]"),
        ("id,v\n1,a\n", "invalid JSON"),
    ],
)
def test_a_malformed_document_says_where(larder, document, words):
    assert words in copy(larder, "a.json", document, on="key" if document[0] == "{" else "id", status=3).err


def padded_lines(count):
    return [f'{{"id":{n},"pad":"{"x" * 1000}"}}\n' for n in range(count)]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_late_members_become_columns_in_order_of_appearance(larder, name, threads):
    lines = padded_lines(40000)
    for at, member in (30000, "c"), (30200, "b"), (30400, "a"), (30600, "b"), (39999, "last"):
        lines[at] = f'{{"{member}":"here","id":-1}}\n'
    content = "".join(lines) if name == "a.jsonl" else f"[{','.join(lines)}]"
    out = copy(larder, name, content, then=["--threads", threads]).out.splitlines()
    assert (len(out), out[0], out[30201]) == (40001, "id,pad,c,b,a,last", "-1,,,here,,")


def test_a_late_member_is_found_on_standard_input_where_that_can_wait(larder):
    content = "".join(padded_lines(40000)) + '{"id":-1,"late":"here"}\n'
    piped = gzip.compress(content.encode(), 1)
    larder("build", "-", "--format", "jsonl", "--key", "id", "-o", "c.larder", stdin=piped)
    assert larder("get", "c.larder", "-1").out == "id,pad,late\n-1,,here\n"
    with (larder.folder / larder.write("a.jsonl", "skipped\n" + content)).open("rb", buffering=0) as file:
        file.readline()
        out = subprocess.check_output([larder.path, "dump", "-", "--format", "jsonl"], stdin=file)
    assert out.endswith(b"\n-1,,here\n")


def test_a_pipe_is_answered_row_by_row_and_loses_no_member(larder):
    with running(larder, "lookup", "-", "--format", "jsonl", *passing("id")) as process:
        process.stdin.write(b'{"id":1}\n')
        expect(process, b"id\n1\n")
        process.stdin.write(b'{"id":2}\n{"id"')
        expect(process, b"2\n")
        process.stdin.write(b':3,"late":1}\n')
        process.stdin.close()
        assert process.wait(60) == 3
        assert b'line 3: the member "late"' in process.stderr.read()


def random_value(rng, depth=0):
    kind = rng.randrange(8 if depth < 2 else 6)
    if kind < 3:
        return "".join(rng.choices('ab ,"\\\\\\\n[]{}:é😀\x01', k=rng.choice([0, 1, 3, 15, 16, 17, 70])))
    if kind < 6:
        return rng.choice([None, True, False, rng.randrange(-(10**20), 10**20), rng.random() * 1e30])
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return items if kind == 6 else {str(item): item for item in items}


@pytest.mark.parametrize("width", [5, 300])
@pytest.mark.parametrize("shape", ["lines", "minified", "indented"])
def test_random_objects_against_the_json_module(larder, shape, width):
    rng = random.Random(f"{shape}{width}")
    names = [f'm"{"n" * rng.randrange(40)}{n}' for n in range(width)]
    objects = [{"id": 0} | dict.fromkeys(names)]
    for n in range(1, 3000 if width == 5 else 1000):
        members = names[:5] if rng.random() < 0.5 else rng.sample(names, rng.randrange(5))
        objects.append({"id": n} | {name: random_value(rng) for name in members})
    if shape == "lines":
        content = "".join(json.dumps(item, ensure_ascii=rng.random() < 0.5) + "\n" for item in objects)
    else:
        content = json.dumps(objects, indent=1 if shape == "indented" else None, ensure_ascii=False)
    for name, threads in ("in.json", 1), ("in.json", 4), ("-", 4):
        copy(larder, name, content, "--format", "json", then=["--threads", threads, "-o", "out.json.gz"])
        found = json.loads(gzip.decompress((larder.folder / "out.json.gz").read_bytes()))
        assert found == [dict.fromkeys(names) | item for item in objects]


@pytest.mark.parametrize("name", ["a.json", "-"])
@pytest.mark.parametrize(("between", "place"), [(",", "item 30001"), (",\r\n", "line 30001")])
def test_places_are_counted_across_chunks(larder, name, between, place):
    items = [f'{{"id":{n},"v":"\\\\\\",{{"}}' for n in range(40000)]
    items[30000] = "null"
    assert f"{place}:" in copy(larder, name, f"[{between.join(items)}]", "--format", "json", status=3).err


def test_strings_become_fields(larder):
    values = ["", " ", ",", '"', "a\rb", "\n", "\\", "é,😀"]
    content = "".join(json.dumps({"id": n, "v": value}) + "\n" for n, value in enumerate(values))
    rows = [["id", "v"], *([str(n), value] for n, value in enumerate(values))]
    assert copy(larder, "a.jsonl", content).out == csv_text(rows)


def test_a_decimal_comma_cannot_apply(larder):
    assert "--decimal-comma" in copy(larder, "a.jsonl", '{"id":1.500}', "--decimal-comma", status=2).err


def test_rows_inside_an_object_are_pointed_out(larder):
    assert "jq .data" in copy(larder, "a.json", '{"data": [{"id": 1}]}', status=2).err
    assert "jq .data" in larder("build", "a.json", "--key", "id", "-o", "c.larder", status=2).err
