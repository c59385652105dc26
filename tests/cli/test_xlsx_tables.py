"""Finding the table in a workbook: its sheet, its header, its sides and its end."""

import pytest
from workbooks import book, formula, pack, parts, sheet, table

HEADER = ["id", "name", "price"]
ROWS = [[1, "Bolt", 2], [2, "Nut", 3], [3, "Hex key", 4]]
AS_CSV = "id,name,price\n1,Bolt,2\n2,Nut,3\n3,Hex key,4\n"
PRODUCTS = sheet([HEADER, *ROWS])


def stored(larder, content, *options, key="id", fragment=""):
    """The rows that a build keeps, and its summary."""
    larder.write("b.xlsx", content)
    built = larder("build", "b.xlsx" + fragment, "--key", key, *options, "-o", "c.larder")
    return larder("dump", "c.larder").out, built.err


def test_a_table_under_titles_and_away_from_a1(larder):
    rows = [["Price list"], ["id"], [], HEADER, ROWS[0], [], ROWS[1], ROWS[2]]
    hidden = sheet(rows, top=3, left=28).replace('<row r="7">', '<row r="7" hidden="1">')
    found, summary = stored(larder, book(hidden))
    assert found == AS_CSV
    assert "2 " in summary and "skipped" in summary.lower()


def test_a_title_that_is_a_columns_name_gives_way_as_far_down_as_in_text(larder):
    rows = [["id"], *([f"Note {n}"] for n in range(19)), HEADER, *ROWS]
    assert stored(larder, book(sheet(rows)))[0] == AS_CSV


def test_the_sheet_that_has_the_columns_is_chosen(larder):
    sheets = {"Notes": sheet([["Read me"], [formula("1+1")]]), "Empty": sheet([]), "Parts": PRODUCTS}
    assert stored(larder, book(sheets))[0] == AS_CSV
    message = larder("build", "b.xlsx", "--key", "nmae", "-o", "c.larder", status=2).err
    assert '"name"' in message and '"Notes", "Empty", "Parts"' in message

    larder.write("b.xlsx", book({**sheets, "Old parts": PRODUCTS}))
    assert '"Parts", "Old parts"' in larder("build", "b.xlsx", "--key", "id", "-o", "c.larder", status=2).err


@pytest.mark.parametrize(
    "fragment",
    [
        "#Bob's #1 ",
        "#bob's #1",
        "#'Bob''s #1 '!$B$2:$D$5",
        "#Bob's #1!B:D",
        "#Bob's #1!B2:D",
        "#Parts",
        "#stock",
        "#All",
    ],
)
def test_ways_to_name_a_table(larder, fragment):
    names = (
        "<definedName name='Stock'>'Bob''s #1 '!$B$2:$D$5</definedName><definedName name='All'>Parts[]</definedName>"
    )
    content = book(
        {"Bob's #1 ": sheet([HEADER, *ROWS], top=2, left=2), "Other": sheet([HEADER, [9, "x", 9]])},
        tables=[table("Parts", "B2:D5", HEADER)],
        after=f"<definedNames>{names}</definedNames>",
    )
    assert stored(larder, content, fragment=fragment)[0] == AS_CSV


@pytest.mark.parametrize(
    ("fragment", "message"),
    [
        ("#Dta", 'did you mean "Data"'),
        ("#Data!A0:B2", "is not a block of cells"),
        ("#Data!A1:XFE2", "is not a block of cells"),
        ("#Rate", 'stands for "0.2"'),
    ],
)
def test_a_wrong_name(larder, fragment, message):
    larder.write(
        "b.xlsx", book(PRODUCTS, after="<definedNames><definedName name='Rate'>0.2</definedName></definedNames>")
    )
    assert message in larder("dump", "b.xlsx" + fragment, status=2).err


def test_a_named_table_has_its_own_header_and_leaves_out_its_totals(larder):
    content = book(
        sheet([*ROWS, [3, "items", 9], [4, "Not in it", 5]]),
        tables=[table("Parts", "A1:C4", HEADER, 'headerRowCount="0" totalsRowCount="1"')],
    )
    assert stored(larder, content, fragment="#Parts")[0] == AS_CSV


def test_columns_and_header_row(larder):
    assert stored(larder, book(sheet(ROWS, top=2, left=2)), "--columns", "id,name,price")[0] == AS_CSV
    assert "has 3 columns" in larder("dump", "b.xlsx", "--columns", "id,name", status=2).err
    content = book(sheet([["id", "x"], [], HEADER, *ROWS]))
    assert stored(larder, content, "--header-row", 3)[0] == AS_CSV
    assert stored(larder, content, "--header-row", 3, "--columns", "id,name,price")[0] == AS_CSV
    assert "nothing in row 2" in larder("dump", "b.xlsx", "--header-row", 2, status=2).err


@pytest.mark.parametrize("name", ["a#b.xlsx", "a.xlsx#b.xlsx", "macros.XLSM", "c#/d.xlsx"])
def test_file_names(larder, name):
    (larder.folder / "c#").mkdir()
    larder.write(name, book(PRODUCTS))
    assert larder("dump", name).out == larder("dump", name + "#Data").out == AS_CSV


def test_a_pipe_and_unusual_archives(larder):
    assert larder("dump", "-", "--format", "xlsx", stdin=book(PRODUCTS)).out == AS_CSV
    odd = {name.upper().replace("/", "\\"): "\ufeff" + text for name, text in parts(PRODUCTS).items()}
    larder.write("b.data", pack(odd, method=0))
    assert larder("dump", "b.data#Data", "--format", "xlsx").out == AS_CSV


