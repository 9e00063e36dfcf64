"""What a pinned skill or plugin is able to do, and the files that say so."""

from skillpm.scope.pin import Pin
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content

HIDDEN_TEXT = "hidden-text"


def capabilities_of(name: str, pin: Pin, content: Content) -> tuple[str, ...]:
    """Of a plugin, those of any copy that it can have, whichever agents are in use."""
    if pin.plugin is None:
        return capabilities(content)
    from skillpm.engine.plugins.copies import every_copy
    from skillpm.skill.plugin.holdings import plugin_capabilities

    return plugin_capabilities(every_copy(name, pin, content))


def installed_files(name: str, pin: Pin, content: Content) -> Content:
    """Of a plugin, less what no copy has."""
    if pin.plugin is None:
        return content
    from skillpm.engine.plugins.copies import shipped

    return shipped(name, pin, content)
