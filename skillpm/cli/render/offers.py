"""What `install --list` prints: a source's skills, below the plugins that they belong to."""

from collections import Counter

from skillpm.cli.render.text import Cell, one_line, table
from skillpm.ops.install.offers import Offer, Offers, PluginOffer
from skillpm.util.errors import count


def print_offers(offers: Offers) -> None:
    times_named = Counter(offer.name for offer in offers.skills)
    sources = {offer.source for offer in offers.skills} | {plugin.source for plugin in offers.plugins}
    has_several_sources = len(sources) > 1

    def row(offer: Offer, indent: str) -> list[Cell]:
        path = f"(at {offer.path}) " if times_named[offer.name] > 1 else ""
        source = offer.source if has_several_sources else ""
        return [(indent + offer.name, "bold"), source, path + one_line(offer.description)]

    plugins = {(plugin.source, plugin.name): plugin for plugin in offers.plugins}
    members: dict[tuple[str, str], list[Offer]] = {key: [] for key in plugins}
    rows = []
    for offer in offers.skills:
        keys = [(offer.source, name) for name in offer.plugins if (offer.source, name) in plugins]
        for key in keys:
            members[key].append(offer)
        if not keys:
            rows.append(row(offer, ""))
    for key, plugin in plugins.items():
        source = plugin.source if has_several_sources else ""
        rows.append([(f"plugin {plugin.name}", "cyan"), source, _about(plugin)])
        rows += [row(offer, "  ") for offer in members[key]]
    table(rows, cut=True)


def summary_of(offers: Offers) -> str:
    skills = count(len(offers.skills), "skill")
    return f"{skills}, {count(len(offers.plugins), 'plugin')}" if offers.plugins else skills


def _about(plugin: PluginOffer) -> str:
    if plugin.refusal:
        return f"cannot be installed: it {plugin.refusal}"
    place = f"(in {plugin.elsewhere}) " if plugin.elsewhere else ""
    return place + one_line(plugin.description)
