"""Chains of lookups against a row-at-a-time model, and what the pipeline promises of order and of outputs."""

import csv
import io
import json
import os
import random
import select
import stat
import subprocess

import pytest


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def random_reference(rng, many):
    table = {}
    for key in rng.sample(range(40), 22):
        copies = rng.choice([1, 1, 2, 3]) if many else 1
        table[str(key)] = [rng.choice(["v{}", "v, {}", 'v"{}']).format(f"{key}.{copy}") for copy in range(copies)]
    return table


class Step:
    def __init__(self, rng, number):
        self.number = number
        self.many = rng.random() < 0.4
        self.tables = [random_reference(rng, self.many) for _ in range(rng.choice([1, 1, 2]))]
        self.column = rng.randrange(1, 3)
        self.action = rng.choice(["keep", "drop", "reject", "to"])
        self.distinct = rng.random() < 0.25
        self.seen = set()
        self.aside = []
        self.counts = {"match": 0, "missing": 0, "null": 0}

    def arguments(self, larder):
        words = []
        for which, table in enumerate(self.tables):
            rows = [[key, value] for key, values in table.items() for value in values]
            name = larder.write(f"ref{self.number}{which}.csv", as_csv([["k", f"v{self.number}"], *rows]))
            words += ["--else" if which else "--with", name, "--key", "k", "--on", f"k{self.column}"]
            words += ["--duplicates", "all"] if self.many else []
        action = f"to:aside{self.number}.csv" if self.action == "to" else self.action
        return [*words, "--if-missing", action, "--status", f"s{self.number}", *["--distinct"] * self.distinct]

    def apply(self, row, reject):
        key = row[self.column]
        values = next((table[key] for table in self.tables if key in table), None)
        outcome = "match" if values else "missing" if key else "null"
        self.counts[outcome] += 1
        if values:
            return [[*row, value, outcome] for value in values]
        if self.distinct and key:
            if key in self.seen:
                return []
            self.seen.add(key)
        if self.action == "to":
            self.aside.append(row)
        if self.action == "reject":
            reject(outcome)
        return [[*row, "", outcome]] if self.action == "keep" else []


def run_model(steps, rows):
    rejected = []

    def carry(row, rest):
        if not rest:
            return [row]
        kept = rest[0].apply(row, lambda outcome: rejected.append((row[0], outcome)))
        return [done for each in kept for done in carry(each, rest[1:])]

    return [done for row in rows for done in carry(row, steps)], rejected


@pytest.mark.parametrize("seed", range(12))
def test_chains_of_lookups_agree_with_the_model(larder, seed):
    rng = random.Random(seed)
    keys = [*map(str, range(40)), ""]
    rows = [[str(i), rng.choice(keys), rng.choice(keys), "x" * rng.randrange(90)] for i in range(9000)]
    larder.write("in.csv", as_csv([["n", "k1", "k2", "pad"], *rows]))
    steps = [Step(rng, number) for number in range(rng.randint(1, 3))]
    arguments = [word for step in steps for word in step.arguments(larder)]
    expected, rejected = run_model(steps, rows)

    for threads in (1, 5):
        run = ["--rejects", "bad.csv", "--stats", "stats.json", "--threads", threads]
        done = larder("lookup", "in.csv", *arguments, *run)
        assert done.out.split("\n", 1)[1] == as_csv(expected)
        bad = list(csv.DictReader(io.StringIO(larder.read("bad.csv"))))
        assert sorted((row["n"], row["error_code"]) for row in bad) == sorted(rejected)
        assert [int(row["error_line"]) for row in bad] == sorted(int(n) + 2 for n, _ in rejected)
        stats = json.loads(larder.read("stats.json"))
        assert (stats["rows_in"], stats["rows_out"]) == (len(rows), len(expected))
        for step, counts in zip(steps, stats["lookups"], strict=True):
            assert {outcome: counts[outcome] for outcome in step.counts} == step.counts
            if step.action == "to":
                assert larder.read(f"aside{step.number}.csv").split("\n", 1)[1] == as_csv(step.aside)


