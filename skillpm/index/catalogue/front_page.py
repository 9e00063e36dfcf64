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
{get}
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
_CARD = """<li id="skill-{name}"><h2><a href="{page}">{name}</a></h2>\
<p dir="auto">{description}</p><div>{tags}</div></li>"""


class Card(NamedTuple):
    name: str
    description: str
    """As the index has it, which is what the command searches."""
    version: str | None
    capabilities: Sequence[str]


def front_page(title: str, cards: Sequence[Card]) -> layout.Page:
    subscribe = f"<p>Then <code>skillpm search</code> can look here too:</p>{layout.command('skillpm index add')}"
    body = _BODY.format(
        title=visible(title),
        get=layout.how_to_get_skillpm(subscribe + layout.ADDRESS_NOTE),
        count=count(len(cards), "skill"),
        cards="\n".join(map(_card, cards)),
        data=search_data(Document(card.name, card.description) for card in cards),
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
