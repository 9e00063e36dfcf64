"""A plugin's one row, which stands for its whole copy and for those of its skills."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm.agents.survey import FoundCopy
from skillpm.agents.view import View
from skillpm.content.capabilities import capabilities
from skillpm.content.files import Content
from skillpm.content.plugin.components import manifest_of
from skillpm.content.plugin.formats import text_in
from skillpm.content.plugin.holdings import in_words
from skillpm.content.tokens import Tokens
from skillpm.model.package import Package
from skillpm.ops.list_.rows import Listed, Status, add_readers, add_verdict, new_row
from skillpm.util.diagnostics import Diagnostics, failure

_GRAVEST_FIRST = ("foreign", "edited", "stale", "missing", "ok")


def plugin_row(
    plugin: Package, parts: Mapping[Path, Status], views: Sequence[View], diagnostics: Diagnostics
) -> Listed:
    """Return a plugin's row. `parts` are its copies: the whole ones, each skill's, and its commands as skills."""
    status = min(parts.values(), key=lambda status: _GRAVEST_FIRST.index(status.state))
    contents = _contents(parts, status.scope, diagnostics)
    whole = next((content for path, content in contents.items() if _is_whole(parts[path])), None)
    skills = _skills_of(plugin, parts, views)
    row = replace(
        new_row(plugin.name, status, "", None, diagnostics),
        description=text_in(manifest_of(whole), "description") if whole else "",
        folders=sorted(map(str, parts)),
        can=tuple(sorted({found for content in contents.values() for found in capabilities(content)})),
        tokens=Tokens.total([skill.tokens for skill in skills if skill.tokens]) if contents else None,
        holds=in_words(len(plugin.skills), whole),
        skills=skills,
    )
    if not skills:
        takers = {id for each in parts.values() for id in each.takers}
        row.agents.extend(view.agent.id for view in views if view.agent.id in takers)
    for view in views:
        _add_plugin_reader(row, view, [view.plugins.found[path] for path in parts if path in view.plugins.found])
    return row


def _is_whole(status: Status) -> bool:
    return status.artifact is not None and status.artifact.is_whole


def _contents(paths: Iterable[Path], scope: str, diagnostics: Diagnostics) -> dict[Path, Content]:
    contents = {}
    for path in filter(Path.is_dir, paths):
        try:
            contents[path] = FoundCopy(path, scope).content
        except OSError as error:
            diagnostics.warn(f"capabilities could not be worked out: {failure(error).message}")
    return contents


def _skills_of(plugin: Package, parts: Mapping[Path, Status], views: Sequence[View]) -> list[Listed]:
    """Return a row for each of a plugin's skills, wherever its copies are."""
    places: dict[str, dict[Path, Status]] = {}
    for path, status in sorted(parts.items()):
        if not _is_whole(status):
            places.setdefault(path.name, {})[path] = status
        elif not status.takers:  # which get only the other parts from this copy
            for name, skill in plugin.skills.items():
                places.setdefault(name, {})[path / skill.folder] = status
    rows = []
    row_at = {}
    for name, statuses in sorted(places.items()):
        status = min(statuses.values(), key=lambda status: _GRAVEST_FIRST.index(status.state))
        copy = next((FoundCopy(path, status.scope) for path in statuses if path.is_dir()), None)
        description = copy.frontmatter.text("description") if copy else ""
        rows.append(new_row(name, status._replace(package=None, artifact=None), description, copy, Diagnostics()))
        rows[-1].folders.extend(map(str, statuses))
        row_at.update(dict.fromkeys(statuses, rows[-1]))
    add_readers(row_at, views)
    return rows


def _add_plugin_reader(row: Listed, view: View, wholes: Sequence[FoundCopy]) -> None:
    """Record whether an agent loads a plugin.

    An agent that does not take the plugin whole loads it if it loads any of its skills.
    """
    id = view.agent.id
    for whole in wholes:
        add_verdict(row, id, view.plugins.obstacle(whole), is_shadowed=view.plugins.is_shadowed(whole))
    if wholes:
        return
    if any(id in skill.agents for skill in row.skills):
        row.agents.append(id)
    elif any(id in skill.shadowed_for for skill in row.skills):
        row.shadowed_for.append(id)
    else:
        refusals = [refusal for skill in row.skills for refusal in skill.refused_by if refusal.agent == id]
        row.refused_by.extend(dict.fromkeys(refusals))
