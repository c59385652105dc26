"""A miss names its nearest cause, and only one that was checked."""

import csv
import io
import random
import shlex

import pytest

FILLER = 260_000  # more rows than an explanation will read
UUID = "6f9619ff-8b86-d011-b42d-00c04fc964ff"

# The reference's key, the key asked for, and what the message says. These are found at any size.
BY_PROBING = [
    ("ABC", "abc", '"abc" differs from "ABC" only in letter case: build with --key code:nocase'),
    ("New York", "NEW YORK", "only in letter case"),
    ("Zürich", "Zurich", "only in accents: build with --key code:noaccent"),
    ("LODZ", "Łódź", "only in letter case and accents: build with --key code:nocase:noaccent"),
    ("ガス", "がす", "only in kana (hiragana or katakana): build with --key code:nokana"),
    ("ＱＸ１", "QX1", "only in character width: build with --key code:nowidth"),
    ("00501", "501", '"501" differs from "00501" only in leading zeros: build with --key code:number'),
    ("1", "1.0", "the same number, written differently: build with --key code:number"),
    ("2.5", "2,5", "--key code:number, and give --decimal-comma for the input"),
    ("2024-03-04", "4 Mar 2024", 'the same day as "2024-03-04": build with --key code:date'),
    ("2023-04-03", "03/04/2023", "read with its day first, is the same day"),
    ("2022-03-04 10:00:00", "2022-03-04T11:00+01:00", "the same instant"),
    ("10.1.2.3", "::ffff:10.1.2.3", "--key code:ip"),
    ("{" + UUID.upper() + "}", UUID, "--key code:uuid"),
    ("hidden", "hid\u200bden", '"hid\\u200Bden" differs from "hidden" only in an invisible character'),
    ("COM-1", "CОM-1", "character 2 is U+041E in the key, and U+004F in the reference"),
    ("Müller", "MÃ¼ller", "check --encoding"),
    ("SW1A1AA", "SW1A 1AA", "only in the spaces inside it"),
    ("0077", '="0077"', "only in punctuation"),
    ("Hamburg", "Hambrug", 'one typing slip away from "Hamburg"'),
    ("Bremen", "Bemen", 'one typing slip away from "Bremen"'),
]
BY_SCANNING = [
    ("McDonald", "MCDONALD", "only in letter case"),
    ("zero\u200bwidth", "zerowidth", "only in an invisible character"),
    ("Côte d’Ivoire", "COTE D'IVOIRE", "in letter case or accents, and in punctuation"),
    ("A007", "A7", "leading zeros"),
    ("R0B0T", "ROBOT", "such as O and 0"),
    ("123456789012", "1.23457E+11", "a spreadsheet rounds"),
    ("4.5E+12", "4499999999999", "a spreadsheet rounds"),
    ("4111111111111111111", "4111111111111110000", "a spreadsheet rounds"),
    ("Northwind Traders", "Northwind Tr", "cut short"),
    ("elsewhere", "9.87654E+13", "looks like a long number that a spreadsheet rounded"),
    ("SEPT2", "2-Sep", "took for a date"),
    ("nothing", "NULL", "--null"),
]


def build(larder, rows, *options, filler=None):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows[:1])
    text.writelines(filler(n) + "\n" for n in range(FILLER if filler else 0))
    csv.writer(text, lineterminator="\n").writerows(rows[1:])
    larder("build", larder.write("r.csv", text.getvalue()), *options, "-o", "r.larder")


def why(larder, *arguments):
    done = larder("get", "r.larder", *arguments, status=1)
    assert done.out == ""
    return done.err


@pytest.mark.parametrize("large", [False, True])
def test_other_spellings(larder, large):
    cases = BY_PROBING if large else BY_PROBING + BY_SCANNING
    rows = [["code"], *([stored] for stored, _, _ in cases)]
    build(larder, rows, "--key", "code", filler=(lambda n: f"filler{n}") if large else None)
    for _, asked, cause in cases:
        assert cause in why(larder, asked)


