"""A plugin's copies: their hashes for the lock, and their content from its tree. No copy is believed on its own."""

from collections.abc import Sequence
from dataclasses import replace

from skillpm.engine.session import Job
from skillpm.engine.values import Loaded, Resolved
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers import cache
from skillpm.scope.parts import content_for, cut_for, member_pins, part_pins, whole_pin
from skillpm.scope.pin import Pin, PluginPin
from skillpm.scope.requirement import is_included
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.plugin.holdings import needs_a_whole_copy
from skillpm.skill.tree import join


def with_copies(job: Job, skill: Resolved, old: Pin | None) -> Resolved:
    """The pin with the hash of each copy."""
    pin, plugin = skill.pin, skill.pin.plugin
    assert plugin
    if old and old.plugin and _cut_alike(old.plugin, plugin) and old.result == pin.result:
        plugin = plugin._replace(members=old.plugin.members, whole=old.plugin.whole)
    else:
        plugin = measured(plugin, job.store.installed(skill.name, pin, skill.patch))
    return skill._replace(pin=replace(pin, plugin=plugin))


def confirm_copies(name: str, pin: Pin, tree: Content) -> None:
    """The plugin's hash is what a policy approves, so a lock's word for a copy must follow from that tree."""
    for folder_name, part in part_pins(name, pin):
        actual = content_for(part, tree).hash
        if actual != part.result:
            raise SkillpmError(
                f"the lock's hash for {folder_name} is not that of the plugin {name}, so it was not installed",
                "restore the lock, or remove the plugin and install it again",
                kind=ErrorKind.MISMATCH,
                details=[f"expected {part.result}", f"actual   {actual}"],
            )


def from_copies(name: str, pin: Pin, copies: Sequence[tuple[Pin, Content]]) -> Loaded:
    """The tree of a plugin that is in place, with no network: as much of it as this machine has."""
    tree = next((content for _, content in copies if content.hash == pin.result), None) or cache.recall(pin.result)
    if tree:
        confirm_copies(name, pin, tree)
        return Loaded(tree.with_modes(pin.executable), arrives=False)
    files = {}
    for part, content in copies:
        folder = part.part.member.path if part.part and part.part.member else "."
        files.update({join(folder, path): file for path, file in content.files.items()})
    return Loaded(Content(files).with_modes(pin.executable), arrives=False, is_partial=True)


def every_copy(name: str, pin: Pin, tree: Content) -> list[Content]:
    """All that any agent could get."""
    return [content_for(part, tree) for _, part in part_pins(name, pin)]


def shipped(name: str, pin: Pin, tree: Content) -> Content:
    """The files that any copy has, under their paths in the plugin."""
    assert pin.plugin
    whole = whole_pin(name, pin)
    if whole:
        return content_for(whole, tree)
    paths = [path for member in pin.plugin.included for path in cut_for(pin.plugin, member).paths(tree.files).values()]
    return Content({path: tree.files[path] for path in paths})


def skills_of(name: str, pin: Pin, tree: Content) -> dict[str, Content]:
    return {member: content_for(part, tree) for member, part in member_pins(name, pin).items()}


def _cut_alike(old: PluginPin, new: PluginPin) -> bool:
    return (old.skills, old.options) == (new.skills, new.options)


def measured(plugin: PluginPin, tree: Content) -> PluginPin:
    """With the hash of each copy that this tree gives."""
    # Any hash marks a skill as included, which is all that cutting needs to know.
    marked = []
    for member in plugin.members:
        is_there = join(member.path, SKILL_FILE) in tree.files
        is_wanted = is_there and is_included(member.name, plugin.options.exclude)
        marked.append(member._replace(hash=tree.hash if is_wanted else None))
    plugin = plugin._replace(members=tuple(marked))

    skills = {member.name: cut_for(plugin, member).of(tree) for member in plugin.included}
    members = [member._replace(hash=skills[member.name].hash) if member.hash else member for member in marked]
    whole = cut_for(plugin, None).of(tree)
    has_whole = not plugin.options.skills_only and needs_a_whole_copy(whole, skills.values())
    return plugin._replace(members=tuple(members), whole=whole.hash if has_whole else None)
