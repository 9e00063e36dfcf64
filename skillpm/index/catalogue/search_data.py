"""What assets/ranking.js ranks with: the command's own tables and weights, and each skill's words."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from skillpm.index import ranking, words
from skillpm.index.indexes import shipped_entries


def search_data(documents: Sequence[ranking.Document]) -> str:
    """Return the search data as JSON that can stand inside a script element."""
    constants = {name.lstrip("_"): value for name, value in vars(ranking).items() if name.isupper()}
    corpus = ranking.corpus_of(documents)
    data = {
        "numbers": {name: value for name, value in constants.items() if isinstance(value, int | float)},
        "common": sorted(words.COMMON_WORDS),
        "vague": sorted(words.VAGUE_WORDS),
        "synonyms": words.SYNONYMS,
        "related": words.RELATED,
        "plurals": _for_javascript(words.PLURALS),
        "endings": _for_javascript(words.ENDINGS),
        "unspaced": words.UNSPACED,
        "fields": corpus.fields,
        "products": corpus.products,
        "shipped": _shipped_words(),
    }
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _shipped_words() -> dict[str, object]:
    """Return the shipped index's words, which tell the page, as they tell the command, what is rare or no typo."""
    documents = [entry.document for entry in shipped_entries()]
    counts: Counter[str] = Counter()
    for document in documents:
        counts.update(set(words.words_of(f"{document.name} {document.text} {document.source}")))
    return {"size": len(documents), "counts": dict(sorted(counts.items()))}


def _for_javascript(rules: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(pattern, re.sub(r"\\(\d)", r"$\1", replacement)) for pattern, replacement in rules]
