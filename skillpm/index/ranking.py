"""Ranking skills against a query.

What has all of the query's words comes before what has some. Within that, a rare word counts for more than a frequent
one, a word of the name for more than one of the summary, and the word itself for more than one that resembles it.
"""

import difflib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from skillpm.index.words import COMMON_WORDS, RELATED, SYNONYMS, VAGUE_WORDS, singular, stem, words_of

_MAX_WORDS = 32
_MAX_LETTERS = 40

# How well a word of a skill stands for a word of the query. The word itself, or its plural, has 1.
_SYNONYM = 0.9
_SAME_STEM = 0.8
_GUESS = 0.7
_RELATED = 0.65

# What a word is worth in each place. In the text it is worth 1.
_IN_NAME = 1.3
_IN_BOTH = 1.6
_IN_SOURCE = 0.6
_VAGUE = 0.35

# What a skill's score gains, as a share of it.
_WHOLE_NAME = 0.5
_PHRASE = 0.15
_EARLY = 0.15
_EARLY_WORDS = 6

# A source's skills for one product often share their first word. They are for those who ask for that product.
_FAMILY_SIZE = 7
_OTHER_FAMILY = 0.75


class Document(NamedTuple):
    name: str
    text: str
    source: str = ""
    weight: float = 1
    """Near 1. It decides between skills that match about as well."""


class _Term(NamedTuple):
    """A word of the query."""

    forms: dict[str, float]
    """What may stand for it, and how well."""
    is_vague: bool


class _Match(NamedTuple):
    term: _Term
    score: float


