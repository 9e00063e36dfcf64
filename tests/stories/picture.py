"""Records commands on a terminal, and draws them as an SVG."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from xml.sax.saxutils import escape

from tests.support.needs import need

COLUMNS = 90
COLUMN_WIDTH, LINE_HEIGHT, GAP, MARGIN = 8.5, 19, 8, 20
STYLES = {
    "1": 'font-weight="bold"',
    "2": 'fill="#9198a1"',
    "31": 'fill="#ff7b72"',
    "32": 'fill="#56d364"',
    "33": 'fill="#e3b341"',
    "36": 'fill="#56d4dd"',
}
STYLED = re.compile(r"\x1b\[(\d+)m(.*?)\x1b\[0m")
# A spinner shows only when a fetch is slow, and is wiped from the screen afterwards.
PROGRAM = """
from skillpm.__main__ import main
from skillpm.cli.render import terminal
terminal._SPINNER_DELAY += 3600
main()
"""


def record(machine, command):
    """The command and the lines that it prints, with their colours."""
    need("a terminal")
    env = machine.env | {"PYTHON": sys.executable, "PROGRAM": PROGRAM, "TERM": "xterm", "COLUMNS": str(COLUMNS)}
    shell = ["bash", "-c", f'skillpm() {{ "$PYTHON" -P -c "$PROGRAM" "$@"; }}; {command}']
    ours, theirs = os.openpty()
    screen = b""
    with subprocess.Popen(shell, cwd=machine.project, env=env, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while data := os.read(ours, 65536):
                screen += data
    os.close(ours)
    return [f"\x1b[2m$\x1b[0m \x1b[1m{command}\x1b[0m", *screen.decode().splitlines()]


def draw(recordings):
    texts, y = [], MARGIN - GAP / 2
    for lines in recordings:
        for line in lines:
            assert len(STYLED.sub(r"\2", line)) <= COLUMNS, f"too wide for the picture: {line}"
            y += LINE_HEIGHT
            texts.append(f'<text x="{MARGIN}" y="{y:g}" xml:space="preserve">{_coloured(line)}</text>\n')
        y += GAP
    size = f'width="{COLUMNS * COLUMN_WIDTH + 2 * MARGIN:g}" height="{y + MARGIN - GAP:g}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" fill="#e6edf3" font-size="14"'
        ' font-family="ui-monospace, Menlo, Consolas, monospace">\n'
        "<title>skillpm in a terminal</title>\n"
        f'<rect {size} rx="8" fill="#0d1117"/>\n'
        f"{''.join(texts)}</svg>\n"
    )


def _coloured(line):
    return STYLED.sub(lambda match: f"<tspan {STYLES[match[1]]}>{match[2]}</tspan>", escape(line))
