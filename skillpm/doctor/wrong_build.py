"""Finds a copy that was made for another agent, though its source has one for this agent.

A lock that an earlier release wrote has only the builds of the agents that were in use at the time.
"""

import posixpath
from collections.abc import Iterator

from skillpm.agents.builds import build_folders
from skillpm.doctor.missing_requirements import DoctorRule, MissingRequirement, Subject, Surroundings
from skillpm.model.package import Package, Pin
from skillpm.model.requirement import Requirement
from skillpm.model.source import Selection
from skillpm.project.manifest import Manifest
from skillpm.sources.commands import install_hint


def wrong_build(surroundings: Surroundings, subject: Subject) -> Iterator[MissingRequirement]:
    package, pin = subject.package, subject.artifact.pin
    folders = build_folders()
    have, leaf = posixpath.split(pin.path)
    if have not in folders.values() or subject.artifact.cut or _is_one_tree(surroundings.manifest, package, pin):
        return
    audiences = surroundings.placement.audiences(package.agents).get(subject.path.parent, ())
    want = next((folders[audience] for audience in audiences if audience in folders), None)
    if want in (None, have):
        return
    upstream = surroundings.upstreams.of(package.name, pin)
    if upstream and not upstream.has_skill(f"{want}/{leaf}"):
        return

    target = f"its source's build for {want}"
    select = Selection(ref=pin.select.ref, skill=pin.select.skill, version=pin.select.version)
    command = install_hint(surroundings.scope, Requirement(package.name, pin.source, select))
    missing = MissingRequirement(DoctorRule.BUILD, package.name, target, is_declared=True)
    pinned_hash = upstream.hash_at(pin.path) if upstream else None
    if upstream is None or pinned_hash is None:
        yield missing._replace(
            rule=DoctorRule.UNCHECKED, cause="if there is one", fix=f"{command} checks, and installs it"
        )
    elif upstream.hash_at(f"{want}/{leaf}") != pinned_hash:
        yield missing._replace(cause=f"and has the one for {have}", fix=f"{command} takes it")


def _is_one_tree(manifest: Manifest, package: Package, pin: Pin) -> bool:
    """Return whether that tree was asked for by its path, or a patch is tied to it."""
    if pin.is_patched or pin.archive:
        return True
    entry = manifest.packages.get(package.name) or manifest.sets.get(package.set or "")
    return entry is not None and bool(entry.select.path or entry.select.ref_and_path)