class Ranker:
    """Each field is kept as its words with a space on both sides of each, so that `in` finds a word or a phrase."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._names = [_spaced(document.name) for document in documents]
        self._texts = [_spaced(document.text) for document in documents]
        sources = {source: _spaced(source) for source in {document.source for document in documents}}
        self._sources = [sources[document.source] for document in documents]
        self._wholes = ["|".join(fields) for fields in zip(self._names, self._texts, self._sources, strict=True)]

    def rank(self, query: str) -> list[int]:
        """Return the positions of the documents that match, best first.

        One of exactly that name comes before any other.
        """
        words = [word[:_MAX_LETTERS] for word in words_of(query)[:_MAX_WORDS]]
        terms = self._terms(words)
        matches: dict[int, list[_Match]] = {}
        for term in terms:
            for position, score in self._scores(term).items():
                matches.setdefault(position, []).append(_Match(term, score))
        needed = sum(not term.is_vague for term in terms)
        name = _spaced(query)

        def sort_key(position: int) -> tuple[bool, bool, float]:
            found = matches[position]
            has_all = sum(not match.term.is_vague for match in found) == needed
            return self._names[position] == name, has_all, self._total(position, found)

        return sorted(sorted(matches), key=sort_key, reverse=True)

    def _terms(self, words: list[str]) -> list[_Term]:
        uncommon = [word for word in self._with_compounds(words) if word not in COMMON_WORDS]
        words = list(dict.fromkeys(uncommon or words))
        return [_Term(self._forms(word), word in VAGUE_WORDS) for word in words]

    def _with_compounds(self, words: list[str]) -> list[str]:
        joined = words[:1]
        for word in words[1:]:
            whole = self._as_one(joined[-1], word)
            if whole:
                joined[-1] = whole
            else:
                joined.append(word)
        return joined

    def _as_one(self, first: str, second: str) -> str | None:
        """Join two words: `pull request` is `pr`, and `front end` is one word if skills mostly write it so."""
        for group in SYNONYMS:
            if f"{first} {singular(second)}" in group:
                return group[0]
        whole = first + second
        if whole in self._vocabulary and self._count(whole) > self._count(f"{first} {second}"):
            return whole
        return None

    def _forms(self, word: str) -> dict[str, float]:
        forms = self._known_forms(word)
        if not forms:
            for guess in self._completions(word) or self._corrections(word):
                forms |= {form: fit * _GUESS for form, fit in self._known_forms(guess).items()}
        return forms

    def _known_forms(self, word: str) -> dict[str, float]:
        """Return the words and phrases in the documents that can stand for this word, each with how well it fits."""
        singular_form, root = singular(word), stem(word)
        forms = _synonyms_and_related(word)
        for known in self._beginning_with(root[: max(len(root) - 2, 2)]):
            if singular(known) == singular_form:
                forms[known] = 1
            elif stem(known) == root or self._is_compound(known, singular_form):
                forms.setdefault(known, _SAME_STEM)
        for at in range(2, len(word) - 1):
            if {word[:at], word[at:]} <= self._vocabulary:
                forms[f"{word[:at]} {word[at:]}"] = _SYNONYM
        return {form: fit for form, fit in forms.items() if self._occurs(form)}

    def _is_compound(self, word: str, start: str) -> bool:
        """Return whether the word is `start` followed by another known word, as `dockerfile` is `docker` and `file`."""
        rest = word.removeprefix(start)
        return word != rest and min(len(start), len(rest)) >= 4 and rest in self._vocabulary

    def _completions(self, word: str) -> list[str]:
        if len(word) < 2:
            return []
        return sorted(self._beginning_with(word), key=len)[:3]

    def _corrections(self, word: str) -> list[str]:
        """Guess at a typo: the known words that two swapped letters would give, else the closest known word."""
        if len(word) < 3:
            return []
        swapped = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)}
        alike = [known for known in self._vocabulary if known[0] == word[0] or known[-3:] == word[-3:]]
        return sorted(swapped & self._vocabulary) or difflib.get_close_matches(word, alike, n=1, cutoff=0.75)

    def _scores(self, term: _Term) -> dict[int, float]:
        """Return the term's score in each document that has it, by the document's position."""
        positions = set().union(*(self._having(form) for form in term.forms))
        rarity = math.log(1 + len(self._documents) / (len(positions) + 5))
        if term.is_vague:
            rarity *= _VAGUE
        return {position: rarity * self._fit(position, term) for position in positions}

    def _having(self, form: str) -> list[int]:
        spaced = f" {form} "
        return [position for position, whole in enumerate(self._wholes) if spaced in whole]

    def _fit(self, position: int, term: _Term) -> float:
        in_name = _best_form(term, self._names[position])
        in_text = _best_form(term, self._texts[position])
        in_source = _best_form(term, self._sources[position])
        return max(in_text, _IN_NAME * in_name, _IN_BOTH * min(in_name, in_text), _IN_SOURCE * in_source)

    def _total(self, position: int, matches: list[_Match]) -> float:
        terms = [match.term for match in matches]
        score = sum(match.score for match in matches)
        return score * (1 + self._gain(position, terms)) * self._weight(position, terms)

    def _gain(self, position: int, terms: list[_Term]) -> float:
        """Return the bonus for terms that cover the name, come early in the text, or stand next to each other."""
        name = [word for word in self._names[position].split() if word not in COMMON_WORDS]
        named = sum(any(word in term.forms for term in terms) for word in name)
        first_words = self._texts[position].split(maxsplit=_EARLY_WORDS)[:_EARLY_WORDS]
        opening = f" {' '.join(first_words)} "
        early = sum(_best_form(term, opening) > 0 for term in terms)
        phrases = sum(_are_neighbours(first, second, self._wholes[position]) for first, second in pairwise(terms))
        return _WHOLE_NAME * named / max(len(name), 1) + _EARLY * early / len(terms) + _PHRASE * phrases

    def _weight(self, position: int, terms: list[_Term]) -> float:
        """Return the document's weight, lowered if it is in a large family that the query does not name."""
        weight = self._documents[position].weight
        family = self._family(position)
        _, first_word = family
        if self._family_sizes[family] >= _FAMILY_SIZE and not any(first_word in term.forms for term in terms):
            weight *= _OTHER_FAMILY
        return weight

    def _family(self, position: int) -> tuple[str, str]:
        """Return the document's source, and the first word of its name."""
        return self._sources[position], self._names[position][1:].partition(" ")[0]

    @cached_property
    def _family_sizes(self) -> Counter[tuple[str, str]]:
        return Counter(self._family(position) for position in range(len(self._documents)))

    def _occurs(self, form: str) -> bool:
        is_phrase = " " in form
        return self._count(form) > 0 if is_phrase else form in self._vocabulary

    def _count(self, phrase: str) -> int:
        return self._everything.count(f" {phrase} ")

    def _beginning_with(self, start: str) -> list[str]:
        return sorted(word for word in self._vocabulary if word.startswith(start))

    @cached_property
    def _everything(self) -> str:
        return "|".join(self._wholes)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return set(self._everything.split()) - {"|"}


def _synonyms_and_related(word: str) -> dict[str, float]:
    """Return the words in this one's groups in the word tables, and their plurals, each with how well it fits."""
    forms: dict[str, float] = {}
    for groups, fit in ((RELATED, _RELATED), (SYNONYMS, _SYNONYM)):
        for group in groups:
            if word in group or singular(word) in group:
                forms |= {form + ending: fit for form in group for ending in ("", "s")}
    return forms


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "


def _best_form(term: _Term, field: str) -> float:
    return max((fit for form, fit in term.forms.items() if f" {form} " in field), default=0)


def _are_neighbours(first: _Term, second: _Term, field: str) -> bool:
    pairs: Iterable[str] = (f" {one} {other} " for one in first.forms for other in second.forms)
    return any(pair in field for pair in pairs)
