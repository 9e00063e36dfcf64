"""What a person should know of the packages that arrive: their flaws, what they run, and what they will lack here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillpm.content.capabilities import capabilities
from skillpm.content.extract import windows_faults
from skillpm.content.files import Content
from skillpm.content.frontmatter import parse_frontmatter
from skillpm.installer.actions import Action, Verb
from skillpm.installer.plan import Plan
from skillpm.model.kinds import PLUGIN
from skillpm.model.names import SKILL_FILE, PinKey
from skillpm.model.report import Change
from skillpm.ops.session import ScopeSession


def with_details(plan: Plan, change: Change, actions: Sequence[Action]) -> Change:
    """Return a change with what will run in it, what it holds, and what its copies could do before."""
    name = change.name
    if name not in plan.passed:
        return change
    runs = plan.clearances[name].runs if name in plan.clearances and actions else ()
    change = replace(change, runs=tuple(runs))
    if plan.passed[name].holds_skills and PinKey(name) in plan.arriving:
        from skillpm.ops.report.plugins import holdings

        change = replace(change, holds=holdings(plan.trees[PinKey(name)]))
    # After a pull the lock has moved already, and only the copies can tell what the package gains.
    replaced = [action.copy.path for action in actions if action.verb is Verb.REPLACE and not action.keep_backup]
    if not (replaced and change.before and change.before.can and change.before == change.after):
        return change
    had = {found for path in replaced for found in capabilities(plan.scan.disk.content(path) or Content({}))}
    return replace(change, before=replace(change.before, can=tuple(sorted(had))))


def add_arrival_notices(session: ScopeSession, plan: Plan) -> None:
    diagnostics = session.diagnostics
    newly_pinned = plan.newly_pinned()
    written = {action.copy.artifact.key for action in plan.actions if action.writes and action.copy.artifact}
    for tree in plan.arrived():
        if tree.key in written and tree.key.name in newly_pinned:
            skills = {artifact.name: files for artifact, files in tree.artifacts.items() if not artifact.is_whole}
            for name, content in skills.items():
                diagnostics.warn(*_flaws(name, content))
    if any(package.kind == PLUGIN for package in plan.packages.values()):
        from skillpm.ops.report.plugins import add_plugin_notices

        add_plugin_notices(plan, session.store, diagnostics)


def _flaws(name: str, content: Content) -> Iterator[str]:
    head = parse_frontmatter(content.files[SKILL_FILE].read())
    for fault in head.faults:
        yield f"{name}/{SKILL_FILE}:{fault.line} {fault.message}"
    has_frontmatter = all(fault.rule != "frontmatter" for fault in head.faults)
    if has_frontmatter and not head.text("description"):
        yield f"{name}/{SKILL_FILE} has no description, and most agents skip such a skill"
    for fault_text in windows_faults(name, content.files)[:1]:
        yield f"{fault_text}, so it cannot be installed there"
    if name == "synced":
        yield "Claude Code reserves the name synced, and skips a skill called so; use --as"
