"""The pin of each copy of a plugin. All are derived from the plugin's own."""

from collections.abc import Iterator
from dataclasses import replace

from skillpm.scope.pin import Member, Part, Pin, PluginPin
from skillpm.scope.requirement import is_included
from skillpm.skill.content import Content
from skillpm.skill.plugin.parts import Cut
from skillpm.skill.tree import join


def whole_pin(name: str, pin: Pin) -> Pin | None:
    if pin.plugin is None or pin.plugin.whole is None:
        return None
    return _derived(pin, Part(name, None), pin.plugin.whole, is_altered=pin.plugin.whole != pin.hash)


def member_pins(name: str, pin: Pin) -> dict[str, Pin]:
    """By name, each of its skills that is not excluded."""
    pins = {}
    for member in pin.plugin.included if pin.plugin else ():
        is_patched = bool(pin.patch or pin.inherited)
        pins[member.name] = _derived(pin, Part(name, member), member.hash or "", is_altered=is_patched)
    return pins


def part_pins(name: str, pin: Pin) -> Iterator[tuple[str, Pin]]:
    """Every copy that a plugin can have, with the name of its folder."""
    whole = whole_pin(name, pin)
    if whole:
        yield name, whole
    yield from member_pins(name, pin).items()


def obeys_its_options(pin: Pin) -> bool:
    """Whether it has the copies that `exclude` and `skills-only` leave. A merge or an edit can part the two."""
    plugin = pin.plugin
    if plugin is None:
        return True
    if plugin.whole and plugin.options.skills_only:
        return False
    included = {member.name for member in plugin.included}
    wanted = {name for name in plugin.skills if is_included(name, plugin.options.exclude)}
    may_have_lost_some = bool(pin.patch or pin.inherited)
    return included == wanted or (may_have_lost_some and included < wanted)


def cut_for(plugin: PluginPin, member: Member | None) -> Cut:
    kept = [each.path for each in plugin.included]
    return Cut(member.path if member else None, kept, set(plugin.folders).difference(kept))


def content_for(pin: Pin, tree: Content) -> Content:
    """What belongs in a copy that has this pin. `tree` is the plugin's, or else a plain skill."""
    if pin.plugin is None or pin.part is None:
        return tree
    return cut_for(pin.plugin, pin.part.member).of(tree)


def _derived(pin: Pin, part: Part, hash: str, *, is_altered: bool) -> Pin:
    assert pin.plugin
    path = join(pin.path, part.member.path) if part.member else pin.path
    return replace(
        pin,
        select=pin.select._replace(path=path, skill=None),
        hash=hash,
        installed=hash if is_altered else None,
        executable=tuple(cut_for(pin.plugin, part.member).paths(pin.executable)),
        source_executable=None,
        part=part,
    )