@pytest.mark.parametrize("threads", [1, 6])
def test_the_earliest_row_stops_the_run_and_the_counts_end_there(larder, threads):
    rows = ["a,a"] * 200_000
    rows[90_000] = "a,second"
    rows[90_010] = rows[150_000] = "first,a"
    rows[90_020] = "too,many,fields"
    larder.write("in.csv", "x,y\n" + "\n".join(rows) + "\n")
    larder.write("out.csv", "old")
    lookups = ["--with", "map:a=1", "--on", "x", "--with", "map:a=2", "--on", "y", "--take", "value=other"]
    done = larder("lookup", "in.csv", *lookups, "-o", "out.csv", "--stats", "s.json", "--threads", threads, status=1)
    assert "line 90002" in done.err and '"second"' in done.err
    assert larder.read("out.csv") == "old"
    stats = json.loads(larder.read("s.json"))
    assert (stats["rows_in"], stats["rows_out"]) == (90_001, 90_000)
    assert [(each["match"], each["missing"]) for each in stats["lookups"]] == [(90_001, 0), (90_000, 1)]


def test_a_key_with_more_matches_than_a_batch_holds(larder):
    larder.write("ref.csv", "k,v\n" + "".join(f"a,{i}\n" for i in range(150_000)) + "b,last\n")
    larder.write("in.csv", "n,k\n1,a\n2,b\n3,c\n4,a\n")
    done = larder("lookup", "in.csv", "--with", "ref.csv", "--on", "k", "--duplicates", "all", "--if-missing", "keep")
    first, last = ("".join(f"{n},a,{i}\n" for i in range(150_000)) for n in (1, 4))
    assert done.out == f"n,k,v\n{first}2,b,last\n3,c,\n{last}"


def start_on_a_pipe(larder):
    command = [larder.path, "lookup", "-", "--with", "map:a=1,b=2", "--on", "k", "--threads", "4"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)


def exchange(process, sent, expected):
    process.stdin.write(sent)
    received = b""
    while len(received) < len(expected) and select.select([process.stdout], [], [], 100)[0]:
        received += process.stdout.read(4096) or b"<end>"
    assert received == expected


def test_rows_come_out_when_a_pipe_pauses(larder):
    with start_on_a_pipe(larder) as process:
        exchange(process, b"n,k\n1,a\n", b"n,k,value\n1,a,1\n")
        exchange(process, b'2,b\n"3\n', b"2,b,2\n")
        exchange(process, b'3",a\r\n', b'"3\n3",a,1\n')
        process.stdin.close()
        assert process.wait(100) == 0


def test_a_miss_ends_the_run_while_the_pipe_stays_open(larder):
    with start_on_a_pipe(larder) as process:
        for row in (b"n,k\n1,a\n", b"2,a\n", b"3,a\n"):
            exchange(process, row, row.replace(b"k\n", b"k,value\n").replace(b"a\n", b"a,1\n"))
        process.stdin.write(b"4,z\n")
        assert process.wait(100) == 1
        assert b"line 5" in process.stderr.read()


def test_an_output_may_be_the_input_and_keeps_its_link_and_mode(larder):
    larder.write("real.csv", "k\na\n")
    os.chmod(larder.folder / "real.csv", 0o640)
    os.symlink("real.csv", larder.folder / "link.csv")
    larder("lookup", "link.csv", "--with", "map:a=1", "--on", "k", "-o", "link.csv")
    assert larder.read("real.csv") == "k,value\na,1\n"
    assert (larder.folder / "link.csv").is_symlink()
    assert stat.S_IMODE((larder.folder / "real.csv").stat().st_mode) == 0o640


@pytest.mark.parametrize("other", [["-o", "./out.csv"], ["--if-missing", "to:out.csv"], ["--stats", "out.csv"]])
def test_two_outputs_may_not_name_one_file(larder, other):
    larder.write("in.csv", "k\na\n")
    done = larder("lookup", "in.csv", "-o", "out.csv", "--with", "map:a=1", "--on", "k", *other, status=2)
    assert "one file" in done.err
    assert sorted(os.listdir(larder.folder)) == ["in.csv"]


def test_a_malformed_row_late_in_the_input_changes_no_output(larder):
    larder.write("in.csv", "k,n\n" + "a,1\nz,2\n" * 100_000 + "a\n")
    outputs = [larder.write(name, "old") for name in ("out.csv", "missed.csv")]
    lookup = ["--with", "map:a=1", "--on", "k", "--if-missing", "to:missed.csv"]
    done = larder("lookup", "in.csv", "-o", "out.csv", *lookup, status=3)
    assert "in.csv, line 200002" in done.err and "1 field" in done.err
    assert [larder.read(name) for name in outputs] == ["old", "old"]
    assert sorted(os.listdir(larder.folder)) == ["in.csv", "missed.csv", "out.csv"]
