"""Ranking skills against a query, with SQLite's full-text search. A plural or a typo is forgiven."""

import json
import re
import sqlite3
from collections.abc import Iterable
from typing import Any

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


def build(rows: Iterable[tuple[str, str, str, object]]) -> sqlite3.Connection:
    """A database in memory. Each row is a name, keywords, a description, and the JSON value to get back."""
    database = sqlite3.connect(":memory:")
    database.executescript(_SCHEMA)
    words: set[str] = set()
    for number, (*texts, data) in enumerate(rows):
        texts = [text.encode(errors="replace").decode() for text in texts]
        database.execute("INSERT INTO text (rowid, name, keywords, description) VALUES (?, ?, ?, ?)", (number, *texts))
        database.execute("INSERT INTO rows (rowid, name, data) VALUES (?, ?, ?)", (number, texts[0], json.dumps(data)))
        words.update(words_of(" ".join(texts)))
    database.executemany("INSERT INTO words VALUES (?)", zip(sorted(words)))
    database.execute("CREATE INDEX by_name ON rows (name)")
    database.commit()
    return database


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def named(database: sqlite3.Connection, name: str) -> list[Any]:
    return [json.loads(data) for (data,) in database.execute("SELECT data FROM rows WHERE name = ?", (name,))]


def rank(database: sqlite3.Connection, query: str, limit: int) -> list[Any]:
    """The best first. A skill of exactly that name comes before any other."""
    words = words_of(query)[:_MAX_WORDS]
    terms = dict.fromkeys(_term(database, word) for word in [one for one in words if one not in COMMON_WORDS] or words)
    if not terms:
        return []
    exact = database.execute("SELECT rowid FROM rows WHERE name = ?", ("-".join(words),)).fetchall()
    found = list(dict.fromkeys([*exact, *database.execute(_RANKED, (" OR ".join(terms), limit))]))[:limit]
    return [json.loads(database.execute("SELECT data FROM rows WHERE rowid = ?", one).fetchone()[0]) for one in found]


def _term(database: sqlite3.Connection, word: str) -> str:
    """The word if any skill has it, else the words that it begins or that it nearly is."""
    if database.execute("SELECT 1 FROM text WHERE text MATCH ? LIMIT 1", (f'"{word}"',)).fetchone():
        return f'"{word}"'
    longer = "SELECT word FROM words WHERE word > :word AND word < :word || char(1114111) ORDER BY length(word) LIMIT 3"
    near = [one for (one,) in database.execute(longer, {"word": word})] if len(word) > 1 else []
    if not near and 3 <= len(word) <= 40:
        import difflib

        similar = """SELECT word FROM words WHERE abs(length(word) - length(:word)) < 3
            AND (substr(word, 1, 1) = substr(:word, 1, 1) OR substr(word, -3) = substr(:word, -3))"""
        candidates = [one for (one,) in database.execute(similar, {"word": word})]
        swapped = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)}
        near = sorted(swapped.intersection(candidates)) or difflib.get_close_matches(word, candidates, 1, 0.75)
    return " OR ".join(f'"{one}"' for one in near or [word])
