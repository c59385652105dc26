"""Each lookup option, outcome and action. Every run also checks that its rows add up."""

import json
import shlex

import pytest

OUTCOMES = ("match", "changed", "missing", "gap", "null", "invalid", "inserted")
WAYS = ("kept", "dropped", "repeated", "routed", "rejected", "failed")

# One row for each outcome but "inserted", which needs a table that can change.
ROWS = {
    "match": "1,2024-01-15,10",
    "changed": "1,2024-01-15,11",
    "missing": "9,2024-01-15,10",
    "gap": "1,2023-01-15,10",
    "null": ",2024-01-15,10",
    "invalid": "x,2024-01-15,10",
}
PRICES = "--with prices.larder --at day --take label --compare price:number"


@pytest.fixture
def lookup(larder):
    larder.write("people.csv", "id,name,city\n1,Ann,Oslo\n2,Bo,\n")
    larder.write("prices.csv", "id,since,price,label\n1,2024-01-01,10.0,new\n")
    larder.write("all.csv", "id,day,price\n" + "".join(f"{row}\n" for row in ROWS.values()))

    def run(options, text=None, status=0):
        if "prices.larder" in options:
            larder("build", "prices.csv", "--key", "id:number", "--as-of", "since", "-o", "prices.larder")
        source = "all.csv" if text is None else larder.write("in.csv", text)
        done = larder("lookup", source, *shlex.split(options), "--stats", "stats.json", status=status)
        if status < 2:
            done.stats = json.loads(larder.read("stats.json"))
            check_sums(done.stats)
            done.outcomes = [{name: step[name] for name in OUTCOMES if step[name]} for step in done.stats["lookups"]]
        return done

    return run


def check_sums(stats):
    arriving = stats["rows_in"] - stats["malformed"]
    for step in stats["lookups"]:
        assert arriving == step["rows_in"] == sum(step[name] for name in OUTCOMES) == sum(step[way] for way in WAYS)
        arriving = step["rows_out"]
    assert arriving == stats["rows_out"]
    assert stats["rejected"] == stats["malformed"] + sum(step["rejected"] for step in stats["lookups"])


def keep_all_but(outcome, action):
    return " ".join(f"--if-{each} {action if each == outcome else 'keep'}" for each in ROWS)


def test_status_names_each_outcome_after_the_taken_columns(lookup):
    done = lookup(f"{PRICES} --status s {keep_all_but(None, None)}")
    labels = {"match": "new", "changed": "new"}
    assert done.out.splitlines() == [
        "id,day,price,label,s",
        *(f"{row},{labels.get(outcome, '')},{outcome}" for outcome, row in ROWS.items()),
    ]
    assert done.outcomes == [dict.fromkeys(ROWS, 1)]


@pytest.mark.parametrize("outcome", ROWS)
@pytest.mark.parametrize("action", ["drop", "to:aside.csv", "reject", "fail"])
def test_each_action_for_each_outcome(larder, lookup, outcome, action):
    larder.write("out.csv", "old\n")
    line = list(ROWS).index(outcome) + 2
    options = f"{PRICES} {keep_all_but(outcome, action)} --rejects rejects.csv -o out.csv --select id,day,price"
    done = lookup(options, status=int(action == "fail"))
    way = {"drop": "dropped", "to:aside.csv": "routed", "reject": "rejected", "fail": "failed"}[action]
    assert done.stats["lookups"][0][way] == 1
    if action == "fail":
        assert f"all.csv, line {line}" in done.err and f"--if-{outcome}" in done.err
        assert larder.read("out.csv") == "old\n"
        assert not done.stats["ok"]
        return
    assert larder.read("out.csv").splitlines()[1:] == [row for each, row in ROWS.items() if each != outcome]
    if way == "routed":
        taken = (",label", ",new") if outcome in ("match", "changed") else ("", "")
        assert larder.read("aside.csv") == f"id,day,price{taken[0]}\n{ROWS[outcome]}{taken[1]}\n"
    header, *rejects = larder.read("rejects.csv").splitlines()
    assert header == "id,day,price,error_code,error_lookup,error_column,error_line,error_raw"
    column = {"changed": "price", "gap": "day", "null": "id", "invalid": "id"}.get(outcome, '"id,day"')
    assert rejects == [f"{ROWS[outcome]},{outcome},prices.larder,{column},{line},"] * (way == "rejected")


