"""Turns saved figures into the Markdown tables and the chart of docs/performance.md."""

from html import escape
from pathlib import Path
from typing import Any

from bench import results
from bench.results import HEADINGS, Result, amount

FIRST_SUITES = ["core", "library", "keys"]
CHARTED = [
    "core/int",
    "core/text",
    "core/small-text",
    "core/build-text",
    "keys/as-of",
    "keys/five",
    "library/find-text",
]
WIDTH, LABEL_WIDTH, LONGEST_BAR, LINE = 760, 170, 440, 20


def saved_results(saved: dict[str, Any]) -> dict[str, Result]:
    return {
        f"{suite}/{case}": Result(**fields)
        for suite, content in saved["suites"].items()
        for case, fields in content["cases"].items()
    }


def table_row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def markdown(saved: dict[str, Any]) -> str:
    lines = [f"Measured on: {saved['machine']}."]
    for suite in sorted(saved["suites"], key=lambda name: [*FIRST_SUITES, name].index(name)):
        content = saved["suites"][suite]
        lines += ["", f"## {content['title']}", "", f"`./dev bench {suite}`", ""]
        lines += [table_row(HEADINGS), table_row(["---", "---:", "---", "---:", "---"])]
        notes = []
        for fields in content["cases"].values():
            result = Result(**fields)
            cells = result.cells()
            cells[2] = result.beside()
            lines.append(table_row(cells))
            if result.note:
                notes.append(f"- {result.title}. {result.note}")
        if notes:
            lines += ["", *notes]
    return "\n".join(lines) + "\n"


def bars(result: Result, top: int) -> list[str]:
    """A title, then a line for each contender, on a scale of their own."""
    figures = [("larder", result.value), *sorted(result.peers.items(), key=lambda peer: peer[1])]
    scale = LONGEST_BAR / max(value for _, value in figures)
    shapes = [f'<text x="16" y="{top}" font-weight="600">{escape(result.title)}</text>']
    for line, (name, value) in enumerate(figures, 1):
        y, length = top + line * LINE, value * scale
        colour, gain = ("#1a7f64", f", {result.gain:.1f}x as fast") if line == 1 else ("#aab2bb", "")
        shapes += [
            f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{y - 12}" width="{length:.1f}" height="15" rx="2" fill="{colour}"/>',
            f'<text x="{LABEL_WIDTH + length + 6:.1f}" y="{y}">{amount(value, result.unit)}{gain}</text>',
        ]
    return shapes


def chart(saved: dict[str, Any]) -> str:
    found = saved_results(saved)
    shapes, top = [], 28
    for result in (found[name] for name in CHARTED if name in found):
        shapes += bars(result, top)
        top += (len(result.peers) + 2) * LINE + 14
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + 12}" width="{WIDTH}" role="img" '
            'font-family="sans-serif" font-size="13" fill="#1f2328">',
            "<title>Times of larder and its peers</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *shapes,
            f'<text x="16" y="{top}" fill="#59636e">Shorter is better. Each group has its own scale.</text>',
            "</svg>\n",
        ]
    )


def write(source: Path, chart_path: Path) -> None:
    saved = results.load(source)
    if not saved:
        raise SystemExit(f"there are no figures in {source}: run ./dev bench first")
    chart_path.write_text(chart(saved))
    print(markdown(saved), end="")
