"""Files of format 1 must open, answer and be refused as they always did, in the command and in the second reader."""

import datetime
import json

import openpyxl
import pytest
from cases import CASES, FOLDER, REFUSED, TOLERATED, Case, as_csv
from make import build, larder, with_overlapping_blocks

from spec.reader import Cache, Refused

SOUND = CASES | dict.fromkeys(TOLERATED, CASES["equal"])


def path_of(name):
    return FOLDER / f"{name}.larder"


def test_every_file_is_tested():
    assert {path.stem for path in FOLDER.iterdir()} == {*SOUND, *REFUSED, "kinds"}


@pytest.mark.parametrize("name", SOUND)
def test_the_command_reads(name):
    case, path = SOUND[name], path_of(name)
    names = case.header.split(",")
    assert larder("verify", path)[0] == 0
    assert larder("dump", path)[:2] == (0, case.source())
    assert json.loads(larder("info", path, "--json")[1])["id"] == Cache(path.read_bytes()).id

    for index, answers in zip(Cache(path.read_bytes()).indexes, case.answers, strict=True):
        asked = [f"asked{n}" for n in range(len(index.parts) + bool(index.kind))]
        columns = [column for column, _ in index.parts]
        if index.kind:
            columns += [index.from_column, index.to_column][: 2 if index.kind == 1 else 1]
        options = ["--index", ",".join(names[column] for column in columns), "--take", case.header]
        options += ["--on", ",".join(asked[: len(index.parts)])] * bool(index.parts)
        options += ["--at", asked[-1]] * bool(index.kind)
        probes = as_csv([asked, *(probe.split("|") for probe in answers)])
        found = [probe.split("|") + case.rows[number] for probe, numbers in answers.items() for number in numbers]
        status, printed, message = larder("lookup", "-", "--with", path, *options, "--if-missing", "drop", stdin=probes)
        assert (status, printed) == (0, as_csv([asked + names, *found])), message


def check_answers(cache, case):
    for index, answers in enumerate(case.answers):
        for probe, numbers in answers.items():
            assert cache.find(index, probe.split("|")) == [case.rows[number] for number in numbers], probe


def check_second_reader(data, case):
    cache = Cache(data)
    cache.check_indexes()
    assert (cache.names, list(cache.rows())) == (case.header.split(","), case.rows)
    assert cache.computed_id() == cache.id
    check_answers(cache, case)


@pytest.mark.parametrize("name", SOUND)
def test_the_second_reader_reads(name):
    check_second_reader(path_of(name).read_bytes(), SOUND[name])


@pytest.mark.parametrize("name", CASES)
def test_todays_writer_gives_the_same_id_and_follows_the_specification(name):
    data = build(CASES[name])
    assert Cache(data).id == Cache(path_of(name).read_bytes()).id
    check_second_reader(data, CASES[name])


def test_values_keep_their_kinds(tmp_path):
    columns = json.loads(larder("info", path_of("kinds"), "--json")[1])["columns"]
    assert [column["type"] for column in columns] == ["text", "json", "cell"]
    assert Cache(path_of("kinds").read_bytes()).find(0, ["a"]) == [["a", "7", "2024-03-04"]]
    assert larder("dump", path_of("kinds"), "-o", tmp_path / "out.xlsx")[0] == 0
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1:] == [
        ("a", 7, datetime.datetime(2024, 3, 4)),
        ("b", True, "never"),
        ("c", "seven", 1.5),
    ]


def test_the_large_golden_file_has_a_dictionary():
    assert Cache(path_of("many-zstd").read_bytes()).dictionary


def test_the_second_reader_reads_shards_and_slices():
    """Such a file is too large to keep."""
    count = 70_000
    rows = [[str(n), str(n)] for n in range(count)]
    answers = {n: [n] * (n < count) for n in range(0, count + 1000, 97)}
    case = Case("--key id --key id --as-of v:number", "id,v", rows)
    case.answers = [
        {str(n): found for n, found in answers.items()},
        {f"{n}|1e9": found for n, found in answers.items()},
    ]
    cache = Cache(build(case))
    assert [len(index.shards) for index in cache.indexes] == [256, 256] and len(cache.slices) > 1
    assert list(cache.rows()) == rows and cache.computed_id() == cache.id
    check_answers(cache, case)


@pytest.mark.parametrize("name", REFUSED)
def test_both_refuse(name):
    status, printed, message = larder("verify", path_of(name))
    assert (status, printed) == (3, "") and REFUSED[name] in message, message
    with pytest.raises(Refused):
        cache = Cache(path_of(name).read_bytes())
        cache.check_indexes()
        list(cache.rows())


def test_a_forged_block_cannot_change_rows_that_were_handed_out(tmp_path):
    data, rows = with_overlapping_blocks()
    path = tmp_path / "forged.larder"
    path.write_bytes(data)
    asked = [30, 300, 31, 0, 300, 31]
    status, printed, message = larder("lookup", "-", "--with", path, stdin="id\n" + "".join(f"{n}\n" for n in asked))
    assert (status, printed) == (0, as_csv([["id", "v"], *(rows[n] for n in asked)])), message
    assert larder("verify", path)[0] == 3
