"""Fails the Nth call of each kind in whole runs of the command. inject.c says how."""

import gzip
import io
import os
import re
import shutil
import signal
import tempfile
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import CAUSES, LARDER, files, larder, spread, table

# The quick form tries each N up to these counts, and past them as many, evenly spread.
QUICK = {"once": 40, "onward": 3, "kill": 8}
EVERY_INDEX = "--key id --key group --range low,high --key group --as-of day --key group --cidr net"
EVERY_INDEX += " --key group --prefix name --key group:nocase --duplicates all"
ROUTES = "--if-missing to:missing.csv --rejects rejects.csv --stats stats.json --report report.html"

RUNS = {
    "build": "build rows.csv --key id -o c.larder",
    "first build": "build rows.csv --key id -o first.larder",
    "every index": f"build rows.csv {EVERY_INDEX} -o c.larder",
    "overlaps": "build rows.csv --key group --range low,id --overlaps narrowest "
    "--key group --range low,id --overlaps all -o c.larder",
    "compressed": "build many.csv --key id --compress -o c.larder",
    "spilled": f"build many.csv {EVERY_INDEX} --memory 64K -o c.larder",
    "threads": "build many.csv --key id --compress --memory 64K --threads 3 -o c.larder",
    "duplicate": "build rows.csv --key group -o c.larder",
    "shrink": "build changes.csv --key id -o c.larder",
    "update": "update c.larder changes.csv",
    "update compressed": "update z.larder changes.csv --delete --threads 3",
    "lookup": f"lookup orders.csv --with c.larder --take name {ROUTES} -o out.csv -o new.jsonl -o -",
    "text reference": "lookup orders.csv --with rows.csv.gz --key id:number --if-missing drop --distinct "
    "--if-invalid drop --with map:1=one --on id --default value=no -o out.csv.gz -o new.csv.zst --threads 3",
    "json": "lookup orders.jsonl --with rows.json --on id --if-missing keep --status s -o new.json",
    "probes": "lookup rows.csv --with z.larder --take name=other --with all.larder --index group --at low --take=",
    "miss": "lookup orders.csv --with c.larder --rejects rejects.csv --stats stats.json -o out.csv",
    "repeated keys": "lookup repeats.csv --with z.larder --with rows.csv --key name,id --take day=again -o out.csv",
    "reference on disk": "lookup orders.csv --with many.csv --key id --memory 64K --if-missing drop -o out.csv",
    "cache as input": "lookup z.larder --with c.larder --compare name --if-missing drop -o out.csv",
    "workbook": "lookup orders.csv --with rows.xlsx --on id --if-missing keep -o out.xlsx",
    "other sheet": "dump rows.csv -o rows.xlsx#Other",
    "get": "get z.larder 7",
    "info": "info all.larder --json",
    "verify": "verify all.larder",
    "diff": "diff c.larder z.larder -o out.csv",
}
STATUSES = {"duplicate": 1, "shrink": 1, "miss": 1, "diff": 1, "other sheet": 2}
ON_A_BASIC_SYSTEM = ["build", "spilled", "update", "lookup"]


def rows(numbers):
    return table(
        "id,group,low,high,day,net,name",
        (
            f'{n},g{n % 3},{-2 * n - 1},{-2 * n},{1000 + n}-01-01,10.{n // 256}.{n % 256}.0/24,"Zoë, {n}"'
            for n in numbers
        ),
    )


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """The folder that every run starts from."""
    folder = tmp_path_factory.mktemp("start")
    texts = {
        "rows.csv": rows(range(60)),
        "many.csv": rows(range(3000)),
        "changes.csv": rows([3, 70]),
        "orders.csv": table("id,n", ["1,a", "07,b", "1,c", "900,d", "900,e", "x,f", "59,g"]),
        "repeats.csv": table("id", (str(n % 50) for n in range(11_000))),
        **dict.fromkeys(["out.csv", "out.csv.gz", "missing.csv", "rejects.csv", "stats.json"], "old\n"),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "rows.csv.gz").write_bytes(gzip.compress(texts["rows.csv"].encode()))
    larder(folder, "build - --key id:number -o c.larder", input=rows(range(1, 61)))
    larder(folder, "build rows.csv --key id --compress -o z.larder")
    larder(folder, "build rows.csv --key id --key group --range low,high --compress -o all.larder")
    larder(folder, "update z.larder changes.csv")
    larder(folder, "dump rows.csv -o rows.json -o rows.xlsx")
    larder(folder, "dump orders.csv -o orders.jsonl")
    return folder


class Run:
    """One run in a copy of the starting folder."""

    def __init__(self, start, line, basic=False, fault=None):
        self.env = {**os.environ, "SOURCE_DATE_EPOCH": "1700000000", **({"FAULT_SYSTEM": "basic"} if basic else {})}
        self.line = line if "--threads" in line or line.startswith(("get", "info")) else f"{line} --threads 1"
        with tempfile.TemporaryDirectory(dir=start.parent) as scratch:
            self.folder, self.trace_path = Path(scratch, "work"), Path(scratch, "trace")
            shutil.copytree(start, self.folder, copy_function=os.link)  # nothing may be written in place
            self.done = self.call({"FAULT": fault} if fault else {})
            self.trace = self.trace_path.read_text().splitlines()
            self.files = files(self.folder)
            if self.done.returncode == -signal.SIGKILL and any(name.startswith(".") for name in self.files):
                self.call({})
            self.names_after_a_rerun = set(files(self.folder))

    def call(self, more):
        env = {**self.env, **more, "FAULT_TRACE": str(self.trace_path), "TMPDIR": str(self.folder)}
        return larder(self.folder, self.line, None, [LARDER.with_name("larder_faulty")], env=env, errors="replace")