@pytest.mark.parametrize("outcome", ["missing", "gap", "null", "invalid"])
def test_no_default_lets_an_unmatched_row_pass_or_vanish(lookup, outcome):
    assert lookup(PRICES, f"id,day,price\n{ROWS[outcome]}\n", status=1).outcomes == [{outcome: 1}]


def test_gaps_and_empty_keys_follow_missing_rows_but_invalid_keys_do_not(larder, lookup):
    lookup(f"{PRICES} --if-missing to:aside.csv", status=1)
    assert not (larder.folder / "aside.csv").exists()
    done = lookup(f"{PRICES} --if-missing to:aside.csv --rejects rejects.csv -o out.csv")
    assert larder.read("aside.csv").splitlines()[1:] == [ROWS["missing"], ROWS["gap"], ROWS["null"]]
    assert done.err == (
        "Read 6 rows from all.csv\n"
        "  prices.larder: 1 matched, 1 changed (kept), 1 missing (sent to aside.csv), 1 in a gap (sent to aside.csv), "
        "1 with a null key (sent to aside.csv), 1 with an invalid key (rejected)\n"
        "Wrote 2 rows to out.csv, 3 rows to aside.csv, 1 row to rejects.csv\n"
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--on id", "id,who,name,city\n1,2,Ann,Oslo\n"),
        ("--key id --on who --take name", "id,who,name\n1,2,Bo\n"),
        ("--on id --take city=town,name", "id,who,town,name\n1,2,Oslo,Ann\n"),
        ("--on id --take name,name=again", "id,who,name,again\n1,2,Ann,Ann\n"),
        ("--on id --take ''", "id,who\n1,2\n"),
        ("--on id --replace name=who", "id,who\n1,Ann\n"),
        ("--on id --replace name=who --replace city=id", "id,who\nOslo,Ann\n"),
        ("--on id --replace name=who --take city", "id,who,city\n1,Ann,Oslo\n"),
        ("--key name --key id --index id --take city", "id,who,city\n1,2,Oslo\n"),
        ("--on id --take city --with map:Oslo=NO --on city --take value=land", "id,who,city,land\n1,2,Oslo,NO\n"),
    ],
)
def test_columns(lookup, options, expected):
    assert lookup(f"--with people.csv {options}", "id,who\n1,2\n").out == expected


def test_a_name_on_both_sides_shows_both_ways_out(lookup):
    message = lookup("--with people.csv --on id", "id,name\n1,x\n", status=2).err
    assert "--take name=NEW" in message and "--replace name" in message


def test_unmatched_rows_keep_the_value_that_would_be_replaced(lookup):
    done = lookup("--with people.csv --on id --replace city --if-missing keep", "id,city\n1,a\n2,b\n3,c\n")
    assert done.out == "id,city\n1,Oslo\n2,\n3,c\n"


@pytest.mark.parametrize(
    ("options", "missing", "null"),
    [
        ("--default who=?", "?,", "?,"),
        ("--default who=a=b --default city=x,y", 'a=b,"x,y"', 'a=b,"x,y"'),
        ("--default who=? --null-default who=none", "?,", "none,"),
        ("--default who=? --default city=- --null-default who=none", "?,-", "none,-"),
        ("--null-default who=none --if-missing keep", ",", "none,"),
    ],
)
def test_defaults_go_by_output_name_and_leave_matched_nulls_alone(lookup, options, missing, null):
    done = lookup(f"--with people.csv --on id --take name=who,city {options}", "id,n\n2,0\n3,0\n,0\n")
    assert done.out == f"id,n,who,city\n2,0,Bo,\n3,0,{missing}\n,0,{null}\n"


def test_a_null_default_does_not_let_missing_rows_pass(lookup):
    done = lookup("--with people.csv --on id --null-default name=none", "id,n\n,0\n3,0\n", status=1)
    assert done.outcomes == [{"null": 1, "missing": 1}]
    lookup("--with people.csv --on id --default nmae=x", "id\n1\n", status=2)


def test_else_is_tried_for_misses_with_its_own_columns(larder, lookup):
    larder.write("old.csv", "code,label\nb,Bea\nc,Cy\n")
    options = "--with people.csv --on id --take name --default name=? --else old.csv --key code --on alt --take label"
    done = lookup(options, "id,alt\n1,b\n7,b\n,c\n8,z\n")
    assert done.out == "id,alt,name\n1,b,Ann\n7,b,Bea\n,c,Cy\n8,z,?\n"
    assert [each["matches"] for each in done.stats["lookups"][0]["references"]] == [1, 2]
    assert "old.csv: 2 matched" in done.err


