"""What assets/ranking.js ranks with: the command's own tables and weights, and each skill's words."""

import json
import re
from collections.abc import Iterable

from skillpm.registry import ranking, words


def search_data(documents: Iterable[ranking.Document]) -> str:
    """JSON that can stand inside a script element."""
    constants = {name.lstrip("_"): value for name, value in vars(ranking).items() if name.isupper()}
    data = {
        "numbers": {name: value for name, value in constants.items() if isinstance(value, int | float)},
        "common": sorted(words.COMMON_WORDS),
        "vague": sorted(words.VAGUE_WORDS),
        "synonyms": words.SYNONYMS,
        "related": words.RELATED,
        "plurals": _for_javascript(words.PLURALS),
        "endings": _for_javascript(words.ENDINGS),
        "skills": [[_words(document.name), _words(document.text)] for document in documents],
    }
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _words(text: str) -> str:
    return " ".join(words.words_of(text))


def _for_javascript(rules: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(pattern, re.sub(r"\\(\d)", r"$\1", replacement)) for pattern, replacement in rules]