def meaning(name, content):
    """What a file says, without its times, and however it is packed."""
    if name.endswith(".xlsx"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {part: archive.read(part) for part in archive.namelist()}
    if name in ("stats.json", "report.html"):
        return re.sub(rb'seconds": *[\d.e-]+|[\d.]+ (ms|s|seconds?|minutes?)\b|[\d-]{10}[ T][\d:]+', b"", content)
    return content


def check(run, before, clean, kind, how):
    status, message = run.done.returncode, run.done.stderr
    assert "Sanitizer" not in message and "runtime error" not in message
    assert not [line for line in run.trace if line.startswith("leak")]

    killed = how == "kill" and "fired" in run.trace
    names = run.names_after_a_rerun if killed else set(run.files)
    assert set(before) <= names <= set(clean.files), "a file is lost or stray"
    changed = {name for name in clean.files if run.files.get(name) != before.get(name)}
    for name in changed:
        if run.files[name] != clean.files[name] and b"search for a cause failed" not in run.files[name]:
            assert meaning(name, run.files[name]) == meaning(name, clean.files[name])

    if killed:
        assert status == -signal.SIGKILL
        assert kind in ("link", "rename", "sync") or not changed
    elif status == clean.done.returncode:
        assert changed == {name for name in clean.files if clean.files[name] != before.get(name)}
        assert re.sub(r'age_seconds": *\d+', "", run.done.stdout) == re.sub(
            r'age_seconds": *\d+', "", clean.done.stdout
        )
        assert kind != "sync", "a failed sync went unreported"
    else:
        assert status == 3
        assert "larder: " in message and CAUSES[kind] in message
        assert clean.done.stdout.startswith(run.done.stdout)
        listed = re.findall(r'"(\S+)" was published', message)
        listed += [name for names in re.findall(r"Already published: (.*)", message) for name in names.split(", ")]
        assert changed == set(listed) - {"standard output"}
        assert kind in ("link", "rename", "sync", "open") or not changed


@pytest.mark.parametrize(
    ("name", "basic"), [(name, False) for name in RUNS] + [(name, True) for name in ON_A_BASIC_SYSTEM]
)
def test_the_nth_call_fails(start, name, basic):
    before = files(start)
    clean = Run(start, RUNS[name], basic)
    assert clean.done.returncode == STATUSES.get(name, 0), clean.done.stderr
    assert set(clean.trace) <= set(CAUSES)
    if basic:
        check(clean, before, Run(start, RUNS[name]), None, None)
    faults = [
        (kind, n, how)
        for kind, count in Counter(clean.trace).items()
        for how, most in QUICK.items()
        if (how != "kill" or kind in ("write", "sync", "link", "rename")) and not (basic and kind == "memory")
        for n in spread(count, most)
    ]

    def attempt(fault):
        kind, n, how = fault
        run = Run(start, RUNS[name], basic, f"{kind} {n} {how}")
        # With threads, the count of calls varies from run to run.
        assert "fired" in run.trace or "--threads" in RUNS[name], fault
        try:
            check(run, before, clean, kind if "fired" in run.trace else None, how)
        except AssertionError as failure:
            return f"FAULT='{kind} {n} {how}': {str(failure)[:300]}\n{run.done.stderr[:1500]}"
        return None

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = [failure for failure in pool.map(attempt, faults) if failure]
    print(f"{len(faults)} faults in {dict(Counter(clean.trace))}")
    assert files(start) == before
    if failures:
        pytest.fail(f"{len(failures)} of {len(faults)} for: larder {clean.line}\n" + "\n".join(failures[:8]), False)


def test_every_kind_of_call_is_reached(start):
    assert set(Run(start, RUNS["threads"]).trace) == set(CAUSES)


def test_a_small_memory_does_spill(start):
    spilled, held = (Run(start, RUNS["spilled"].replace("64K", size)) for size in ("64K", "1G"))
    assert spilled.trace.count("open") > held.trace.count("open")
    assert spilled.files == held.files


def test_a_sync_that_fails_while_a_large_file_is_written_is_reported(tmp_path):
    """The system reports a lost write once, so the last sync would succeed."""
    folder = tmp_path / "start"
    folder.mkdir()
    (folder / "large.csv").write_text(table("id,text", (f"{n},{'x' * 1000}" for n in range(6000))))
    line = "build large.csv --key id -o c.larder"
    assert Run(folder, line).trace.count("sync") == 3  # early, last, and the folder
    failed = Run(folder, line, fault="sync 1 once")
    assert failed.done.returncode == 3 and CAUSES["sync"] in failed.done.stderr
    assert list(failed.files) == ["large.csv"]
    assert "c.larder" in Run(folder, line, fault="thread 1 onward").files


@pytest.mark.parametrize(("name", "outputs"), [("build", 1), ("update", 1), ("text reference", 2)])
def test_all_is_synced_before_anything_is_named_and_the_folder_after(start, name, outputs):
    steps = " ".join(call for call in Run(start, RUNS[name]).trace if call in ("write", "sync", "link", "rename"))
    assert re.fullmatch(rf"((write )*sync ){{{outputs}}}(link (link rename )?sync ?){{{outputs}}}", steps)
