"""Workbooks as outputs, checked with openpyxl."""

import csv
import datetime
import io
import json
import random
import resource
import signal
import subprocess
import zipfile

import openpyxl
import pytest
from workbooks import book, number, sheet


def load(larder, name="out.xlsx"):
    assert zipfile.ZipFile(larder.folder / name).testzip() is None
    return openpyxl.load_workbook(larder.folder / name)


def test_text_stays_text(larder):
    values = [
        "007",
        "=1+1",
        "1.10",
        "12",
        "2024-03-04",
        "true",
        "#N/A",
        " padded ",
        "<a&b>",
        "two\nlines",
        "my_xml_file",
    ]
    larder.write("in.jsonl", "".join(json.dumps({"a": None, "=b": value}) + "\n" for value in values))
    larder("dump", "in.jsonl", "-o", "out.xlsx")
    rows = list(load(larder).active.iter_rows())
    assert [(a.value, b.value) for a, b in rows] == [("a", "=b"), *((None, value) for value in values)]
    assert {b.data_type for _, b in rows} == {"s"}


def test_only_numbers_that_excel_keeps_exactly_are_numbers(larder):
    numbers = {"7": "General", "-0.25": "General", "1.10": "0.00", "123456789012345": "0", "2.0": "0.0"}
    texts = ["9007199254740993", "0.30000000000000004", "1e5", "-0", "1e400", "[1]"]
    larder.write("in.jsonl", "".join(f'{{"v":{value}}}\n' for value in [*numbers, *texts, "true"]))
    larder("dump", "in.jsonl", "-o", "out.xlsx")
    cells = [cell for (cell,) in load(larder).active.iter_rows(min_row=2)]
    assert [(cell.value, cell.number_format) for cell in cells[:5]] == [(float(n), code) for n, code in numbers.items()]
    assert [cell.value for cell in cells[5:]] == [*texts, True]


def test_dates_go_back_as_dates(larder):
    row = [number(45355, 1), number(45355.4375, 1), number(0.4375, 2), number(60, 1), number(7, 3)]
    larder.write("in.xlsx", book(sheet([list("abcde"), row]), formats=[14, 20, "000"]))
    larder("dump", "in.xlsx", "-o", "out.xlsx")
    day = datetime.datetime(2024, 3, 4)
    expected = (day, day.replace(hour=10, minute=30), datetime.time(10, 30), "1900-02-29", "007")
    assert list(load(larder).active.values)[1] == expected
    assert larder("dump", "out.xlsx").out == larder("dump", "in.xlsx").out


def test_each_cell_keeps_its_kind_through_a_cache(larder):
    days = [number(45355, 1), "soon", number(45355.4375, 1), number(0.4375, 2), 7]
    typed = [number(45355, 1), "2024-03-05", "a", "b", "c"]
    rows = [["id", "day", "typed"], *zip(range(5), days, typed, strict=True)]
    larder.write("in.xlsx", book(sheet(rows), formats=[14, 20]))
    larder("build", "in.xlsx", "--key", "id", "-o", "c.larder")
    larder("dump", "c.larder", "-o", "out.xlsx")
    day = datetime.datetime(2024, 3, 4)
    _, found, texts = zip(*list(load(larder).active.values)[1:], strict=True)
    assert found == (day, "soon", day.replace(hour=10, minute=30), datetime.time(10, 30), 7)
    assert texts == ("2024-03-04", "2024-03-05", "a", "b", "c")


def test_any_text_comes_back_at_any_thread_count(larder):
    chance = random.Random(1)
    bits = [
        "a",
        "é",
        "😀",
        " ",
        "\r",
        "\n",
        "\t",
        "\x01",
        "\uffff",
        "_x000D_",
        "_x0041",
        "_",
        "&",
        "<",
        '"',
        "]]>",
        ",",
    ]
    text = io.StringIO()
    csv.writer(text).writerows([["n", "v"], *([n, "".join(chance.choices(bits, k=8))] for n in range(30000))])
    expected = larder("dump", larder.write("in.csv", text.getvalue())).out
    for threads in (1, 3):
        larder("dump", "in.csv", "-o", "out.xlsx", "--threads", threads)
        assert larder("dump", "out.xlsx").out == expected
    assert load(larder).active.max_row == 30001


