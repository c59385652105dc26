"""Adds the golden caches that are missing: /usr/bin/python3 tests/golden/make.py

It never changes one that exists, because users have files like it.
"""

import datetime
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl
import zstandard

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from cases import CASES, FOLDER, Case  # noqa: E402

from spec.keys import varint  # noqa: E402
from spec.reader import Cache, Fields, seal  # noqa: E402

LARDER = Path(os.environ.get("LARDER", ROOT / "build/release/larder")).resolve()


def larder(*arguments, stdin=""):
    env = {**os.environ, "SOURCE_DATE_EPOCH": "1700000000"}
    done = subprocess.run([LARDER, *arguments], input=stdin.encode(), capture_output=True, env=env, check=False)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def build(case):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "c.larder")
        status, _, message = larder("build", "-", *case.options.split(), "-o", path, stdin=case.source())
        assert status == 0, message
        return path.read_bytes()


def with_kinds():
    """From a workbook, whose cells have kinds: a column of text, one of mixed values, and one with dates."""
    book = openpyxl.Workbook()
    for row in ["id", "mixed", "when"], ["a", 7, datetime.date(2024, 3, 4)], ["b", True, "never"], ["c", "seven", 1.5]:
        book.active.append(row)
    with tempfile.TemporaryDirectory() as folder:
        book.save(Path(folder, "kinds.xlsx"))
        status, _, message = larder("build", Path(folder, "kinds.xlsx"), "--key", "id", "-o", Path(folder, "c.larder"))
        assert status == 0, message
        return Path(folder, "c.larder").read_bytes()


def directory_at(data):
    return Fields(data, 24).number(8)


def rewritten(data, change=lambda sections: sections, version=1):
    """The file with other sections or another version, and sound seals."""
    at = directory_at(data)
    directory, sections = Fields(data[at + 4 : -64]), []
    while directory.at < len(directory.data):
        sections.append((directory.varint(), directory.varint(), directory.text()))
    body = b"".join(
        varint(kind) + varint(flags) + varint(len(text) + 1) + text for kind, flags, text in change(sections)
    )
    header = version.to_bytes(4, "little") + (at + 4 + len(body) + 64).to_bytes(8, "little") + data[24:64]
    return data[:8] + seal(header, 8) + header + data[64:at] + seal(body, at) + body + bytes(64)


def with_content(data, wanted, change):
    return rewritten(
        data, lambda old: [(kind, flags, change(text) if kind == wanted else text) for kind, flags, text in old]
    )


def with_codec_2(content):
    fields = Fields(content)
    for _ in range(4):
        fields.varint()
    return content[: fields.at] + b"\2" + content[fields.at + 1 :]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def with_overlapping_blocks():
    """The first block keeps its first row, and then has one that runs over the rows of the second."""
    chance = random.Random(1)
    rows = [[str(n), f"{chance.getrandbits(120):030x}"] for n in range(400)]
    data = build(Case("--key id --compress", "id,v", rows))
    codec = Fields(Cache(data).codec)
    shift, blocks_size = [codec.varint() for _ in range(4)][2:]
    end = Fields(data, 64 + blocks_size + 8).number(8)
    fields = [rows[0][0].encode(), b"", rows[0][1].encode(), b"\xff" * (2 << shift)]
    frame = zstandard.compress(bytes([64, 2, 1, 2]) + b"".join(varint(len(f)) for f in fields) + b"".join(fields))
    gap = end - 64 - 4 - len(frame) - 8
    body = frame + b"\x50\x2a\x4d\x18" + gap.to_bytes(4, "little") + bytes(gap)  # a frame that zstd skips
    return data[:64] + seal(body, 0) + body + data[end:], rows


def variants(plain, packed, tree):
    first_node = tree.index(Cache(tree).indexes[0].shards[0].region)
    second_row = Cache(plain).row_at(64)[1]
    third_row = Cache(plain).row_at(second_row)[1]
    return {
        "optional-section": rewritten(plain, lambda old: [old[0], (99, 0, b"from the future"), *old[1:]]),
        "longer-section": with_content(plain, 4, lambda content: content + b"from the future"),
        "newer-version": rewritten(plain, version=2),
        "required-section": rewritten(plain, lambda old: [*old, (99, 1, b"from the future")]),
        "unknown-codec": with_content(packed, 3, with_codec_2),
        "unknown-index": with_content(plain, 4, lambda content: b"\5" + content[1:]),
        "other-unicode": with_content(plain, 1, lambda content: content.replace(b"14.0.0", b"99.0.0")),
        "cut-off": plain[:-1],
        "extended": plain + b"\0",
        "damaged-header": flipped(plain, 40),
        "damaged-directory": flipped(plain, directory_at(plain) + 10),
        "damaged-row": flipped(plain, plain.index(b"plain")),
        "damaged-bucket": flipped(plain, directory_at(plain) - 1),
        "damaged-node": flipped(tree, first_node + 11),
        "damaged-block": flipped(packed, 80),
        "moved-row": plain[:64] + plain[second_row:third_row] + plain[64:second_row] + plain[third_row:],
    }


def main():
    FOLDER.mkdir(exist_ok=True)
    made = {name: build(case) for name, case in CASES.items()} | {"kinds": with_kinds()}
    for name, data in (made | variants(made["equal"], made["equal-zstd"], made["cidr"])).items():
        path = FOLDER / f"{name}.larder"
        if not path.exists():
            path.write_bytes(data)
            print(f"added {path}")


if __name__ == "__main__":
    main()
