"""Whether skills will work where they lie. `doctor` asks this of all of them, and an install of those it changed."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skillpm.agents.findings import AgentFinding
from skillpm.engine import siblings
from skillpm.engine.judge import Judge
from skillpm.engine.lacks import Lack, Layout, Rule, Subject
from skillpm.engine.wrong_build import wrong_build
from skillpm.errors import some
from skillpm.scope.scope import Scope
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.frontmatter import parse_frontmatter
from skillpm.skill.needs import Needs, declared_needs
from skillpm.skill.references import Reference, references

_MOST_NAMED = 3
_MOST_PROSE = 500


@dataclass(frozen=True)
class Finding:
    """These fields are the JSON output, so they are a contract."""

    rule: str
    skills: tuple[str, ...]
    agent: str | None
    message: str
    mend: str
    """A command in backticks, or a step."""
    details: tuple[str, ...] = ()
    """Each place that it was found at."""


class Diagnosis(NamedTuple):
    lacks: Sequence[Lack]
    compatibility: dict[str, list[str]]
    """Each piece of prose, with the skills that have it."""


class _Reading(NamedTuple):
    references: Sequence[Reference]
    needs: Needs
    compatibility: str


def diagnose(layout: Layout, subjects: Iterable[Subject]) -> Diagnosis:
    readings: dict[str, _Reading] = {}
    programs: dict[str, bool] = {}
    lacks: list[Lack] = []
    compatibility: dict[str, list[str]] = {}
    for subject in _skills_among(subjects):
        if subject.content.hash not in readings:
            readings[subject.content.hash] = _read(subject.content)
        reading = readings[subject.content.hash]
        lacks += _in_the_layout(layout, subject, reading)
        lacks += _from_other_sources(layout, subject, reading.needs)
        lacks += _on_this_machine(subject.name, reading.needs, programs)
        if reading.compatibility and subject.name not in compatibility.setdefault(reading.compatibility, []):
            compatibility[reading.compatibility].append(subject.name)
    lacks = [_unless_disabled(layout, lack) for lack in lacks]
    return Diagnosis(_once_each(_for_all_agents(layout, lacks)), compatibility)


def findings(scope: Scope, lacks: Sequence[Lack]) -> list[Finding]:
    """Lacks that have one cause and one mend are one finding."""
    commands = {}
    for rule in Rule:
        of_rule = [lack.sibling for lack in lacks if lack.sibling and lack.rule is rule]
        commands[rule] = siblings.commands(scope, of_rule)
    groups: dict[tuple[Rule, str, str], list[Lack]] = {}
    for lack in lacks:
        mend = commands[lack.rule][lack.sibling] if lack.sibling else lack.mend
        groups.setdefault((lack.rule, lack.cause, mend), []).append(lack)
    found = []
    for (rule, _, mend), group in groups.items():
        details = tuple(f"{lack.skill}/{lack.place}: {lack.target}" for lack in group)
        found.append(Finding(rule, _skills(group), None, describe(group), mend, details))
    return sorted(found, key=lambda finding: (list(Rule).index(Rule(finding.rule)), finding.skills))


def of_agents(scope: Scope, found: Iterable[AgentFinding]) -> list[Finding]:
    """Those of one agent that have one rule and one mend are one finding."""
    groups: dict[tuple[str, str, str], list[AgentFinding]] = {}
    told = set()
    for item in found:
        if item.message not in told:
            told.add(item.message)
            key = item.mend if item.copy else item.message
            groups.setdefault((item.rule, item.agent.id, key), []).append(item)
    merged = []
    for (rule, agent, _), group in groups.items():
        skills = tuple(dict.fromkeys(item.plugin or item.copy.path.name for item in group if item.copy))
        message = group[0].message
        if len(skills) > 1:
            message += f" (likewise {some(skills[1:], _MOST_NAMED)})"
        details = tuple(item.message for item in group) if len(group) > 1 else ()
        merged.append(Finding(rule, skills, agent, message, scope.aimed(group[0].mend, "sync"), details))
    return merged


def describe(lacks: Sequence[Lack]) -> str:
    skills = _skills(lacks)
    if all(lack.is_declared for lack in lacks):
        verb = "needs" if len(skills) == 1 else "need"
    else:
        verb = "refers to" if len(skills) == 1 else "refer to"
    targets = list(dict.fromkeys(lack.target for lack in lacks))
    sentence = f"{some(skills, _MOST_NAMED)} {verb} {some(targets, _MOST_NAMED)}"
    causes = {lack.cause for lack in lacks}
    return f"{sentence}, {lacks[0].cause}" if len(causes) == 1 and lacks[0].cause else sentence


def _skills(lacks: Iterable[Lack]) -> tuple[str, ...]:
    return tuple(sorted({lack.skill for lack in lacks}))


def _skills_among(subjects: Iterable[Subject]) -> Iterator[Subject]:
    for subject in subjects:
        if subject.is_whole_plugin:
            from skillpm.engine.plugins.diagnosis import skills_inside

            yield from skills_inside(subject)
        else:
            yield subject


def _in_the_layout(layout: Layout, subject: Subject, reading: _Reading) -> list[Lack]:
    judge = Judge(layout, subject)
    if subject.pin.plugin is None:
        return [*judge.lacks(reading.references, reading.needs.skills), *wrong_build(layout, subject)]
    from skillpm.engine.plugins.diagnosis import for_the_judge, lacks_in_plugin

    judged = judge.lacks(for_the_judge(subject, reading.references), reading.needs.skills)
    return list(lacks_in_plugin(layout, subject, reading.references, judged))


def _read(content: Content) -> _Reading:
    if SKILL_FILE not in content.files:
        return _Reading((), Needs(), "")
    data = content.files[SKILL_FILE].read()
    # Most skills declare nothing, and are spared the parsing of their YAML.
    if not any(word in data for word in (b"requires", b"depends", b"compatibility")):
        return _Reading(references(content), Needs(), "")
    head = parse_frontmatter(data)
    prose = " ".join(head.text("compatibility")[:_MOST_PROSE].split())
    return _Reading(references(content), declared_needs(head), prose)


def _unless_disabled(layout: Layout, lack: Lack) -> Lack:
    """No install brings back a skill that is disabled."""
    name = lack.sibling.name if lack.sibling else lack.target.rpartition("@")[2]
    disabled = layout.choices.disabled.get(name)
    if lack.rule is not Rule.SKILL or disabled is None:
        return lack
    mend = f"{layout.scope.command('enable', disabled)} brings it back"
    return lack._replace(cause="which you have disabled", mend=mend, sibling=None)


def _for_all_agents(layout: Layout, lacks: Sequence[Lack]) -> Iterator[Lack]:
    """Where skills for different agents want one sibling, a command for each would undo the other's."""
    wanted: dict[str, dict[tuple[str, ...] | None, None]] = {}
    for lack in lacks:
        if lack.sibling:
            wanted.setdefault(lack.sibling.name, {})[lack.sibling.agents] = None
    for lack in lacks:
        if lack.sibling and len(wanted[lack.sibling.name]) > 1:
            agents = layout.only_for(lack.sibling.name, *wanted[lack.sibling.name])
            lack = lack._replace(sibling=lack.sibling._replace(agents=agents))
        yield lack


