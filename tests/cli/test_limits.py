"""Each stated limit: input at it is read, and input past it is refused, within a cap on memory and processor time."""

import resource
import subprocess
from pathlib import Path

import pytest
from text_files import passing

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


class Capped:
    """Runs the command on two threads under the caps. A sanitizer needs more of both, and so runs without."""

    def __init__(self, larder):
        self.larder = larder
        self.sanitized = b"san_init" in Path(larder.path).read_bytes()

    def __call__(self, *arguments, memory=256 * MIB):
        def cap():
            if not self.sanitized:
                resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
                resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

        command = [self.larder.path, *map(str, arguments), "--threads", "2"]
        return subprocess.run(command, cwd=self.larder.folder, capture_output=True, preexec_fn=cap, check=False)

    def passes(self, *arguments, **caps):
        done = self(*arguments, **caps)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def refuses(self, *arguments, words, **caps):
        done = self(*arguments, **caps)
        message = done.stderr.decode()
        assert done.returncode in (1, 2, 3) and all(word in message for word in words), message

    def huge(self, name, *pieces):
        """A small zstd file of this text, where a number stands for that many letters."""
        if self.sanitized:
            pytest.skip("a sanitizer multiplies the memory that this takes")

        def frame(data):
            return subprocess.run(["zstd", "-q"], input=data, capture_output=True, check=True).stdout

        def frames(piece):
            if isinstance(piece, str):
                return frame(piece.encode())
            return frame(b"x" * MIB) * (piece // MIB) + frame(b"x" * (piece % MIB))

        return self.larder.write(name + ".zst", b"".join(map(frames, pieces)))


@pytest.fixture
def capped(larder):
    return Capped(larder)


def through(name, on="id"):
    return ["lookup", name, *passing(on)]


def building(name, *options):
    return ["build", name, *options, "-o", "c.larder"]


FIELDS = {"a.csv": ("id,v\n0,a\n1,", "\n"), "a.jsonl": ('\n{"id":0}\n{"id":1,"v":"', '"}\n')}


@pytest.mark.parametrize("name", FIELDS)
def test_field_size(capped, name):
    before, after = FIELDS[name]
    at_limit = capped.huge(name, before, 256 * MIB, after)
    assert capped.passes(*through(at_limit), "-o", "-", "--select", "id", memory=2 * GIB) == "id\n0\n1\n"
    past = capped.huge(name, before, 256 * MIB + 1, after)
    capped.refuses(*through(past), words=["line 3", "256 MiB"], memory=2 * GIB)


@pytest.mark.parametrize(("name", "start"), [("a.csv", 'id,v\n0,a\n1,"'), ("a.json", '[\n{"id":0},{"id":"')])
def test_row_size(capped, name, start):
    line = start.count("\n") + 1
    capped.refuses(*through(capped.huge(name, start, 64 * GIB)), words=[f"line {line}", "1 GiB"], memory=2 * GIB)


def test_a_first_line_with_no_end(capped):
    capped.refuses(*through(capped.huge("a.csv", 64 * GIB)), words=["line 1", "limit"], memory=2 * GIB)


def test_a_first_line_of_nothing_but_columns(capped, larder):
    capped.refuses(*through(larder.write("a.csv", "id" + ",a" * 8 * MIB + "\n")), words=["32,767"])


def wide_csv(width):
    return ",".join(["id", *(f"c{n}" for n in range(1, width))]) + "\n" + ",".join(["1"] * width) + "\n"


def test_columns(capped, larder):
    capped.passes(*building(larder.write("a.csv", wide_csv(32_767)), "--key", "id"))
    assert larder("dump", "c.larder").out == wide_csv(32_767)
    capped.refuses(*through(larder.write("a.csv", wide_csv(32_768))), words=["a.csv", "32,767"])


def test_as_many_columns_with_one_name(capped, larder):
    assert "v_32766" in capped.passes(*through(larder.write("a.csv", "id" + ",v" * 32_766 + "\n")))


def test_a_mistyped_column_in_a_wide_table(capped, larder):
    """Each row is tried as the header, at a cost that must not be the square of its width."""
    larder.write("a.csv", wide_csv(32_767) + (",".join(["1"] * 32_767) + "\n") * 40)
    capped.refuses(*building("a.csv", "--key", "idd"), words=['did you mean "id"'])


def test_members(capped, larder):
    lines = '{"id":1,' + ",".join(f'"m{n}":1' for n in range(32_766)) + "}\n" + "{}\n" * 3000
    assert capped.passes(*through(larder.write("a.jsonl", lines)), "-o", "-", "--select", "id").count("\n") == 3002
    capped.refuses(*through(larder.write("a.jsonl", lines + '{"more":1}')), words=["line 3002", "32,767"])


def test_key_size(capped, larder):
    capped.passes(*building(larder.write("a.csv", f"id\n{'k' * 64 * KIB}\n"), "--key", "id"))
    assert capped.passes("lookup", "a.csv", "--with", "c.larder") == larder.read("a.csv")
    larder.write("a.csv", f"id\n{'k' * 64 * KIB}k\n")
    capped.refuses(*building("a.csv", "--key", "id"), words=["line 2", "64 KiB"])
    capped.refuses("lookup", "a.csv", "--with", "c.larder", words=["line 2", "64 KiB"])


def test_key_parts(capped, larder):
    names = [f"c{n}" for n in range(1, 34)]
    capped.passes(*building(larder.write("a.csv", wide_csv(34)), "--key", ",".join(names[:32])))
    capped.refuses(*building("a.csv", "--key", ",".join(names)), words=["32"])


def test_indexes(capped, larder):
    keys = [word for n in range(1, 66) for word in ("--key", f"c{n}")]
    capped.passes(*building(larder.write("a.csv", wide_csv(66)), *keys[:-2]))
    capped.refuses(*building("a.csv", *keys), words=["64"])


@pytest.mark.parametrize(
    ("rule", "at_limit", "past", "limit"),
    [
        ("text", "e" + "\u0316\u0301" * 127 + "\u0301", "e" + "\u0316\u0301" * 128, "255"),
        ("nocase", "e" + "\u0301" * 255, "e" + "\u0301\u0316" * 16_000, "255"),
        ("number", "1e999999999", "1e1000000000", "9"),
    ],
    ids=["marks", "many marks", "exponent"],
)
def test_combining_marks_and_exponents(capped, larder, rule, at_limit, past, limit):
    capped.passes(*building(larder.write("a.csv", f"id\n{at_limit}\n"), "--key", f"id:{rule}"))
    larder.write("a.csv", f"id\n{past}\n")
    capped.refuses(*building("a.csv", "--key", f"id:{rule}"), words=["line 2", f"limit of {limit}"])
    capped.refuses("lookup", "a.csv", "--with", "c.larder", words=["line 2", f"limit of {limit}"])


def test_rows_searched_for_the_header(capped, larder):
    assert capped.passes(*through(larder.write("a.csv", "title\n" * 999 + "id,v\n1,a\n"))) == "id,v\n1,a\n"
    larder.write("a.csv", "title\n" * 1000 + "id,v\n1,a\n")
    capped.refuses(*through("a.csv"), words=["1,000", "--header-row"])
    assert capped.passes("lookup", "a.csv", "--header-row", 1001, *passing("id")) == "id,v\n1,a\n"


@pytest.mark.parametrize(("name", "around", "outer"), [("a.jsonl", '\n{"id":%s}', 1), ("a.json", '[\n{"id":%s}]', 2)])
def test_json_depth(capped, larder, name, around, outer):
    def nested(depth):
        return larder.write(name, around % ("[" * (depth - outer) + "]" * (depth - outer)))

    assert capped.passes(*through(nested(512))).count("[") == 512 - outer
    for depth in 513, 5_000_000:
        capped.refuses(*through(nested(depth)), words=[name, "512"])


def test_a_reference_larger_than_memory_is_compiled_on_disk(capped, larder, monkeypatch):
    temporary = larder.folder / "tmp"
    monkeypatch.setenv("TMPDIR", str(temporary))
    larder.write("r.csv", "id,v\n" + "".join(f"{n},{n:0>999}\n" for n in range(100_000)))
    lookup = ["lookup", larder.write("in.csv", "id\n99999\n"), "--with", "r.csv", "--key", "id"]
    capped.refuses(*lookup, "--memory", "4M", words=["cannot create a temporary file in", "tmp"])
    temporary.mkdir()
    assert capped.passes(*lookup, "--memory", "4M", memory=80 * MIB) == f"id,v\n99999,{99999:0>999}\n"
    assert not list(temporary.iterdir())
    if not capped.sanitized:
        capped.refuses(*lookup, words=["memory"], memory=80 * MIB)
