"""Ranking skills against a query, with SQLite's full-text search. A plural or a typo is forgiven."""

import json
import re
import sqlite3
from collections.abc import Iterable
from typing import Any

from skillpm import fs

COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a about all also an and any are as at be by can do does for from how i if in into is it its me my not of on "
        "or our should such than that the their them then these this to use used user users using want wants we what "
        "when where which will with you your",
    )
)
_WORD = re.compile(r"[^\W_]+")
_MAX_WORDS = 32
_SCHEMA = """
    CREATE VIRTUAL TABLE text USING fts5(name, keywords, description, content='', tokenize='porter unicode61');
    CREATE TABLE rows (name TEXT, data TEXT);
    CREATE TABLE words (word TEXT PRIMARY KEY) WITHOUT ROWID;
"""
# bm25 takes a weight for each column, and is lower for a better match.
_RANKED = "SELECT rowid FROM text WHERE text MATCH ? ORDER BY bm25(text, 4, 1.5, 1), rowid LIMIT ?"
_LONGER = "SELECT word FROM words WHERE word > :word AND word < :word || char(1114111) ORDER BY length(word) LIMIT 3"
_SIMILAR = """
    SELECT word FROM words WHERE abs(length(word) - length(:word)) < 3
    AND (substr(word, 1, 1) = substr(:word, 1, 1) OR substr(word, -3) = substr(:word, -3))
"""


def build(rows: Iterable[tuple[str, str, str, object]]) -> sqlite3.Connection:
    """A database in memory. Each row is a name, keywords, a description, and the JSON value to get back."""
    database = sqlite3.connect(":memory:")
    database.executescript(_SCHEMA)
    words: set[str] = set()
    for rowid, (*texts, data) in enumerate(rows):
        name, keywords, description = map(fs.as_utf8, texts)
        database.execute(
            "INSERT INTO text (rowid, name, keywords, description) VALUES (?, ?, ?, ?)",
            (rowid, name, keywords, description),
        )
        database.execute("INSERT INTO rows (rowid, name, data) VALUES (?, ?, ?)", (rowid, name, json.dumps(data)))
        words.update(words_of(f"{name} {keywords} {description}"))
    database.executemany("INSERT INTO words VALUES (?)", [(word,) for word in sorted(words)])
    database.execute("CREATE INDEX by_name ON rows (name)")
    database.commit()
    return database


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def named(database: sqlite3.Connection, name: str) -> list[Any]:
    found = _column(database, "SELECT data FROM rows WHERE name = ?", (fs.as_utf8(name),))
    return [json.loads(data) for data in found]


def rank(database: sqlite3.Connection, query: str, limit: int) -> list[Any]:
    """The best first. A skill of exactly that name comes before any other."""
    words = words_of(query)[:_MAX_WORDS]
    if not words:
        return []
    uncommon = [word for word in words if word not in COMMON_WORDS]
    terms = dict.fromkeys(_term(database, word) for word in uncommon or words)
    exact = _column(database, "SELECT rowid FROM rows WHERE name = ?", ("-".join(words),))
    ranked = _column(database, _RANKED, (" OR ".join(terms), limit))
    rowids = list(dict.fromkeys(exact + ranked))
    return [_data(database, rowid) for rowid in rowids[:limit]]


def _term(database: sqlite3.Connection, word: str) -> str:
    """The word if any skill has it, else the words that it begins or that it nearly is."""
    if _column(database, "SELECT 1 FROM text WHERE text MATCH ? LIMIT 1", (f'"{word}"',)):
        return f'"{word}"'
    guesses = _completions(database, word) or _corrections(database, word) or [word]
    return " OR ".join(f'"{guess}"' for guess in guesses)


def _completions(database: sqlite3.Connection, word: str) -> list[str]:
    if len(word) < 2:
        return []
    return _column(database, _LONGER, {"word": word})


def _corrections(database: sqlite3.Connection, word: str) -> list[str]:
    """The words that it is with two letters swapped, else the nearest one."""
    if not 3 <= len(word) <= 40:
        return []
    import difflib

    candidates = _column(database, _SIMILAR, {"word": word})
    swapped = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)}
    return sorted(swapped.intersection(candidates)) or difflib.get_close_matches(word, candidates, n=1, cutoff=0.75)


def _data(database: sqlite3.Connection, rowid: int) -> Any:
    [data] = _column(database, "SELECT data FROM rows WHERE rowid = ?", (rowid,))
    return json.loads(data)


def _column(database: sqlite3.Connection, query: str, parameters: tuple[object, ...] | dict[str, str]) -> list[Any]:
    return [value for (value,) in database.execute(query, parameters)]
