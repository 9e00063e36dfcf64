"""Diagnosing a plugin's skills: those inside its whole copy, and what they lack because it was excluded."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from skillpm import fs
from skillpm.engine.lacks import Lack, Layout, Rule, Subject
from skillpm.scope.parts import content_for, member_pins
from skillpm.scope.pin import Member, Pin
from skillpm.skill.references import Kind, Reference
from skillpm.skill.tree import is_below


def skills_inside(whole: Subject) -> Iterator[Subject]:
    assert whole.pin.part
    # The pin of a copy has that copy's path, and the whole one's is the plugin's.
    for pin in member_pins(whole.pin.part.plugin, whole.pin).values():
        assert pin.part and pin.part.member
        yield Subject(whole.path / pin.part.member.path, pin, content_for(pin, whole.content), in_whole=True)


def for_the_judge(subject: Subject, references: Sequence[Reference]) -> Sequence[Reference]:
    """Inside a whole copy, ${CLAUDE_PLUGIN_ROOT} is set."""
    if not subject.in_whole:
        return references
    return [reference for reference in references if reference.kind is not Kind.PLUGIN_ROOT]


def lacks_in_plugin(
    layout: Layout, subject: Subject, references: Sequence[Reference], judged: Iterable[Lack]
) -> Iterator[Lack]:
    """The judge would have a sibling installed alone, which puts nothing into the plugin."""
    excluded = {member.name: member for member in _excluded(subject.pin)}
    for lack in judged:
        if lack.sibling and lack.sibling.name in excluded:
            yield _for_exclusion(layout, subject, lack, lack.sibling.name)
        else:
            yield lack
    for reference in references if subject.in_whole else ():
        for member in excluded.values() if reference.kind is Kind.PLUGIN_ROOT else ():
            if member.path != "." and is_below(posixpath.normpath(reference.targets[0]), member.path):
                lack = Lack(Rule.SKILL, subject.name, reference.text, place=reference.place)
                yield _for_exclusion(layout, subject, lack, member.name)


def _excluded(pin: Pin) -> list[Member]:
    assert pin.plugin
    return [member for member in pin.plugin.members if not member.hash]


def _for_exclusion(layout: Layout, subject: Subject, lack: Lack, name: str) -> Lack:
    assert subject.pin.part
    plugin, scope = subject.pin.part.plugin, layout.scope
    mend = f"take {name} out of the exclude of {plugin} in {fs.pretty(scope.manifest)}, and run {scope.command('sync')}"
    return lack._replace(cause=f"which is excluded from {plugin}", mend=mend, sibling=None)
