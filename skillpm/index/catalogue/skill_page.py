"""A skill's page: all that somebody needs to decide whether to install it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from skillpm.content.frontmatter import parse_frontmatter
from skillpm.content.licenses import recognise_license
from skillpm.content.loaded import LoadedSkill
from skillpm.content.needs import declared_needs
from skillpm.index.catalogue import layout
from skillpm.index.catalogue.capabilities import capability_list
from skillpm.index.catalogue.file_page import binary_page, document, file_page
from skillpm.index.catalogue.review import review, skill_link
from skillpm.index.catalogue.text import LARGEST_SHOWN, code, readable_text, visible
from skillpm.index.catalogue.versions import checksums, install_command, version_list
from skillpm.model.names import SKILL_FILE
from skillpm.sources.site_history import SkillVersion
from skillpm.util.errors import count, size

_STYLES = ("commands.css", "text.css", "skill.css")
_LICENSE_FILE = re.compile(r"(licen[cs]e|copying)[^/]*", re.IGNORECASE)
_HEADER = """<header>
<nav aria-label="Breadcrumb"><a href="../{front}">{title}</a></nav>
<h1>{name}</h1>
<p class="lead" dir="auto">{lead}</p>
</header>
"""
_MAIN = """<nav class="sections" aria-label="On this page">
<a href="#instructions">Instructions</a> <a href="#files">Files</a> <a href="#versions">Versions</a>
</nav>
<main class="skill" data-root="../">
<section id="install"><h2>Install</h2>
{commands}
{address_note}
<p class="get"><a href="../{front}#get">How to get skillpm</a></p>
</section>
<div class="facts">
<section id="capabilities"><h2>Capabilities</h2>{capabilities}</section>
<section id="needs"><h2>Needs</h2>{needs}</section>
<section id="licence"><h2>Licence</h2>{license}</section>
<section id="context"><h2>Context</h2><p>About {always:,} tokens always, {on_use:,} on use</p></section>
</div>
<section id="review"><h2>Before you install</h2>{review}</section>
<section id="instructions"><h2>Instructions <a href="{source}">SKILL.md as it is written</a></h2>
{instructions}
</section>
<div class="contents">
<section id="files"><h2>Files <span>{total}</span></h2><ul class="files">{files}</ul></section>
<section id="versions"><h2>Versions</h2>{versions}</section>
</div>
</main>"""


class Offer(NamedTuple):
    """A version of a skill that the catalogue has a command for."""

    skill: LoadedSkill
    capabilities: Sequence[str]
    version: SkillVersion


class _Edition(NamedTuple):
    """What differs between the current version's page and an earlier one's."""

    page_name: str
    heading: str
    hash: str | None
    """None for the current version, whose pages keep their addresses from one version to the next."""
    commands: str
    versions: str


def skill_pages(title: str, offer: Offer, versions: str, offered: Collection[str]) -> Iterator[layout.Page]:
    """Yield the pages of a skill's current version. `versions` is its list of versions, as HTML."""
    name = offer.skill.name
    commands = [layout.command("skillpm install", f"-s {name}"), layout.command("npx skills add", f"--skill {name}")]
    edition = _Edition(layout.skill_page_name(name), name, None, "\n".join(commands), versions)
    return _pages(title, offer, edition, offered)


def earlier_version_pages(title: str, offer: Offer, offered: Collection[str]) -> Iterator[layout.Page]:
    """Yield the pages of an earlier version, which show its own files beside the command that installs it."""
    name, version = offer.skill.name, offer.version
    notice = f'<p>This is an earlier version. <a href="{layout.skill_page_name(name)}">See the current one</a>.</p>'
    edition = _Edition(
        page_name=layout.version_page_name(name, version.hash),
        heading=f"{name} {version.label}",
        hash=version.hash,
        commands=notice + install_command(name, version),
        versions=f'<ul class="versions"><li><strong>{visible(version.label)}</strong>{checksums(version)}</li></ul>',
    )
    return _pages(title, offer, edition, offered)


