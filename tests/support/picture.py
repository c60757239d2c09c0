"""Draws docs/stop.svg from a real stop. Run it as `cd tests && python -m support.picture`."""

import itertools
import shutil
import sys
import tempfile
from html import escape
from pathlib import Path

from support.driver import PROGRAMS, ROOT, ZXREPL
from support.terminal import Terminal

COLUMNS, CELL, LINE, MARGIN = 88, 8.4, 19, 16
INK, PAPER = "#dadada", "#1c1c1c"


def main():
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        shutil.copy(PROGRAMS / "orders.py", directory)
        Path(directory, "config.toml").write_text('theme = "dark"')
        env = {"ZXREPL_RUNTIME_DIR": directory, "ZXREPL_CONFIG": f"{directory}/config.toml", "NO_COLOR": ""}
        env |= {"XDG_STATE_HOME": directory, "ZXREPL_SESSION": "shop", "VIRTUAL_ENV": sys.prefix}
        repl = Terminal([ZXREPL, "orders.py", "-b", "26"], columns=COLUMNS, rows=100, env=env, cwd=directory)
        try:
            repl.ready()
            repl("continue")
            first = repl.screen.cursor.y
            repl("next")
            repl("print items")
            rows = [[repl.screen.buffer[y][x] for x in range(COLUMNS)] for y in range(first, len(repl.lines))]
        finally:
            repl.enter("shutdown")
            repl.exit_status()
    (ROOT / "docs" / "stop.svg").write_text("\n".join(drawing(rows)) + "\n", "utf-8")


def drawing(rows):
    size = f'width="{COLUMNS * CELL + 2 * MARGIN:.0f}" height="{len(rows) * LINE + 2 * MARGIN}"'
    font = 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    yield "<title>zxrepl, stopped after a step: source, locals with one change marked, callers, a value</title>"
    yield f'<rect {size} rx="8" fill="{PAPER}"/>'
    for y, row in enumerate(rows):
        x = 0
        # A word at a time, each in its own place, so that the columns hold in any font.
        for (look, is_blank), cells in itertools.groupby(row, lambda cell: (cell._replace(data=""), cell.data == " ")):
            word = "".join(cell.data for cell in cells)
            left, top, width = f"{MARGIN + x * CELL:.1f}", MARGIN + y * LINE, f"{len(word) * CELL:.1f}"
            ink, paper = (
                (INK if look.fg == "default" else f"#{look.fg}"),
                (None if look.bg == "default" else f"#{look.bg}"),
            )
            if look.reverse:
                ink, paper = paper or PAPER, ink
            if paper:
                edges = 'shape-rendering="crispEdges"'
                yield f'<rect x="{left}" y="{top}" width="{width}" height="{LINE}" fill="{paper}" {edges}/>'
            if not is_blank:
                weight = ' font-weight="bold"' * look.bold + ' opacity=".55"' * look.italics
                yield f'<text x="{left}" y="{top + 14}" textLength="{width}" fill="{ink}"{weight}>{escape(word)}</text>'
            x += len(word)
    yield "</svg>"


if __name__ == "__main__":
    main()