@pytest.mark.parametrize(("within", "outcome"), [("14d", "match"), ("2w", "match"), ("13d", "gap"), ("0", "gap")])
def test_within(lookup, within, outcome):
    done = lookup(f"{PRICES} --within {within} --if-gap keep", f"id,day,price\n{ROWS['match']}\n")
    assert done.outcomes == [{outcome: 1}]


@pytest.mark.parametrize(
    ("compare", "expected"),
    [
        ("name=who", ["match", "changed", "match", "match"]),
        ("name:nocase=who", ["match", "match", "match", "match"]),
        ("name:nocase=who,city", ["match", "match", "match", "changed"]),
    ],
)
def test_compare_takes_no_columns_and_holds_two_nulls_equal(lookup, compare, expected):
    text = "id,who,city\n1,Ann,Oslo\n1,ANN,Oslo\n2,Bo,\n2,Bo,Rome\n"
    done = lookup(f"--with people.csv --on id --compare {compare} --status s", text)
    assert done.out.splitlines() == [f"{row},{s}" for row, s in zip(text.splitlines(), ["s", *expected], strict=True)]


@pytest.mark.parametrize("threads", [1, 4])
def test_distinct_lets_the_first_of_each_missing_key_go_on(lookup, threads):
    text = "id,n\n" + "".join(f"{'0' * (n % 3)}{n % 1000},{n}\n" for n in range(40_000))
    options = "--with people.csv --key id:number --take '' --if-match drop --if-missing keep --distinct"
    done = lookup(f"{options} --threads {threads}", text)
    assert [int(row.split(",")[1]) for row in done.out.splitlines()[1:]] == [0, *range(3, 1000)]
    assert done.stats["lookups"][0]["repeated"] == 998 * 39
    assert "80 matched (dropped), 998 missing (kept), 38,922 missing again (dropped)" in done.err


def test_several_matches_multiply_rows_for_later_lookups(larder, lookup):
    larder.write("tags.csv", "tag,id\nx,1\nx,3\nx,2\n")
    options = "--with tags.csv --on tag --duplicates all --with people.csv --on id --take name --if-missing drop"
    done = lookup(options, "tag\nx\nx\n")
    assert done.out == "tag,id,name\n" + "x,1,Ann\nx,2,Bo\n" * 2
    assert done.outcomes == [{"match": 2}, {"match": 4, "missing": 2}]
    assert "further matches added 4 rows" in done.err


def test_a_row_sent_aside_has_the_columns_of_earlier_lookups_but_a_reject_only_its_own(larder, lookup):
    options = "--with people.csv --on id --with map:Rome=IT --on city --if-missing to:aside.csv --if-null reject"
    lookup(f"{options} --rejects rejects.csv", "id\n1\n2\n")
    assert larder.read("aside.csv") == "id,name,city\n1,Ann,Oslo\n"
    assert larder.read("rejects.csv").splitlines()[1] == "2,null,map:Rome=IT,city,3,"


def test_malformed_rows_are_rejected_with_their_text(larder, lookup):
    text = "Export\nid,n\n1,a\n2,b,c\n2,d\n"
    lookup("--with people.csv --on id", text, status=3)
    done = lookup("--with people.csv --on id --take name --rejects rejects.csv", text)
    assert done.out == "id,n,name\n1,a,Ann\n2,d,Bo\n"
    assert larder.read("rejects.csv").splitlines()[1] == ',,malformed,,,4,"2,b,c"'
    assert "Read 3 rows from in.csv (1 title, note or empty row skipped), 1 malformed (rejected)" in done.err


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("--max-rejects 3", 0),
        ("--max-rejects 2", 1),
        ("--max-rejects 0", 1),
        ("--max-rejects 30%", 0),
        ("--max-rejects 29.9%", 1),
        ("--min-match 70%", 0),
        ("--min-match 70.1%", 1),
    ],
)
def test_gates_hold_back_the_outputs_but_not_the_accounts(larder, lookup, gate, status):
    options = f"--with people.csv --on id --if-missing reject {gate} --rejects r.csv --report r.html -o out.csv"
    done = lookup(options, "id\n" + "1\n" * 7 + "3\n" * 3, status=status)
    assert (larder.folder / "out.csv").exists() == (status == 0) == done.stats["ok"]
    assert len(larder.read("r.csv").splitlines()) == 4
    assert ("refused" in larder.read("r.html")) == bool(status)


