"""What a case measured, and how figures are shown and saved."""

import json
import os
import platform
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any


@dataclass
class Result:
    """Less is always better. A goal is one of `target`, `within` and `limit`."""

    title: str
    value: float
    unit: str = "s"  # or "B"
    peers: dict[str, float] = field(default_factory=dict)
    target: float | None = None  # the best peer's figure is at least this many times ours
    within: float | None = None  # ours is at most this many times the peer's
    limit: float | None = None  # ours is at most this
    note: str = ""
    floor: float | None = None  # what the disk alone takes; shown beside the peers, but no peer

    @property
    def best_peer(self) -> str:
        return min(self.peers, key=lambda name: self.peers[name])

    @property
    def gain(self) -> float:
        return self.peers[self.best_peer] / self.value

    def goal(self) -> tuple[str, bool]:
        if self.target is not None:
            return f"≥ {self.target:g}x", self.gain >= self.target
        if self.within is not None:
            return f"≤ {self.within:g}x", 1 / self.gain <= self.within
        if self.limit is not None:
            return f"≤ {amount(self.limit, self.unit)}", self.value <= self.limit
        return "", True

    def beside(self, most_peers: int | None = None) -> str:
        figures = sorted(self.peers.items(), key=lambda peer: peer[1])[:most_peers]
        if self.floor is not None:
            figures.append(("the disk alone", self.floor))
        return "; ".join(f"{name}: {amount(value, self.unit)}" for name, value in figures)

    def cells(self) -> list[str]:
        """One for each of HEADINGS."""
        ratio = ""
        if self.peers:
            ratio = f"{1 / self.gain:.2f}x as much" if self.within else f"{self.gain:.1f}x"
        goal, met = self.goal()
        return [self.title, amount(self.value, self.unit), self.beside(1), ratio, goal if met else f"{goal}, missed"]


HEADINGS = ["Work", "larder", "Beside", "Ratio", "Target"]
SCALES: dict[str, list[tuple[float, str]]] = {
    "s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
    "B": [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB"), (1, "B")],
}


def amount(value: float, unit: str = "s") -> str:
    scale, name = next((step for step in SCALES[unit] if value >= step[0]), SCALES[unit][-1])
    scaled = value / scale
    return f"{scaled:.0f} {name}" if scaled >= 100 else f"{scaled:.3g} {name}"


def count(rows: int) -> str:
    """10000000 is 10M."""
    for scale, suffix in ((1_000_000, "M"), (1000, "k")):
        if rows >= scale and rows % scale == 0:
            return f"{rows // scale}{suffix}"
    return str(rows)


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())
    memory = amount(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), "B")
    versions = {package.name.lower(): package.version for package in metadata.distributions()}
    peers = [f"{name} {versions[name]}" for name in ("duckdb", "polars") if name in versions]
    return ", ".join([model, f"{len(os.sched_getaffinity(0))} cores", memory, f"Linux {platform.release()}", *peers])


def load(path: Path) -> dict[str, Any]:
    saved: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}
    return saved


def save(path: Path, suite: str, title: str, case: str, result: Result) -> None:
    """Replaces this case's figures, and keeps the others'."""
    saved = load(path)
    saved["machine"] = describe_machine()
    saved.setdefault("suites", {}).setdefault(suite, {"title": title, "cases": {}})["cases"][case] = asdict(result)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n")