def _once_each(lacks: Iterable[Lack]) -> list[Lack]:
    """A skill's copies mostly lack the same things, and it may refer to one sibling in several ways."""
    first: dict[tuple[object, ...], Lack] = {}
    for lack in lacks:
        first.setdefault((lack.skill, lack.sibling or (lack.rule, lack.target)), lack)
    return list(first.values())


def _from_other_sources(layout: Layout, subject: Subject, needs: Needs) -> Iterator[Lack]:
    for source, name in needs.elsewhere:
        if not layout.finds_skill(subject.path.parent, name):
            agents = layout.only_for(name, subject.pin.agents)
            only = [] if agents is None else ["--only", *agents]
            command = layout.scope_for(subject, name).command("install", source, "-s", name, *only)
            yield Lack(Rule.SKILL, subject.name, f"{source}@{name}", mend=command, is_declared=True)


def _on_this_machine(name: str, needs: Needs, programs: dict[str, bool]) -> Iterator[Lack]:
    """`programs` remembers which are on PATH."""
    for program in {*needs.commands, *needs.any_command} - programs.keys():
        programs[program] = "\0" not in program and shutil.which(program) is not None
    missing = [program for program in needs.commands if not programs[program]]
    if needs.any_command and not any(programs[program] for program in needs.any_command):
        missing.append(" or ".join(needs.any_command))
    for program in missing:
        yield Lack(Rule.PROGRAM, name, program, "not found on PATH", "install what is missing", is_declared=True)
    for variable in needs.variables:
        # An author may have written NAME=value.
        variable = variable.partition("=")[0]
        if variable and not os.environ.get(variable):
            mend = "set what is missing where the agent starts"
            yield Lack(Rule.VARIABLE, name, variable, "not set in the environment", mend, is_declared=True)