@pytest.mark.parametrize(("stored", "asked"), [case[:2] for case in BY_PROBING[:8]])
def test_the_advice_cures_the_miss(larder, stored, asked):
    rows = [["the owner's code"], [stored]]
    build(larder, rows, "--key", rows[0][0])
    advice = why(larder, asked).partition("build with ")[2].splitlines()[0]
    build(larder, rows, *shlex.split(advice))
    larder("get", "r.larder", asked)


def test_exact_keys(larder):
    build(larder, [["code"], ["AB  "], ["e\u0301"]], "--key", "code:exact")
    assert "white space around it, which counts under :exact: build with --key code:text" in why(larder, "AB")
    assert "NFC or NFD" in why(larder, "\xe9")


def test_no_cause_is_made_up(larder):
    build(larder, [["code", "n"], *([f"SKU-{n}", "7"] for n in range(100, 200)), ["15", "7"]], "--key", "code")
    for asked in ["SKU-15", "1.5", "16", "7", "unlike"]:
        assert why(larder, asked).splitlines()[1].lstrip().startswith('Its keys look like "')


def test_a_partial_search_says_so(larder):
    build(larder, [["a", "b"], ["last", "y"]], "--key", "a,b", filler=lambda n: f"{n},x")
    message = why(larder, "last", "x")
    assert "of its 260001 rows" in message.replace(",", "") and "at all" not in message
    assert "letter case" in why(larder, "LAST", "Y")


def test_composite_keys(larder):
    build(larder, [["land", "city"], ["DE", "Bonn"], ["DE", "Köln"], ["FR", "Lyon"]], "--key", "land,city")
    assert 'No row at all has city "Paris"' in why(larder, "FR", "Paris")
    assert 'match the rest of the key have city "Bonn", "Köln"' in why(larder, "DE", "Lyon")
    assert "no row has them together" in why(larder, "DE", "Lyon")
    assert "give the parts in the key's order" in why(larder, "Bonn", "DE")
    assert "--key land:nocase,city:noaccent" in why(larder, "de", "Koln")
    assert "--key land,city:text:nulls" in why(larder, "DE", "")
    assert "city is only white space" in why(larder, "DE", " ")


def test_a_key_of_another_column_or_index(larder):
    build(larder, [["two", "three", "name"], ["DE", "DEU", "Germany"]], "--key", "two", "--key", "three")
    assert "--index three" in why(larder, "DEU")
    assert "in the column name: if that is the one to match, build with --key name" in why(larder, "Germany")


def test_typed_keys(larder):
    build(larder, [["day"], ["2024-03-04"]], "--key", "day:date")
    assert "give --date-order dmy or --date-order mdy\n" in why(larder, "03/04/2024")
    assert "no such day" in why(larder, "2023-02-29")
    lookup = ["lookup", "-", "--date-order", "dmy", "--with", "r.larder"]
    assert "give --date-order mdy for the input" in larder(*lookup, stdin="day\n03/04/2024\n", status=1).err
    build(larder, [["day"], ["2024-03-04"]], "--key", "day:timestamp")
    assert "build with --key day:date" in why(larder, "2024-03-04 10:30")


@pytest.mark.parametrize("large", [False, True])
def test_ranges(larder, large):
    rows = [["k", "from", "to"], ["a", 10, 20], ["a", 50, 60], ["a", 30, 40], ["b", 21, 29]]
    filler = (lambda n: f"{n},1,2") if large else None
    build(larder, rows, "--key", "k", "--range", "from,to", "--bounds", "[)", filler=filler)
    assert 'between the ranges "10" to "20" and "30" to "40"' in why(larder, "a", "--at", "25.5")
    assert 'end of the range "30" to "40", which does not count under --bounds \'[)\'' in why(larder, "a", "--at", "40")
    assert ("before the range" if large else "before the first range") in why(larder, "a", "--at", "5")
    assert '"50" to "60"' in why(larder, "a", "--at", "70")
    assert "letter case" in why(larder, "A", "--at", "25")
    assert "--at is empty" in why(larder, "a", "--at", "")


