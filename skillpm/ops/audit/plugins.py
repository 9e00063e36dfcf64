"""Auditing a plugin as one thing, however many copies it has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.engine.abilities import capabilities_of
from skillpm.engine.denial import denied_pin
from skillpm.engine.plugins.copies import from_copies, shipped
from skillpm.engine.plugins.reading import InPlace, copies_in_place, offered_names, read_offered
from skillpm.engine.run import Run
from skillpm.engine.session import open_session
from skillpm.engine.state import State
from skillpm.engine.typed import typed_source
from skillpm.errors import SkillpmError
from skillpm.ops.audit.checks import (
    Audit,
    Audited,
    content_findings,
    could_not_check,
    denial_findings,
    empty_audit,
    link_findings,
    litter_findings,
    pin_findings,
    policy_findings,
    text_findings,
)
from skillpm.scope.pin import Pin
from skillpm.skill.audit import unread_files
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import PLUGIN_MANIFEST, SKILL_FILE, Content
from skillpm.skill.permissions import exposed
from skillpm.skill.plugin.runners import runners
from skillpm.skill.validate_folder import found_below


def audit_plugins(run: Run, texts: Sequence[str], words: Sequence[str], ref: str | None = None) -> Audit:
    run = replace(run, refreshes_policies=True)
    result = empty_audit(run, installed=False)
    with open_session(run, reading=True) as session:
        for typed in (typed_source(run, text, ref) for text in texts):
            for word in offered_names(session, typed, words):
                try:
                    name, pin, tree = read_offered(session, typed, word)
                except SkillpmError as error:
                    could_not_check(result, word, word, error)
                    continue
                audited = _describe_plugin(name, _upstream_place(pin), pin, tree)
                result.skills.append(audited)
                findings = content_findings(run, audited, shipped(name, pin, tree), allow_hidden=False)
                findings += denial_findings(audited, denied_pin(run.policies, pin, partial(Content, tree.files)))
                result.findings.extend(found_below(audited.place, list(dict.fromkeys(findings))))
    return result


def audit_installed_plugin(run: Run, state: State, name: str, result: Audit) -> None:
    """It is pinned and approved as one. A file that several of its copies share is read in the first."""
    pin = state.lock.skills[name]
    copies = copies_in_place(state, name)
    if not copies:
        return
    for path in copies:
        result.findings.extend(exposed(path, system=state.scope.kind == "system"))
        result.findings.extend(found_below(fs.pretty(path), [*litter_findings(path), *link_findings(path)]))
    loaded = from_copies(name, pin, list(copies.values()))
    unseen = _files_to_read(copies, _upstream_place(pin), shipped(name, pin, loaded.content))
    assert pin.plugin
    if loaded.is_partial and pin.plugin.whole and all(copy.member for copy in copies.values()):
        result.warnings.append(f"only the skills of {name} were checked: the rest is neither installed nor cached")

    place = next(iter(unseen))
    audited = _describe_plugin(name, place, pin, loaded.content)
    for copy in copies.values():
        if copy.content.hash != copy.pin.result:
            audited = _with_edit(audited, copy.content)
    result.skills.append(audited)
    allow_hidden = state.manifest.allow_hidden.get(name) == audited.hash
    for folder, content in unseen.items():
        result.findings.extend(found_below(folder, text_findings(audited, content, allow_hidden=allow_hidden)))
    breaches = [*policy_findings(run, audited), *pin_findings(run, state, name, audited, result)]
    file = PLUGIN_MANIFEST if PLUGIN_MANIFEST in unseen[place].files else SKILL_FILE
    result.findings.extend(found_below(place, [replace(breach, file=file) for breach in breaches]))


def _describe_plugin(name: str, place: str, pin: Pin, tree: Content) -> Audited:
    files = shipped(name, pin, tree)
    runs = [runner.text for runner in runners(files)]
    return Audited(name, place, pin.result, capabilities_of(name, pin, tree), unread_files(files), runs, is_plugin=True)


def _files_to_read(copies: Mapping[Path, InPlace], upstream: str, pinned: Content) -> dict[str, Content]:
    """By place, the files that no earlier place has. Those that no copy here has are named as in their source."""
    seen: set[tuple[str, str]] = set()
    places = {}
    for path, copy in copies.items():
        files = {(copy.in_plugin(name), file.digest): (name, file) for name, file in copy.content.files.items()}
        places[fs.pretty(path)] = Content(dict(files[key] for key in files if key not in seen))
        seen.update(files)
    present = {name for name, _ in seen}
    places.setdefault(upstream, Content({name: file for name, file in pinned.files.items() if name not in present}))
    return places


def _with_edit(plugin: Audited, copy: Content) -> Audited:
    """An edited copy is no longer what was approved, and may be able to do more."""
    can = tuple(sorted({*plugin.can, *capabilities(copy)}))
    runs = list(dict.fromkeys([*plugin.runs, *(runner.text for runner in runners(copy))]))
    unread = sorted({*plugin.unread, *unread_files(copy)})
    return replace(plugin, hash=copy.hash, can=can, runs=runs, unread=unread)


def _upstream_place(pin: Pin) -> str:
    return pin.source.label if pin.path == "." else f"{pin.source.label}/{pin.path}"
