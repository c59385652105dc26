"""The benchmarks' figures mean something only if their data is as described, and a wrong answer is caught."""

import csv
from xml.etree import ElementTree

import pytest

from bench import data, disk, report, results
from bench.harness import Bench, Contender
from bench.results import Result


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(data, "FOLDER", tmp_path / "data")


def rows_of(table):
    with table.path.open(newline="") as file:
        return list(csv.DictReader(file))


def writer(name, text):
    return Contender(name, lambda output: output.write_text(text))


@pytest.mark.parametrize("key", ["int", "text"])
def test_data_is_as_described(key):
    reference, orders = data.reference(20_000, key), data.orders(20_000, 20_000, key)
    keys = [row["key"] for row in rows_of(reference)]
    assert len(set(keys)) == 20_000
    assert keys != sorted(keys)
    known = set(keys)
    assert sum(row["key"] in known for row in rows_of(orders)) == pytest.approx(18_000, abs=200)
    for table in (reference, orders):
        text = table.path.read_bytes()
        assert 50 <= len(text) / table.rows <= 70
        assert b'"' in text
        assert not text.isascii()


@pytest.mark.parametrize("style", ["crlf", "quoted"])
def test_styles_hold_the_same_rows(style):
    clean, styled = data.reference(1000), data.reference(1000, style=style)
    assert styled.path.read_bytes() != clean.path.read_bytes()
    assert rows_of(styled) == rows_of(clean)


def test_order_and_quoting_may_differ(tmp_path):
    bench = Bench("test", 1, tmp_path, reuse_peers=False)
    result = bench.race("title", writer("larder", "1,a\n2,b\n"), [writer("peer", '2,"b"\n1,a\n')], target=2)
    assert list(result.peers) == ["peer"]


@pytest.mark.parametrize("wrong", ["1,a\n", "1,b\n2,a\n", "1,a\n2,b\n2,b\n", "1,a\n2,B\n"])
def test_a_wrong_answer_fails_the_case(tmp_path, wrong):
    bench = Bench("test", 1, tmp_path, reuse_peers=False)
    with pytest.raises(RuntimeError, match="the results differ"):
        bench.race("title", writer("larder", wrong), [writer("peer", "1,a\n2,b\n")])


def test_the_floor_is_shown_but_is_no_peer(tmp_path):
    assert disk.floor(tmp_path, 3 << 20, replacing=True) > 0
    assert not list(tmp_path.iterdir())
    cells = Result("a", 1.0, peers={"peer": 3.0}, target=2, floor=0.5).cells()
    assert cells[2:] == ["peer: 3 s; the disk alone: 500 ms", "3.0x", "≥ 2x"]


def test_report_judges_by_the_best_peer(tmp_path):
    path = tmp_path / "results.json"
    results.save(path, "core", "Core", "int", Result("a < b", 1.0, peers={"slow": 9.0, "fast": 5.0}, target=6))
    results.save(path, "core", "Core", "text", Result("c", 0.0012, peers={"plain": 0.001}, within=1.3))
    table = report.markdown(results.load(path))
    assert "| a < b | 1 s | fast: 5 s; slow: 9 s | 5.0x | ≥ 6x, missed |" in table
    assert "| c | 1.2 ms | plain: 1 ms | 1.20x as much | ≤ 1.3x |" in table
    assert "a < b" in ElementTree.fromstring(report.chart(results.load(path))).itertext()
