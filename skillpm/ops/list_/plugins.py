"""A plugin's one row, which stands for its whole copy and for those of its skills."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm.agents.survey import Copy
from skillpm.agents.view import View
from skillpm.ops.list_.rows import Listed, Status, add_readers, add_verdict, new_row
from skillpm.outcome import problem
from skillpm.skill.content import Content
from skillpm.skill.plugin.components import manifest_of
from skillpm.skill.plugin.formats import text_in
from skillpm.skill.plugin.holdings import in_words, plugin_capabilities
from skillpm.skill.tokens import Tokens

_GRAVEST_FIRST = ("foreign", "edited", "stale", "missing", "ok")


def plugin_row(name: str, parts: Mapping[Path, Status], views: Sequence[View], warnings: list[str]) -> Listed:
    """`parts` are its copies: the whole one, and each skill's plain ones."""
    status = min(parts.values(), key=lambda status: _GRAVEST_FIRST.index(status.state))
    assert status.plugin and status.plugin.plugin
    contents = _contents(parts, status.scope, warnings)
    whole = next((content for path, content in contents.items() if not parts[path].member), None)
    skills = _skills_of(parts, views)
    row = replace(
        new_row(name, status._replace(pin=status.plugin), "", None, warnings),
        description=text_in(manifest_of(whole), "description") if whole else "",
        folders=sorted(map(str, parts)),
        can=plugin_capabilities(contents.values()),
        tokens=Tokens.total([skill.tokens for skill in skills if skill.tokens]) if contents else None,
        holds=in_words(len(status.plugin.plugin.included), whole),
        skills=skills,
    )
    for view in views:
        _add_plugin_reader(row, view, [view.plugins.found[path] for path in parts if path in view.plugins.found])
    return row


def _contents(paths: Iterable[Path], scope: str, warnings: list[str]) -> dict[Path, Content]:
    contents = {}
    for path in filter(Path.is_dir, paths):
        try:
            contents[path] = Copy(path, scope).content
        except OSError as error:
            warnings.append(f"capabilities could not be worked out: {problem(error).message}")
    return contents


def _skills_of(parts: Mapping[Path, Status], views: Sequence[View]) -> list[Listed]:
    """A row for each of a plugin's skills, wherever its copies are."""
    places: dict[str, dict[Path, Status]] = {}
    for path, status in sorted(parts.items()):
        assert status.plugin and status.plugin.plugin
        for member in [status.member] if status.member else status.plugin.plugin.included:
            places.setdefault(member.name, {})[path if status.member else path / member.path] = status
    rows = []
    row_at = {}
    for name, statuses in sorted(places.items()):
        status = min(statuses.values(), key=lambda status: _GRAVEST_FIRST.index(status.state))
        copy = next((Copy(path, status.scope) for path in statuses if path.is_dir()), None)
        description = copy.frontmatter.text("description") if copy else ""
        rows.append(new_row(name, status._replace(pin=None, plugin=None), description, copy, []))
        rows[-1].folders.extend(map(str, statuses))
        row_at.update(dict.fromkeys(statuses, rows[-1]))
    add_readers(row_at, views)
    return rows


def _add_plugin_reader(row: Listed, view: View, wholes: Sequence[Copy]) -> None:
    """An agent that does not take the plugin whole loads it if it loads any of its skills."""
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