def test_a_share_that_is_exactly_met_passes(lookup):
    text = "id\n" + "1\n" * 993 + "3\n" * 7
    gates = "--min-match 99.3% --max-rejects 0.7%"
    assert lookup(f"--with people.csv --on id --if-missing reject --rejects r.csv {gates}", text).stats["ok"]


def test_rejecting_every_row_fails_but_an_empty_input_does_not(lookup):
    options = "--with people.csv --on id --if-missing reject --rejects r.csv"
    assert "every" in lookup(f"{options} --max-rejects 100%", "id\n3\n4\n", status=1).err
    assert lookup(f"{options} --min-match 99%", "id\n").out == "id,name,city\n"


def test_a_stale_or_unexpected_cache_is_refused(larder, lookup):
    larder("build", "people.csv", "--key", "id", "-o", "p.larder", env={"SOURCE_DATE_EPOCH": "1700000000"})
    cache_id = json.loads(larder("info", "p.larder", "--json").out)["id"]
    assert "--max-age" in lookup("--with p.larder --max-age 24h --report r.html", "id\n1\n", status=1).err
    assert "stale" in larder.read("r.html")
    assert cache_id in lookup(f"--with p.larder --expect-id {'0' * 32}", "id\n1\n", status=1).err
    done = lookup(f"--with p.larder --expect-id {cache_id} --max-age 9999w", "id\n1\n")
    assert done.stats["lookups"][0]["references"][0]["id"] == cache_id


def test_each_output_gets_every_row(larder, lookup):
    done = lookup("--with people.csv --on id -o a.csv -o b.tsv --select name=who,id -o -", "id\n1\n")
    assert done.out == larder.read("a.csv") == "id,name,city\n1,Ann,Oslo\n"
    assert larder.read("b.tsv") == "who\tid\nAnn\t1\n"
    assert [each["rows"] for each in done.stats["outputs"]] == [1, 1, 1]


def test_a_preview_shows_the_first_rows_and_changes_nothing(larder, lookup):
    larder.write("in.csv", "id\n1\n3\n2\n1\n4,4\n")
    before = sorted(larder.folder.iterdir())
    line = """lookup in.csv --with people.csv --on id --if-missing to:m.csv --stats s.json --report r.html
        -o out.xlsx --select name --preview 2"""
    done = larder(*line.split())
    assert done.out == "name\nAnn\nBo\n"
    assert "nothing was changed" in done.err
    assert sorted(larder.folder.iterdir()) == before


def test_quiet_leaves_only_errors(lookup):
    assert lookup("--with people.csv --on id --quiet", "id\n1\n").err == ""
    message = lookup("--with people.csv --on id --rejects r.csv --quiet", "id\n3\n", status=1).err
    assert message.startswith("larder: in.csv, line 2") and "Wrote" not in message


def test_stats_are_json_whatever_the_names(larder, lookup):
    name = larder.write('a"\n\udcff.csv', "id\n1\n")
    larder("lookup", name, "--with", "people.csv", "--on", "id", "--stats", "s.json")
    assert json.loads(larder.read("s.json"))["input"] == 'a"\n\ufffd.csv'


def test_an_inserted_row_goes_on_as_a_match(larder, lookup):
    larder("build", "people.csv", "--key", "id", "-o", "live:people")
    options = "--with live:people --if-missing insert --set name=new --status s --report r.html"
    assert lookup(options, "id,n\n,1\n", status=1).outcomes == [{"null": 1}]
    done = lookup(f"{options} --if-null drop --min-match 75% --if-match to:-  -o out.csv", "id,n\n3,1\n,2\n3,3\n1,4\n")
    assert done.out == "id,n,name,city,s\n3,1,new,,inserted\n3,3,new,,match\n1,4,Ann,Oslo,match\n"
    assert "1 inserted (sent to standard output)" in done.err and "evictions" in done.err


def test_if_gap_needs_an_index_that_can_have_gaps(larder):
    done = larder("lookup", "-", "--with", "map:1=a", "--on", "id", "--if-gap", "keep", stdin="id\n1\n", status=2)
    assert "--if-gap needs" in done.err and "--if-missing" in done.err
