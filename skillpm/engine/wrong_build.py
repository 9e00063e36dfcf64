"""A copy that was made for another agent, though its source has one for this agent.

A lock does not say which agents its builds were chosen for. So this can follow an agent that was added offline or by an
edit to the manifest, and a lock of someone else's or of version 0.1.
"""

import posixpath
from collections.abc import Iterator

from skillpm.agents.builds import build_folders
from skillpm.engine.lacks import Lack, Layout, Rule, Subject
from skillpm.engine.upstream import source_as_typed
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import Pin


def wrong_build(layout: Layout, subject: Subject) -> Iterator[Lack]:
    name, pin = subject.name, subject.pin
    folders = build_folders()
    have, leaf = posixpath.split(pin.path)
    if have not in folders.values() or _is_one_tree(layout.manifest, name, pin):
        return
    want = folders.get(layout.placement.builds(name, pin).get(subject.path) or "")
    if want in (None, have):
        return
    upstream = layout.upstreams.of(name, pin)
    if upstream and not upstream.has_skill(f"{want}/{leaf}"):
        return

    target = f"its source's build for {want}"
    mend = layout.scope.command("install", *_words_to_install_again(layout, name, pin))
    pinned_hash = upstream.hash_at(pin.path) if upstream else None
    if upstream is None or pinned_hash is None:
        yield Lack(Rule.UNCHECKED, name, target, "if there is one", f"{mend} checks, and installs it", is_declared=True)
    elif upstream.hash_at(f"{want}/{leaf}") != pinned_hash:
        yield Lack(Rule.BUILD, name, target, f"and has the one for {have}", f"{mend} takes it", is_declared=True)


def _is_one_tree(manifest: Manifest, name: str, pin: Pin) -> bool:
    """Whether that tree was asked for by its path, or a patch is tied to it."""
    if pin.patch or pin.inherited or pin.archive:
        return True
    entry = manifest.skills.get(name) or manifest.sets.get(pin.set or "")
    return entry is not None and bool(entry.select.path or entry.select.ref_and_path)


def _words_to_install_again(layout: Layout, name: str, pin: Pin) -> list[str]:
    select = pin.select
    words = [source_as_typed(layout.scope, pin.source), "-s", select.skill or name]
    if select.skill:
        words += ["--as", name]
    if select.version:
        words += ["--version", select.version]
    elif select.ref:
        words += ["--ref", select.ref]
    return words