def _pages(title: str, offer: Offer, edition: _Edition, offered: Collection[str]) -> Iterator[layout.Page]:
    """Yield the page of each file that is not too large, and then the version's own."""
    skill = offer.skill
    files = skill.content.files
    shown = [path for path in skill.files if path == SKILL_FILE or files[path].size <= LARGEST_SHOWN]
    texts = {path: text for path in shown if (text := readable_text(path, files[path])) is not None}
    pages = {path: layout.file_page_name(skill.name, path, edition.hash) for path in shown}
    # A link to SKILL.md leads to where it is rendered, since its headings are there.
    links = pages | {SKILL_FILE: edition.page_name}
    parent = f'<a href="{edition.page_name}">{visible(edition.heading)}</a>'
    for path, page_name in pages.items():
        if path in texts:
            yield file_page(page_name, title, parent, skill, path, texts[path], links)
        else:
            yield binary_page(page_name, title, parent, skill, path)
    body = _header(title, edition.heading, skill.description) + _main(offer, edition, texts, pages, offered)
    yield layout.page(edition.page_name, f"{edition.heading} · {title}", body, _STYLES, ["commands.js"])


def withdrawn_page(title: str, name: str, versions: Sequence[SkillVersion]) -> layout.Page:
    header = _header(title, name, "Every version of this skill was yanked, so it can no longer be installed.")
    main = f'<main><section id="versions"><h2>Versions</h2>{version_list(name, versions, None, {})}</section></main>'
    return layout.page(layout.skill_page_name(name), f"{name} · {title}", header + main, _STYLES)


def _header(title: str, name: str, lead: str) -> str:
    return _HEADER.format(front=layout.FRONT, title=visible(title), name=visible(name), lead=visible(lead))


def _main(
    offer: Offer, edition: _Edition, texts: Mapping[str, str], pages: Mapping[str, str], offered: Collection[str]
) -> str:
    skill = offer.skill
    files = skill.content.files
    frontmatter_may_run = "hooks" in offer.capabilities or "mcp" in offer.capabilities
    tokens = skill.tokens
    return _MAIN.format(
        commands=edition.commands,
        address_note=layout.ADDRESS_NOTE,
        front=layout.FRONT,
        capabilities=capability_list(offer.capabilities),
        needs=_needs(skill, offered),
        license=_license(skill, pages),
        always=tokens.always,
        on_use=tokens.on_use,
        source=pages[SKILL_FILE],
        review=review(skill, texts, pages, offered),
        instructions=document(
            texts[SKILL_FILE], SKILL_FILE, {**pages, SKILL_FILE: edition.page_name}, folded=not frontmatter_may_run
        ),
        total=f"{count(len(files), 'file')}, {size(sum(file.size for file in files.values()))}",
        files="".join(_file_item(skill, path, pages) for path in skill.files),
        versions=edition.versions,
    )


def _needs(skill: LoadedSkill, offered: Collection[str]) -> str:
    head = parse_frontmatter(skill.read(SKILL_FILE))
    needs = declared_needs(head)
    kinds = {
        "Skills": [skill_link(name, offered) for name in needs.skills],
        "Skills from elsewhere": [code(f"{source}@{name}") for source, name in needs.elsewhere],
        "Programs": [code(name) for name in needs.commands],
        "One of these programs": [code(name) for name in needs.any_command],
        "Variables": [code(name) for name in needs.variables],
    }
    lines = [f"{kind}: {', '.join(items)}" for kind, items in kinds.items() if items]
    if head.text("compatibility"):
        lines.append(visible(head.text("compatibility")))
    return _paragraphs(lines or ["It declares none."])


def _license(skill: LoadedSkill, pages: Mapping[str, str]) -> str:
    lines = []
    declared = skill.fields.get("license")
    if declared and isinstance(declared, str):
        lines.append(visible(declared))
    for path in filter(_LICENSE_FILE.fullmatch, pages):
        link = f'<a href="{pages[path]}">{visible(path)}</a>'
        known = recognise_license(skill.content.files[path].head)
        lines.append(f"{link}, which reads like {known}" if known else link)
    return _paragraphs(lines or ["It states none."])


def _paragraphs(lines: list[str]) -> str:
    return "".join(f"<p>{line}</p>" for line in lines)


def _file_item(skill: LoadedSkill, path: str, pages: Mapping[str, str]) -> str:
    file = skill.content.files[path]
    name = visible(path)
    facts = ["executable"] if file.executable else []
    if path in pages:
        name = f'<a href="{pages[path]}">{name}</a>'
    else:
        facts.append('too large to show, but <a href="#versions">in the ZIP</a>')
    return f"<li><span>{name}</span> <small>{' · '.join([*facts, size(file.size)])}</small></li>"
