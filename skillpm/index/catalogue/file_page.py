"""The page of one file of a skill. It has no script."""

import base64
import posixpath
from collections.abc import Mapping
from html import escape

from skillpm.content.frontmatter import parse_frontmatter
from skillpm.content.loaded import LoadedSkill
from skillpm.index.catalogue import layout
from skillpm.index.catalogue.markdown import render_markdown
from skillpm.index.catalogue.text import numbered, visible
from skillpm.model.names import SKILL_FILE
from skillpm.util.errors import count, size

_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".avif": "avif"}
_BODY = """<header>
<nav aria-label="Breadcrumb"><a href="../{front}">{title}</a> / {parent}</nav>
<h1 class="path">{path}</h1>
<p class="note">{facts}</p>
</header>
<main>
{content}
</main>"""


def file_page(
    page_name: str, title: str, parent: str, skill: LoadedSkill, path: str, text: str, links: Mapping[str, str]
) -> layout.Page:
    """Return a text file's page. `parent` is a link to the page of the version that has the file."""
    content = numbered(text, anchors=True)
    # The skill's own page has SKILL.md rendered.
    if path.lower().endswith(".md") and path != SKILL_FILE:
        content = f"<details><summary>As it is written</summary>{content}</details>\n{document(text, path, links)}"
    lines = count(text.removesuffix("\n").count("\n") + 1, "line")
    return _page(page_name, title, parent, skill, path, lines, content)


def binary_page(page_name: str, title: str, parent: str, skill: LoadedSkill, path: str) -> layout.Page:
    """Return a page that shows a picture, or offers any other file to save. The bytes are in the page itself."""
    data = base64.b64encode(skill.read(path)).decode()
    name = escape(posixpath.basename(path))
    picture = _PICTURES.get(posixpath.splitext(path)[1].lower())
    if picture:
        content = f'<img alt="{name}" src="data:image/{picture};base64,{data}">'
    else:
        content = f'<p><a download="{name}" href="data:application/octet-stream;base64,{data}">Download</a></p>'
    return _page(page_name, title, parent, skill, path, "binary", content)


def _page(
    page_name: str, title: str, parent: str, skill: LoadedSkill, path: str, kind: str, content: str
) -> layout.Page:
    file = skill.content.files[path]
    facts = [kind, size(file.size)]
    if file.executable:
        facts.append("executable")
    body = _BODY.format(
        front=layout.FRONT,
        title=visible(title),
        parent=parent,
        path=visible(path),
        facts=" · ".join(facts),
        content=content,
    )
    return layout.page(page_name, f"{path} · {skill.name}", body, ["text.css"])


def document(text: str, path: str, pages: Mapping[str, str], *, folded: bool = False) -> str:
    """Render a Markdown file below its frontmatter."""
    body = parse_frontmatter(text.encode()).body
    head = text.removesuffix(body).strip("\n")
    frontmatter = ""
    if head:
        state = "" if folded else " open"
        frontmatter = f"<details{state}><summary>Frontmatter</summary><pre>{visible(head)}</pre></details>\n"
    return f'<article class="document">\n{frontmatter}{render_markdown(body, path, pages)}\n</article>'
