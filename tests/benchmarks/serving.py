"""`skillpm mcp` with 2,000 skills, as the package's own client sees it."""

import random
import re
import statistics
import time
from pathlib import Path

from skillpm.index.words import COMMON_WORDS
from tests.benchmarks.lab import require, table
from tests.support.mcp_client import connect

SKILLS = 2000
MOST_SECONDS = 0.020
MOST_BYTES = 150e6


def serving(lab):
    """Each skill has a description of 40 words, a body of 8 kB and four further files."""
    machine, noise = lab.machine(), random.Random(0)
    words = ["".join(noise.choices("etaoinshrdlucmfw", k=noise.randint(4, 11))) for _ in range(10_000)]
    # As in prose, a few words are in nearly every text, and those are "the", "and" and the like.
    words = [*sorted(COMMON_WORDS), *words]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def text(length):
        return " ".join(noise.choices(words, weights, k=length))

    for number in range(SKILLS):
        files = {f"references/{part}.md": f"Part {part} of {number}.\n" * 100 for part in range(4)}
        files["SKILL.md"] = f"---\nname: skill-{number}\ndescription: {text(40)}\n---\n{text(950)}\n"
        machine.write({f"many/skill-{number}/{path}": data for path, data in files.items()})
    lab.measure(machine, "skillpm install ./many --all --only mcp")

    pid_file = lab.root / "pid"
    started = time.perf_counter()
    with connect(machine, prelude=f"import os; print(os.getpid(), file=open({str(pid_file)!r}, 'w'))") as call:
        rows = [["Start, to the handshake", f"{time.perf_counter() - started:.2f} s"]]
        rows.append(["The first search, which checks every skill", f"{_time(call, 'search_skills', query='x'):.2f} s"])
        searches = [_time(call, "search_skills", query=text(5)) for _ in range(30 * lab.runs)]
        rows.append(["A search after that", _spread(searches)])
        idle = [_time(call, "search_skills", query="") for _ in range(30 * lab.runs)]
        rows.append(["The same with no words to rank", _spread(idle)])
        loads = [_time(call, "load_skill", name=f"skill-{number}") for number in range(30 * lab.runs)]
        rows.append(["`load_skill`", _spread(loads)])
        lab.measure(machine, "skillpm remove skill-0")
        rows.append(["The first search after a change", f"{_time(call, 'search_skills', query='x'):.2f} s"])
        status = Path(f"/proc/{pid_file.read_text().strip()}/status").read_text()
    memory = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024
    table([f"`skillpm mcp` with {SKILLS:,} skills", "Result"], *rows, ["Peak memory", f"{memory / 1e6:.0f} MB"])
    require(statistics.median(searches) < MOST_SECONDS, "a search takes over 20 ms")
    require(memory < MOST_BYTES, "the server takes over 150 MB")


def _time(call, tool, **arguments):
    started = time.perf_counter()
    call(tool, **arguments)
    return time.perf_counter() - started


def _spread(seconds):
    slow = statistics.quantiles(seconds, n=20)[-1]
    return f"{statistics.median(seconds) * 1000:.0f} ms; one in twenty over {slow * 1000:.0f} ms"
