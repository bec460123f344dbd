#!/usr/bin/env python3
"""Draws each picture in docs/understand/benchmarks.md from the table that follows it.

A panel is drawn for each column, with a bar for the first number in each cell.
"""

import re
from html import escape
from pathlib import Path
from statistics import median

PAGE = Path(__file__).resolve().parent.parent / "docs/understand/benchmarks.md"
PICTURE_AND_TABLE = re.compile(r"^!\[(.*)]\((.*\.svg)\)\n\n((?:\|.*\n)+)", re.MULTILINE)
LABEL_WIDTH = 150
PANEL_WIDTH = 180
BAR_WIDTH = 120
ROW_HEIGHT = 22
FIRST_ROW = 60
# A collapsed run would otherwise flatten all the other bars.
LONGEST_OVER_MEDIAN = 6


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def panel(x: int, title: str, names: list[str], cells: list[str]) -> list[str]:
    labels = [cell.split()[0] for cell in cells]
    values = [float(label.replace(",", "")) for label in labels]
    longest = min(max(values), LONGEST_OVER_MEDIAN * median(values))
    shapes = [text(x, FIRST_ROW - 12, title, 'font-weight="bold"')]
    for row, (name, label, value) in enumerate(zip(names, labels, values, strict=True)):
        y = FIRST_ROW + row * ROW_HEIGHT
        width = BAR_WIDTH * min(value, longest) / longest
        end = "l7 8l-7 8" if value > longest else "v16"
        colour = "#0072b2" if "Warmpath" in name else "#999"
        shapes.append(f'<path d="M{x} {y}h{width:.0f}{end}H{x}z" fill="{colour}"/>')
        shapes.append(text(x + width + 10, y + 12, label))
    return shapes


def picture(title: str, table: str) -> str:
    header, _, *rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()]
    names = [row[0] for row in rows]
    size = f"{LABEL_WIDTH + PANEL_WIDTH * (len(header) - 1)} {FIRST_ROW + ROW_HEIGHT * len(rows) + 8}"
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(8, 20, title, 'font-size="14" font-weight="bold"'),
    ]
    for row, name in enumerate(names):
        shapes.append(text(LABEL_WIDTH - 8, FIRST_ROW + row * ROW_HEIGHT + 12, name, 'text-anchor="end"'))
    for column, heading in enumerate(header[1:]):
        shapes += panel(LABEL_WIDTH + column * PANEL_WIDTH, heading, names, [row[column + 1] for row in rows])
    return "\n".join([*shapes, "</svg>\n"])


if __name__ == "__main__":
    for title, name, table in PICTURE_AND_TABLE.findall(PAGE.read_text(encoding="utf-8")):
        PAGE.with_name(name).write_text(picture(title, table), encoding="utf-8")
