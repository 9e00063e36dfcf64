"""Problems, as text. One source's failure is told once, however many skills it concerns."""

from collections.abc import Sequence

from skillpm.cli.render.text import Cell, say
from skillpm.errors import some
from skillpm.outcome import Problem


def print_problems(problems: Sequence[Problem], *, prefix: Cell = ("error: ", "red"), indent: str = "") -> None:
    skills_by_text: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for problem in problems:
        skills = skills_by_text.setdefault((problem.message, problem.details), [])
        if problem.skill:
            skills.append(problem.skill)
    for (message, details), skills in skills_by_text.items():
        names_them_all = all(name in message for name in skills)
        subject = "" if names_them_all else f"{some(skills)}: "
        say(indent, prefix, subject, message, err=True)
        for line in details:
            say(indent, "  ", line, err=True)
