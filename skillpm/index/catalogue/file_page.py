"""The page of one text file of a skill. It has no script."""

from collections.abc import Mapping

from skillpm.content.frontmatter import parse_frontmatter
from skillpm.content.loaded import LoadedSkill
from skillpm.index.catalogue import layout
from skillpm.index.catalogue.markdown import render_markdown
from skillpm.index.catalogue.text import numbered, visible
from skillpm.model.names import SKILL_FILE
from skillpm.util.errors import count, size

_BODY = """<header>
<nav aria-label="Breadcrumb"><a href="../{front}">{title}</a> / {parent}</nav>
<h1 class="path">{path}</h1>
<p class="note">{facts}</p>
</header>
<main>
{content}
</main>"""


def file_page(
    title: str, parent: str, skill: LoadedSkill, path: str, text: str, pages: Mapping[str, str]
) -> layout.Page:
    """Return a file's page. `parent` is a link to the page of the version that has the file."""
    file = skill.content.files[path]
    facts = [count(len(text.removesuffix("\n").split("\n")), "line"), size(file.size)]
    if file.executable:
        facts.append("executable")
    content = numbered(text, anchors=True)
    # The skill's own page has SKILL.md rendered.
    if path.lower().endswith(".md") and path != SKILL_FILE:
        content = f"<details><summary>As it is written</summary>{content}</details>\n{document(text, path, pages)}"
    body = _BODY.format(
        front=layout.FRONT,
        title=visible(title),
        parent=parent,
        path=visible(path),
        facts=" · ".join(facts),
        content=content,
    )
    return layout.page(pages[path], f"{path} · {skill.name}", body, ["text.css"])


def document(text: str, path: str, pages: Mapping[str, str], *, folded: bool = False) -> str:
    """Render a Markdown file below its frontmatter."""
    body = parse_frontmatter(text.encode()).body
    head = text.removesuffix(body).strip("\n")
    frontmatter = ""
    if head:
        state = "" if folded else " open"
        frontmatter = f"<details{state}><summary>Frontmatter</summary><pre>{visible(head)}</pre></details>\n"
    return f'<article class="document">\n{frontmatter}{render_markdown(body, path, pages)}\n</article>'
