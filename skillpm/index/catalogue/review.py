"""The part of a skill's page that says what was found in its text, and what nobody looked for."""

from collections.abc import Collection, Mapping, Sequence

from skillpm.content import mentions
from skillpm.content.lint.audit import hidden_text, risks, unread_files
from skillpm.content.loaded import LoadedSkill
from skillpm.content.mentions import Place
from skillpm.content.references import references
from skillpm.index.catalogue import layout
from skillpm.index.catalogue.text import code, visible
from skillpm.util.errors import count

_MOST_UNFOLDED = 6
_NO_FINDINGS = "No findings. It looks for a few known patterns, such as a download that is piped to a shell."
_NEVER_CHECKED = (
    "What the instructions tell the agent to do, and what any script does.",
    "Anything that is downloaded or installed when the skill is used.",
    "Hosts that are not written as a URL, and what other skills do.",
)


def review(skill: LoadedSkill, texts: Mapping[str, str], pages: Mapping[str, str], offered: Collection[str]) -> str:
    """Return the review as a definition list. `texts` and `pages` have each file that can be shown, by its path."""
    rows = {
        "Audit": _findings(skill, pages),
        "Commands": _commands(texts, pages),
        "Hosts": _hosts(texts, pages),
        "Other skills": _skills(skill, texts, pages, offered),
        "Not checked": _not_checked(skill, texts),
    }
    return f"<dl>{''.join(f'<dt>{title}</dt><dd>{html}</dd>' for title, html in rows.items() if html)}</dl>"


def skill_link(name: str, offered: Collection[str]) -> str:
    if name in offered:
        return f'<a href="{layout.skill_page_name(name)}">{name}</a>'
    return f"{code(name)} (not in this catalogue)"


def _findings(skill: LoadedSkill, pages: Mapping[str, str]) -> str:
    items = []
    hidden = hidden_text(skill.content) if "hidden-text" in skill.can else []
    for found in [*hidden, *risks(skill.content)]:
        place = _link(Place(found.file, found.line), pages)
        items.append(f'{place} {visible(found.message)} <span class="tag can">{found.rule}</span>')
    return _list(items) or _NO_FINDINGS


def _commands(texts: Mapping[str, str], pages: Mapping[str, str]) -> str:
    blocks = mentions.shell_blocks(texts)
    if not blocks:
        return ""
    links = _list([_link(place, pages) for place in blocks], style="inline")
    return f"Its text has {count(len(blocks), 'block')} of shell commands, which the agent may run.{links}"


def _hosts(texts: Mapping[str, str], pages: Mapping[str, str]) -> str:
    items = [f"{code(host)} {_link(place, pages)}" for host, place in mentions.hosts(texts).items()]
    return _list(items) or "No URL was found in its text."


def _skills(skill: LoadedSkill, texts: Mapping[str, str], pages: Mapping[str, str], offered: Collection[str]) -> str:
    found = mentions.skills(texts, references(skill.content), offered)
    found.pop(skill.name, None)
    items = [f"{skill_link(name, offered)} {_link(place, pages)}" for name, place in found.items()]
    return _list(items) or "No skill of this catalogue was found in its text."


def _not_checked(skill: LoadedSkill, texts: Mapping[str, str]) -> str:
    unread = {*unread_files(skill.content), *(skill.content.files.keys() - texts.keys())}
    files = [f"{code(path)}, which is binary or too large to read in full." for path in sorted(unread)]
    return _list([*_NEVER_CHECKED, *files])


def _link(place: Place, pages: Mapping[str, str]) -> str:
    if place.file not in pages:
        return code(place.file)
    return f'<a class="place" href="{pages[place.file]}#L{place.line}">{visible(place.file)}:{place.line}</a>'


def _list(items: Sequence[str], style: str = "plain") -> str:
    """Return a list whose later items are folded away, or nothing if it has no items."""
    if not items:
        return ""
    rows = [f"<li>{item}</li>" for item in items]
    first, rest = rows[:_MOST_UNFOLDED], rows[_MOST_UNFOLDED:]
    html = f'<ul class="{style}">{"".join(first)}</ul>'
    if rest:
        html += f'<details><summary>{len(rest)} more</summary><ul class="{style}">{"".join(rest)}</ul></details>'
    return html