def test_an_end_at_midnight(larder):
    build(larder, [["from", "to"], ["2024-03-01", "2024-03-31"]], "--range", "from,to:timestamp")
    assert "the rule :date" in why(larder, "--at", "2024-03-31 10:00")


@pytest.mark.parametrize("large", [False, True])
def test_as_of(larder, large):
    rows = [["k", "day"], ["a", "2024-03-01"], ["a", "2024-02-29"], ["a", "2024-06-01"]]
    build(larder, rows, "--key", "k", "--as-of", "day", filler=(lambda n: f"{n},1999-01-01") if large else None)
    assert 'is from "2024-02-29"' in why(larder, "a", "--at", "2001-01-01")
    lookup = ["lookup", "-", "--with", "r.larder", "--at", "on", "--within", "5d"]
    message = larder(*lookup, stdin="k,on\na,2024-03-10\n", status=1).err
    assert '"2024-03-01", 9d earlier, which is older than --within 5d' in message


def test_prefixes(larder):
    build(larder, [["start"], ["44"], ["AB"]], "--prefix", "start")
    assert '"44" without its punctuation' in why(larder, "--at", "+44 20")
    assert '"44" without its leading zeros' in why(larder, "--at", "004420")
    assert ":nocase" in why(larder, "--at", "abc")


def test_an_empty_reference(larder):
    build(larder, [["k"]], "--key", "k")
    assert "no rows" in why(larder, "a")


def test_a_lookup_names_the_place_the_cause_and_the_way_out(larder):
    larder.write("in.csv", "code\nABC\nabc\n")
    message = larder("lookup", "in.csv", "--with", larder.write("r.csv", "code\nABC\n"), "--on", "code", status=1).err
    places = [message.index(piece) for piece in ("in.csv", "line 3", '"abc"', "use --key code:nocase", "--if-missing")]
    assert places == sorted(places)


def test_long_and_unsafe_text_leaves_room_for_the_way_out(larder):
    names = [f"c{n}\x1b[2J" for n in range(32)]
    build(larder, [names, ["\x1b" + "X" * 500] * 32], "--key", ",".join(names))
    row = ",".join(["\x1b" + "x" * 500] * 32)
    message = larder("lookup", "-", "--with", "r.larder", stdin=f"{','.join(names)}\n{row}\n", status=1).err
    assert "\x1b" not in message and "--if-missing" in message


@pytest.mark.parametrize("rule", ["text", "exact", "nocase:nulls", "number", "timestamp"])
def test_any_miss_has_an_explanation(larder, rule):
    rng = random.Random(rule)
    pieces = [*"aZ019-.,: +Eé\u0301\u200bÃ¼ガ", "E+11", "Mar", "2024-03-04", "03/04/2024", "1" * 16, "x" * 126, "::1"]

    def word():
        return "".join(rng.choices(pieces, k=rng.choice([1, 1, 2, 3, 5])))

    typed = {"number": ["1e11", "1" * 17, "-0.5"], "timestamp": ["2024-03-04 10:00", "9999-12-31T23:00-05"]}
    rows = [["k", "other"], *([key, word()] for key in typed.get(rule) or (word() for _ in range(100)))]
    build(larder, rows, "--key", f"k:{rule}", "--duplicates", "all")
    for _ in range(30):
        done = larder("get", "r.larder", "--", word(), status=None)
        assert done.returncode == 0 or (done.returncode == 1 and len(done.err.splitlines()) > 1), done.err


def test_nothing_is_claimed_of_a_table_that_was_not_searched(larder):
    larder.write("r.csv", "a,b\nx,1\n" + "".join(f"y,{n}\n" for n in range(60_000)))
    larder("build", "r.csv", "--key", "a,b", "-o", "live:table")
    assert len(larder("get", "live:table", "x", "2", status=1).err.splitlines()) == 1
    assert "spreadsheet" in larder("get", "live:table", "x", "1.2E+11", status=1).err
