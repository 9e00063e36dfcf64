"""The catalogue page: one file that loads nothing else. Only its own style and script, named by hash, may run."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from skillpm import fs
from skillpm.errors import count, size
from skillpm.skill.loaded import LoadedSkill

MARK = '<meta name="generator" content="skillpm">'

_CAPABILITIES = {
    "scripts": "has scripts",
    "shell": "runs commands on load",
    "hooks": "registers hooks",
    "mcp": "uses MCP servers",
    "plugin": "is a plugin",
}
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
{mark}
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<header>
<h1>{title}</h1>
<p>Skills for Claude Code, Codex, Cursor and other agents. Read one before you install it.</p>
</header>
<div id="find" role="search" hidden>
<input id="search" type="search" aria-label="Search skills" placeholder="Search skills (press /)" autocomplete="off">
<p id="status" role="status">{count}</p>
</div>
<main>
{skills}
</main>
<script>{script}</script>
</body>
</html>
"""
_SKILL = """<article id="skill-{name}">
<h2><a href="#skill-{name}">{name}</a></h2>
<p class="description" dir="auto">{description}</p>
<ul class="facts">{facts}</ul>
<div class="install"><code>skillpm install <span class="site">ADDRESS</span> -s {name}</code>\
<button type="button" aria-label="Copy the command that installs {name}" hidden>Copy</button></div>
<details><summary>{count}, {size}</summary>
<ul class="files">{files}</ul>
<p class="hash"><a href="{archive}" download>Download the ZIP</a> <code>{hash}</code></p>
</details>
</article>"""


def render(title: str, skills: Sequence[LoadedSkill], archives: Mapping[str, str]) -> str:
    style = Path(__file__).with_suffix(".css").read_text("utf-8")
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    page = _PAGE.format(
        policy=f"default-src 'none'; img-src data:; style-src {_csp_hash(style)}; script-src {_csp_hash(script)}",
        mark=MARK,
        title=escape(title),
        style=style,
        script=script,
        count=count(len(skills), "skill"),
        skills="\n".join(_article(skill, archives[skill.name]) for skill in skills),
    )
    return fs.as_utf8(page)


def _article(skill: LoadedSkill, archive: str) -> str:
    files = skill.content.files
    file_items = [f"<li><code>{escape(path)}</code> <span>{size(files[path].size)}</span></li>" for path in skill.files]
    return _SKILL.format(
        name=escape(skill.name),
        description=escape(skill.description),
        facts="".join(_fact_items(skill)),
        count=count(len(files), "file"),
        size=size(sum(file.size for file in files.values())),
        files="".join(file_items),
        archive=escape(archive),
        hash=skill.content.hash,
    )


def _fact_items(skill: LoadedSkill) -> list[str]:
    items = [f'<li class="can">{escape(label)}</li>' for label in _capability_labels(skill.can)]
    if not items:
        items.append("<li>instructions only</li>")
    tokens = skill.tokens
    items.append(f"<li>about {tokens.always:,} tokens always, {tokens.on_use:,} on use</li>")
    return items


def _capability_labels(capabilities: Sequence[str]) -> list[str]:
    labels = [_CAPABILITIES[name] for name in capabilities if name in _CAPABILITIES]
    tools = [name.removeprefix("tools:") for name in capabilities if name.startswith("tools:")]
    if tools:
        labels.append(f"tools: {', '.join(tools)}")
    return labels


def _csp_hash(text: str) -> str:
    """How a Content-Security-Policy allows this inline style or script."""
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