def test_unnamed_columns_that_touch_the_table_are_kept_and_others_reported(larder):
    rows = [[None, "id", "name"], [0, 1, "Bolt", "new", None, "ask Bob"], [1, 2, "Nut"], [None] * 5 + ["or Ann"]]
    found, summary = stored(larder, book(sheet(rows)))
    assert found == "column1,id,name,column4\n0,1,Bolt,new\n1,2,Nut,\n"
    assert "left out 2 cells beside the table, from F2" in summary


def test_a_blank_row_in_one_column_is_a_null(larder):
    larder.write("b.xlsx", book(sheet([["id"], [1], [], [3], [], []])))
    assert larder("dump", "b.xlsx", "-o", "-", "--format", "jsonl").out.split() == [
        '{"id":1}',
        '{"id":null}',
        '{"id":3}',
    ]


def test_merged_cells_show_their_value_in_every_row_and_column(larder):
    rows = [["Regions"], ["id", "region", "q1", "q2"], ["Heading"], [1, "North", 5]]
    rows += [[n, None, n, n] for n in range(2, 9000)] + [[9000, None, 1, 1]]
    content = book(sheet(rows, merged=["A1:D1", "A3:D3", "C4:D4", "B4:B9002"]))
    expected = ["id,region,q1,q2", "Heading,,,", "1,North,5,5", *(f"{n},North,{n},{n}" for n in range(2, 9000))]
    assert stored(larder, content, "--threads", 3)[0].splitlines() == [*expected, "9000,,1,1"]


NOTES = {
    "a total": [["Total", None, 9]],
    "a sum with no label": [[None, None, formula("SUM(C2:C4)", 9)]],
    "a sum that was never saved": [["All parts", None, formula("SUM($C$2:$C$4)")]],
    "a total in another column": [[None, "Grand total", 9]],
    "a footnote": [[], ["Prices exclude VAT"]],
    "a footnote with no gap": [["Source: the 2024 catalogue"]],
    "a date": [[], ["Updated:", 45355]],
    "several": [["Total:", None, 9], ["Confidential"], [], [None, "provisional"], ["* while stocks last"]],
}


@pytest.mark.parametrize("notes", NOTES.values(), ids=NOTES)
def test_notes_are_left_out_and_reported(larder, notes):
    content = book(sheet([HEADER, *ROWS, *notes]))
    found, summary = stored(larder, content, key="id:number")
    assert found == AS_CSV
    assert f"left out as totals or notes: row {5 + notes.index(next(filter(None, notes)))} " in summary
    assert f"the block A1:C{4 + len(notes)}" in summary


LAST_ROWS = {
    "after a gap": ([[], [4, "Washer", 1]], "4,Washer,1"),
    "only a key": ([[], [4]], "4,,"),
    "a code among numbers": ([[], ["A17"]], "A17,,"),
    "a word among numbers": ([["UNKNOWN", "Unknown part", 0]], "UNKNOWN,Unknown part,0"),
    "only a word": ([["UNKNOWN"]], "UNKNOWN,,"),
    "a name like a total": ([[4, "Total", 9]], "4,Total,9"),
    "a running sum": ([[4, "Washer", formula("SUM(C$2:C4)", 9)]], "4,Washer,9"),
    "under a subtotal": ([["Total", None, 9], [4, "Washer", 1]], "Total,,9\n4,Washer,1"),
}


@pytest.mark.parametrize(("rows", "expected"), LAST_ROWS.values(), ids=LAST_ROWS)
def test_no_row_is_taken_for_a_note(larder, rows, expected):
    content = book(sheet([HEADER, *ROWS, *rows]), tables=[table("Parts", "A1:C4", HEADER)] if len(rows[-1]) > 1 else [])
    found, summary = stored(larder, content)
    assert found == f"{AS_CSV}{expected}\n"
    assert "left out" not in summary


def test_a_company_called_total_is_told_from_a_total(larder):
    rows = [["company", "price"], ["Shell", 2], ["Esso", 3]]
    assert stored(larder, book(sheet([*rows, ["Total", 4]])), key="company")[0].endswith("Esso,3\nTotal,4\n")
    assert stored(larder, book(sheet([*rows, ["Total", 5]])), key="company")[0].endswith("Esso,3\n")
    assert stored(larder, book(sheet([*rows, ["Total", 5]])), key="company", fragment="#A1:B4")[0].endswith("Total,5\n")


def test_notes_under_a_long_table_and_above_many_styled_rows(larder):
    styled = "".join(f'<row r="{n}"><c r="A{n}" s="0"/></row>' for n in range(20000, 50000))
    text = sheet([HEADER, *([n, "x", 1] for n in range(9000)), ["Total", None, 9000]])
    larder.write("b.xlsx", book(text.replace("</sheetData>", styled + "</sheetData>")))
    done = larder("lookup", "b.xlsx", "--with", "b.xlsx", "--key", "id:number", "--take", "")
    assert done.out.splitlines()[1:] == [f"{n},x,1" for n in range(9000)]
    assert 'row 9002 "Total"' in done.err


def test_a_public_table_with_notes_all_around(larder, shared_data):
    path = shared_data / "xlsx-readxl/deaths.xlsx"
    for name in ("arts", "other"):
        larder("build", f"{path}#{name}", "--key", "Age:number,Name", "-o", "c.larder")
        assert larder("dump", "c.larder").out == larder("dump", f"{path}#{name}!A5:F15").out
