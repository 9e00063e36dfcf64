"""`list --usage` on a gigabyte of agents' records."""

import json

from tests.benchmarks.lab import require, table
from tests.support.builders import skill
from tests.support.records import claude_use, codex_read, line

SESSIONS = 500
OUTPUT = 'def area(shape):\n    return shape["width"] * shape["height"]  # of a skill\n'


def usage(lab):
    """Each session has 2 MB in lines of 0.4 to 60 kB, and ten uses. One line has 150 MB."""
    machine = lab.machine()
    for number in range(135):
        machine.write(skill(f"s{number}"))
    machine("install ./skills -s '*' -a claude-code codex")
    talk = "".join(line(60, type="user", message={"content": OUTPUT * size}) for size in [4] * 100 + [40] * 30 + [800])
    claude, codex = machine.home / ".claude/projects/p", machine.home / ".codex/sessions"
    claude.mkdir(parents=True)
    codex.mkdir(parents=True)
    for session in range(SESSIONS):
        if session % 2:
            uses = [claude_use(machine.copy(f"s{number}"), 1) for number in range(10)]
        else:
            uses = [codex_read(f".agents/skills/s{number}/SKILL.md", machine.project, 1) for number in range(10)]
        file = (claude if session % 2 else codex) / f"rollout-{session}.jsonl"
        file.write_text("".join(talk + use for use in uses))
    (claude / "long.jsonl").write_text(line(1, type="user", message={"content": "x" * 150 * 10**6}))
    size = sum(file.stat().st_size for file in machine.home.rglob("*.jsonl"))

    cost = lab.measure(machine, "skillpm list --usage --json")
    table(["Records", "`list --usage`", "CPU time"], [f"{size / 1e9:.2f} GB", cost.cell, f"{cost.cpu:.2f} s"])
    require(sum(row["usage"]["uses"] for row in json.loads(cost.text)["skills"]) == SESSIONS * 10, "uses are missing")
    require(size >= 10**9 and cost.seconds < 10 and cost.memory < 100 * 10**6, "a gigabyte took over 10 s or 100 MB")