def test_the_sheet_is_ready_to_read(larder):
    larder.write("in.csv", f"id,name,story\n1,{'n' * 30},{'s' * 500}\n9,,\n")
    larder("lookup", "in.csv", "--with", "map:9=x", "--on", "id", "--if-missing", "to:out.xlsx#R&D's list")
    written = load(larder).active
    assert (written.title, written.freeze_panes, written["A1"].font.b, written["A2"].font.b) == (
        "R&D's list",
        "A2",
        True,
        False,
    )
    assert [written.column_dimensions[name].width for name in "ABC"] == [9, 35, 60]


def test_no_header_no_rows_and_a_pipe(larder):
    larder("dump", larder.write("in.csv", "a,b\n1,2\n"), "-o", "out.xlsx", "--no-header")
    assert (list(load(larder).active.values), load(larder).active.freeze_panes) == ([("1", "2")], None)
    larder.write("out.xlsx", larder("dump", larder.write("in.csv", "a,b\n"), "-o", "-", "--format", "xlsx").stdout)
    assert list(load(larder).active.values) == [("a", "b")]


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        ("a\n" + "1\n" * 1_048_576, "1,048,576 rows"),
        (",".join(f"c{i}" for i in range(16385)) + "\n", "16,384"),
        ("a,b\n1,2\n1," + "😀" * 16384 + "\n", "line 3: out.xlsx cannot hold the 32768 characters"),
    ],
    ids=["rows", "columns", "characters"],
)
def test_excels_limits(larder, content, limit):
    assert limit in larder("dump", larder.write("in.csv", content), "-o", "out.xlsx", status=3).err
    assert not (larder.folder / "out.xlsx").exists()


def test_the_most_that_fits(larder):
    content = "a\n" + "1\n" * 1_048_574 + "é" * 32767 + "\n"
    larder("dump", larder.write("in.csv", content), "-o", "out.xlsx")
    assert larder("dump", "out.xlsx").out == content


@pytest.mark.parametrize("target", ["out.xlsx#a:b", "out.xlsx#" + "n" * 32, "out.xlsx#", "out.xlsm", "out.xls"])
def test_a_target_that_excel_would_refuse(larder, target):
    larder("dump", larder.write("in.csv", "a\n1\n"), "-o", target, status=2)
    assert [path.name for path in larder.folder.iterdir()] == ["in.csv"]


@pytest.mark.parametrize(
    ("names", "target"), [("AB", "out.xlsx"), ("AB", "out.xlsx#A"), ("AB", "out.xlsx#C"), ("A", "out.xlsx#C")]
)
def test_other_sheets_are_never_destroyed(larder, names, target):
    old = book({name: sheet([["x"]]) for name in names})
    larder.write("out.xlsx", old)
    assert "destroy its sheet" in larder("dump", larder.write("in.csv", "a\n1\n"), "-o", target, status=2).err
    assert (larder.folder / "out.xlsx").read_bytes() == old


def test_a_workbook_that_cannot_be_looked_into_is_not_replaced(larder):
    larder.write("out.xlsx", b"\xd0\xcf\x11\xe0" + bytes(600))
    assert "password" in larder("dump", larder.write("in.csv", "a\n1\n"), "-o", "out.xlsx", status=3).err


def test_a_workbook_of_one_sheet_may_replace_itself(larder):
    larder.write("out.xlsx", book({"Mine": sheet([["k"], [1]])}))
    larder("lookup", "out.xlsx", "--with", "map:1=a", "--on", "k", "-o", "out.xlsx")
    assert list(load(larder)["Mine"].values) == [("k", "value"), (1, "a")]
    assert "one file" in larder("dump", "map:1=a", "-o", "new.xlsx#A", "-o", "new.xlsx#B", status=2).err


@pytest.mark.parametrize("room", [10, 2000])
def test_a_full_disk_is_an_error_and_keeps_the_old_workbook(larder, room):
    def fill_up():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    old = book(sheet([["x"]]))
    larder.write("out.xlsx", old)
    command = [larder.path, "dump", "map:1=a", "-o", "out.xlsx"]
    done = subprocess.run(command, cwd=larder.folder, capture_output=True, preexec_fn=fill_up, check=False)
    assert done.returncode == 3 and b"cannot write" in done.stderr
    assert [path.read_bytes() for path in larder.folder.iterdir()] == [old]
    assert "No space left" in larder("dump", "map:1=a", "-o", "/dev/full", "--format", "xlsx", status=3).err
