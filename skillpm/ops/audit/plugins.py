"""Auditing a plugin as one thing, however many copies it has."""

from collections.abc import Sequence
from dataclasses import replace

from skillpm.content.autorun import runners
from skillpm.content.capabilities import capabilities
from skillpm.content.files import Content
from skillpm.content.lint.audit import unread_files
from skillpm.content.lint.permissions import exposed
from skillpm.content.lint.validate import found_below
from skillpm.content.pinned import PinnedTree
from skillpm.installer.fetch import tree_from_copies
from skillpm.model.kinds import PLUGIN
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE, PinKey
from skillpm.model.package import Package, Pin
from skillpm.ops.audit.checks import (
    Audit,
    Audited,
    content_findings,
    denial_findings,
    empty_audit,
    link_findings,
    litter_findings,
    pin_findings,
    policy_findings,
    report_unchecked,
    text_findings,
)
from skillpm.ops.common.plugin_reading import InPlace, copies_in_place, offered_names, read_offered
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import parse_argument
from skillpm.ops.session import open_session
from skillpm.policy.denylist import denied_package
from skillpm.project.layers import State
from skillpm.util import fs
from skillpm.util.errors import SkillpmError
from skillpm.util.paths import join


def audit_plugins(run: Run, texts: Sequence[str], words: Sequence[str], ref: str | None = None) -> Audit:
    run = replace(run, refreshes_policies=True)
    result = empty_audit(run, installed=False)
    with open_session(run, reading=True) as session:
        for typed in (parse_argument(run, text, ref) for text in texts):
            for word in offered_names(session, typed, words):
                try:
                    tree = read_offered(session, typed, word)
                except SkillpmError as error:
                    report_unchecked(result, word, word, error)
                    continue
                audited = _describe_plugin(_upstream_place(tree.pin), tree)
                result.skills.append(audited)
                findings = content_findings(run, audited, tree.shipped, allow_hidden=False)
                denied = denied_package(run.policies, tree.package, lambda key, pin: Content({}))  # it has no patch
                findings += denial_findings(audited, denied)
                result.findings.extend(found_below(audited.place, list(dict.fromkeys(findings))))
    return result


def audit_installed_plugin(run: Run, state: State, plugin: Package, result: Audit) -> None:
    """Audit a plugin's copies as the one thing that is pinned and approved. A file that several share is read once."""
    name, key = plugin.name, PinKey(plugin.name)
    copies = copies_in_place(state, plugin)
    if not copies:
        return
    for path in copies:
        result.findings.extend(exposed(path, system=state.scope.kind == "system"))
        result.findings.extend(found_below(fs.pretty(path), [*litter_findings(path), *link_findings(path)]))

    tree = tree_from_copies(plugin, key, list(copies.values()))
    unseen = _files_to_read(copies, _upstream_place(plugin.pin), tree.shipped)
    lacks_whole = plugin.whole is not None and all(each.is_part for each, _ in copies.values())
    if tree.is_partial and lacks_whole:
        result.diagnostics.warn(f"only the skills of {name} were checked: the rest is neither installed nor cached")
    place = next(iter(unseen))
    audited = _describe_plugin(place, tree)
    for artifact, content in copies.values():
        if content.hash != artifact.hash:
            audited = _with_edit(audited, content)
    result.skills.append(audited)

    allow_hidden = (name, audited.hash) in state.manifest.allow_hidden
    for folder, content in unseen.items():
        result.findings.extend(found_below(folder, text_findings(audited, content, allow_hidden=allow_hidden)))
    breaches = [*policy_findings(run, audited), *pin_findings(run, state, key, audited, result)]
    file = PLUGIN_MANIFEST if PLUGIN_MANIFEST in unseen[place].files else SKILL_FILE
    result.findings.extend(found_below(place, [replace(breach, file=file) for breach in breaches]))


def _describe_plugin(place: str, tree: PinnedTree) -> Audited:
    runs = [runner.text for runner in runners(tree.shipped)]
    unread, kind = unread_files(tree.shipped), tree.package.kind
    return Audited(tree.key.name, place, tree.pin.installed_hash, tree.can, unread, runs, kind == PLUGIN, kind)


def _files_to_read(copies: InPlace, upstream: str, pinned: Content) -> dict[str, Content]:
    """Return, by place, the files that no earlier place has. Those that no copy has are named as in their source."""
    seen: set[tuple[str, str]] = set()
    places = {}
    for path, (artifact, content) in copies.items():
        files = {(join(artifact.folder, name), file.digest): (name, file) for name, file in content.files.items()}
        places[fs.pretty(path)] = Content(dict(files[key] for key in files if key not in seen))
        seen.update(files)
    present = {name for name, _ in seen}
    places.setdefault(upstream, Content({name: file for name, file in pinned.files.items() if name not in present}))
    return places


def _with_edit(plugin: Audited, copy: Content) -> Audited:
    """Add what an edited copy can do, and take its hash, since it is no longer what was approved."""
    can = tuple(sorted({*plugin.can, *capabilities(copy)}))
    runs = list(dict.fromkeys([*plugin.runs, *(runner.text for runner in runners(copy))]))
    unread = sorted({*plugin.unread, *unread_files(copy)})
    return replace(plugin, hash=copy.hash, can=can, runs=runs, unread=unread)


def _upstream_place(pin: Pin) -> str:
    return pin.source.label if pin.path == "." else f"{pin.source.label}/{pin.path}"
