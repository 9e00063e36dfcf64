"""What all pages share: their places, their head, and a policy under which only their own style and script apply."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import NamedTuple

MARK = '<meta name="generator" content="skillpm">'
FRONT = "index.html"
PAGES = "skill"
"""The folder of all the other pages."""

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{mark}
{signature}
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
{body}
{script}
</body>
</html>
"""
ADDRESS_NOTE = '<p id="no-address" class="note">In place of ADDRESS, put the HTTPS address of this catalogue.</p>'


class Page(NamedTuple):
    file_name: str
    data: bytes


def skill_page_name(name: str) -> str:
    return f"{name}.html"


def version_page_name(name: str, hash: str) -> str:
    """Return the name of an earlier version's page."""
    return file_page_name(name, "", hash)


def file_page_name(name: str, path: str, hash: str | None = None) -> str:
    """Return the name of a file's page, in the current version or in the earlier one that has this hash.

    The path is hashed, since some servers run `x.php.html` and some disks ignore case.
    """
    if hash:
        path = f"/{hash}/{path}"
    digest = hashlib.sha256(path.encode(errors="surrogatepass")).hexdigest()
    return f"{name}_{digest[:16]}.html"


def signature(file_name: str) -> str:
    """Return the signature that tells a page that skillpm wrote from somebody's copy of one."""
    return f'<meta name="skillpm-page" content="{escape(file_name)}">'


def page(file_name: str, title: str, body: str, styles: Sequence[str], scripts: Sequence[str] = ()) -> Page:
    style = "".join(map(_asset, ["base.css", *styles]))
    script = "".join(map(_asset, scripts))
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {_csp_hash(style)}"
    if script:
        policy += f"; script-src {_csp_hash(script)}"
        script = f"<script>{script}</script>"
    html = _PAGE.format(
        mark=MARK,
        signature=signature(file_name),
        policy=policy,
        title=escape(title),
        style=style,
        body=body,
        script=script,
    )
    return Page(file_name, html.encode(errors="replace"))


def command(before: str, after: str = "") -> str:
    """Render a command with the catalogue's address in its middle, which commands.js fills in."""
    words = [f"<span>{escape(word)}</span>" for word in before.split()]
    words.append('<span class="site">ADDRESS</span>')
    words += [f"<span>{escape(word)}</span>" for word in after.split()]
    button = f'<button type="button" aria-label="Copy the command {escape(before)}" hidden>Copy</button>'
    return f'<div class="command"><code>{" ".join(words)}</code>{button}</div>'


@cache
def _asset(name: str) -> str:
    return (Path(__file__).with_name("assets") / name).read_text("utf-8")


@cache
def _csp_hash(text: str) -> str:
    """Return the hash by which a Content-Security-Policy allows this inline style or script."""
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
