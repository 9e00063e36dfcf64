"""The front page: a short card for each skill, and the search."""

from collections.abc import Sequence
from typing import NamedTuple

from skillpm.index.catalogue import layout
from skillpm.index.catalogue.capabilities import capability_tags
from skillpm.index.catalogue.search_data import search_data
from skillpm.index.catalogue.text import visible
from skillpm.index.ranking import Document
from skillpm.util.errors import count

_CARD_LETTERS = 200
_BODY = """<header>
<h1>{title}</h1>
<p class="lead">Skills for Claude Code, Codex, Cursor and other agents. Read one before you install it.</p>
<details class="get"><summary>How to get skillpm</summary>
<p id="get">It needs Python 3.11 or later. {get}</p>
<p>Do not install it by its bare name: on the public package indexes, that is somebody else's.</p>
<p>Then <code>skillpm search</code> can look here too:</p>{subscribe}</details>
</header>
<main>
<div id="find" role="search">
<input id="search" type="search" aria-label="Search skills" placeholder="Search skills (press /)" autocomplete="off">
<p id="status" role="status">{count}</p>
</div>
<ul id="skills">
{cards}
</ul>
</main>
<script type="application/json" id="search-data">{data}</script>"""
_GET = 'Run <code>uv tool install <span id="origin">{0}</span></code> or <code>pipx install {0}</code>.'
_ASK = "Ask whoever publishes this catalogue for its repository's URL, and run <code>uv tool install git+URL</code>."
_CARD = """<li id="skill-{name}"><h2><a href="{page}">{name}</a></h2>\
<p dir="auto">{description}</p><div>{tags}</div></li>"""


class Card(NamedTuple):
    name: str
    description: str
    """As the index has it, which is what the command searches."""
    version: str | None
    capabilities: Sequence[str]


def front_page(title: str, origin: str, cards: Sequence[Card]) -> layout.Page:
    """Return the front page. `origin` is the address that skillpm itself is installed from, if one is known."""
    body = _BODY.format(
        title=visible(title),
        get=_GET.format(visible(origin)) if origin else _ASK,
        subscribe=layout.command("skillpm index add") + layout.ADDRESS_NOTE,
        count=count(len(cards), "skill"),
        cards="\n".join(map(_card, cards)),
        data=search_data([Document(card.name, card.description) for card in cards]),
    )
    scripts = ["words.js", "ranking.js", "front.js", "commands.js"]
    return layout.page(layout.FRONT, title, body, ["commands.css", "front.css"], scripts)


def _card(card: Card) -> str:
    version = f'<span class="tag">{visible(card.version)}</span> ' if card.version else ""
    return _CARD.format(
        name=card.name,
        page=f"{layout.PAGES}/{layout.skill_page_name(card.name)}",
        description=visible(_shortened(card.description)),
        tags=version + capability_tags(card.capabilities),
    )


def _shortened(text: str) -> str:
    if len(text) <= _CARD_LETTERS:
        return text
    start = text[:_CARD_LETTERS]
    whole_words = start.rpartition(" ")[0]
    if len(whole_words) > _CARD_LETTERS / 2:
        return f"{whole_words}…"
    return f"{start}…"
