"""Ranking skills against a query.

What has all of the query's words comes before what has some. Within that, a rare word counts for more than a frequent
one, a word of the name for more than one of the summary, and the word itself for more than one that resembles it.
"""

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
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

# How alike a known word must be, as difflib rates it, to be taken for what a typo meant.
_LIKENESS = 0.8
# A typo can have a stem by chance: `geneate` is no form of `gene`.
_LIKENESS_DESPITE_STEM = 0.9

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

# A skill for one product is for those who ask for that product. This is what it loses with others.
_OTHER_PRODUCT = 0.25
_FAMILY_SIZE = 7
_PROPER_NAME = re.compile(r"(?:\S+ ){1,3}?(?<![.:] )([A-Z]\w*(?: [A-Z]\w*)*)")


class Document(NamedTuple):
    name: str
    text: str
    source: str = ""
    weight: float = 1
    """Near 1. It decides between skills that match about as well."""


class Corpus(NamedTuple):
    """Documents as a ranker reads them. It is slow to make, and can be kept as JSON."""

    fields: list[str]
    """Each one's `name|text|source`, with a space on both sides of each word, so that `in` finds a word or a phrase."""
    products: list[str]
    """The words for the product that each is about, if any."""
    weights: list[float]
    vocabulary: dict[str, int]
    """How often each word occurs."""


class Ranking(NamedTuple):
    positions: list[int]
    """Of the documents that match, best first."""
    corrections: dict[str, str]
    """What each unknown word of the query was taken for."""
    has_all_words: bool
    """Whether some document has every word that matters, as it was typed."""


class _Term(NamedTuple):
    """A word of the query."""

    forms: dict[str, float]
    """What may stand for it, and how well."""
    is_vague: bool


class _Match(NamedTuple):
    term: _Term
    score: float


def corpus_of(documents: Sequence[Document]) -> Corpus:
    sources = {source: _spaced(source) for source in {document.source for document in documents}}
    fields = [f"{_spaced(each.name)}|{_spaced(each.text)}|{sources[each.source]}" for each in documents]
    vocabulary = Counter(word for whole in fields for word in whole.split() if word != "|")
    return Corpus(fields, _products(documents), [document.weight for document in documents], vocabulary)


def _products(documents: Sequence[Document]) -> list[str]:
    """Return each document's product: a first word that many names share, else a proper name early in its text."""
    families = [(document.source, "".join(words_of(document.name)[:1])) for document in documents]
    sizes = Counter(families)
    products = []
    for document, family in zip(documents, families, strict=True):
        proper_name = _PROPER_NAME.match(document.text.strip())
        words = words_of(proper_name[1]) if proper_name else []
        if sizes[family] >= _FAMILY_SIZE:
            words = [family[1]]
        products.append(" ".join(words))
    return products


class Ranker:
    def __init__(self, corpus: Corpus) -> None:
        self._fields, self._products, self._weights, self._vocabulary = corpus

    def rank(self, query: str) -> Ranking:
        """Rank the documents that match. One of exactly that name comes before any other."""
        words = self._words(query)
        forms = {word: self._known_forms(word) for word in words}
        corrections = self._corrections(forms)
        for word, guess in corrections.items():
            forms[word] = {form: fit * _GUESS for form, fit in self._known_forms(guess).items()}
        terms = [_Term(forms[word], corrections.get(word, word) in VAGUE_WORDS) for word in words]
        matches: dict[int, list[_Match]] = {}
        for term in terms:
            for position, score in self._scores(term).items():
                matches.setdefault(position, []).append(_Match(term, score))
        needed = sum(not term.is_vague for term in terms)
        complete = {at for at, found in matches.items() if sum(not match.term.is_vague for match in found) == needed}
        name = f"{_spaced(query)}|"

        def sort_key(position: int) -> tuple[bool, bool, float]:
            is_named = self._fields[position].startswith(name)
            return is_named, position in complete, self._total(position, matches[position])

        positions = sorted(sorted(matches), key=sort_key, reverse=True)
        return Ranking(positions, corrections, bool(complete) and not corrections)

    def _words(self, query: str) -> list[str]:
        words = [word[:_MAX_LETTERS] for word in words_of(query)[:_MAX_WORDS]]
        uncommon = [word for word in self._with_compounds(words) if word not in COMMON_WORDS]
        return list(dict.fromkeys(uncommon or words))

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
        if whole in self._vocabulary and len(self._having([whole])) > len(self._having([f"{first} {second}"])):
            return whole
        return None

    def _known_forms(self, word: str) -> dict[str, float]:
        """Return the words and phrases in the documents that can stand for this word, each with how well it fits."""
        singular_form, root = singular(word), stem(word)
        forms = _synonyms_and_related(word)
        for known in self._beginning_with(root[: max(len(root) - 2, 2)]):
            if singular(known) == singular_form:
                forms[known] = 1
            elif stem(known) == root or self._is_compound(known, singular_form):
                forms[known] = max(forms.get(known, 0), _SAME_STEM)
        for at in range(2, len(word) - 1):
            if word[:at] in self._vocabulary and word[at:] in self._vocabulary:
                forms[f"{word[:at]} {word[at:]}"] = _SYNONYM
        return {form: fit for form, fit in forms.items() if self._occurs(form)}

    def _is_compound(self, word: str, start: str) -> bool:
        """Return whether the word is `start` followed by another known word, as `dockerfile` is `docker` and `file`."""
        rest = word.removeprefix(start)
        return word != rest and min(len(start), len(rest)) >= 4 and rest in self._vocabulary

    def _corrections(self, forms: dict[str, dict[str, float]]) -> dict[str, str]:
        """Return the likeliest known word for each that is unfinished or mistyped, given each word's known forms.

        A word that occurs together with the rest of the query comes first, then the more alike, then the more frequent.
        """
        guesses = {word: found for word in forms if (found := self._guesses(word, forms[word]))}
        if not guesses:
            return {}
        others = [self._having(forms[word]) for word in forms if word not in guesses and word not in VAGUE_WORDS]
        hits = Counter(position for positions in others for position in positions)
        most = max(hits.values(), default=0)
        nearby = Counter(word for at in hits if hits[at] == most for word in self._fields[at].split())
        corrections = {}
        for word, found in guesses.items():
            merits = {each: (each in nearby, found[each], nearby[each], self._vocabulary[each]) for each in found}
            best = max(sorted(merits), key=merits.__getitem__)
            if best not in forms[word]:
                corrections[word] = best
        return corrections

    def _guesses(self, word: str, forms: dict[str, float]) -> dict[str, float]:
        """Return the known words that this one may be the start of, or else a typo for, each with how alike it is."""
        if word in COMMON_WORDS or word in VAGUE_WORDS or max(forms.values(), default=0) >= _SYNONYM:
            return {}
        completions = {known: 1.0 for known in self._beginning_with(word) if known not in COMMON_WORDS}
        if completions or len(word) < 3:
            return completions
        swapped = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)}
        alike = [known for known in self._vocabulary if known[0] == word[0] or known[-3:] == word[-3:]]
        cutoff = _LIKENESS_DESPITE_STEM if forms else _LIKENESS
        close = difflib.get_close_matches(word, alike, n=len(alike) + 1, cutoff=cutoff)
        typos = {known: difflib.SequenceMatcher(None, known, word).ratio() for known in close}
        return typos | {known: 1.0 for known in swapped if known in self._vocabulary}

    def _scores(self, term: _Term) -> dict[int, float]:
        """Return the term's score in each document that has it, by the document's position."""
        positions = self._having(term.forms)
        rarity = math.log(1 + len(self._fields) / (len(positions) + 5))
        if term.is_vague:
            rarity *= _VAGUE
        return {position: rarity * self._fit(position, term) for position in positions}

    def _having(self, forms: Iterable[str]) -> set[int]:
        spaced = [f" {form} " for form in forms]
        return {position for form in spaced for position, whole in enumerate(self._fields) if form in whole}

    def _fit(self, position: int, term: _Term) -> float:
        in_name, in_text, in_source = (_best_form(term, field) for field in self._fields[position].split("|"))
        return max(in_text, _IN_NAME * in_name, _IN_BOTH * min(in_name, in_text), _IN_SOURCE * in_source)

    def _total(self, position: int, matches: list[_Match]) -> float:
        terms = [match.term for match in matches]
        score = sum(match.score for match in matches)
        return score * (1 + self._gain(position, terms)) * self._weight(position, terms)

    def _gain(self, position: int, terms: list[_Term]) -> float:
        """Return the bonus for terms that cover the name, come early in the text, or stand next to each other."""
        whole = self._fields[position]
        name, text, _ = (field.split() for field in whole.split("|"))
        name = [word for word in name if word not in COMMON_WORDS]
        named = sum(any(word in term.forms for term in terms) for word in name)
        opening = f" {' '.join(text[:_EARLY_WORDS])} "
        early = sum(_best_form(term, opening) > 0 for term in terms)
        phrases = sum(_are_neighbours(first, second, whole) for first, second in pairwise(terms))
        return _WHOLE_NAME * named / max(len(name), 1) + _EARLY * early / len(terms) + _PHRASE * phrases

    def _weight(self, position: int, terms: list[_Term]) -> float:
        """Return the document's weight, lowered by the share of its product's name that the query leaves out."""
        product = self._products[position].split()
        asked = {word for term in terms for form in term.forms for word in form.split()}
        unasked = sum(word not in asked for word in product) / max(len(product), 1)
        return self._weights[position] * (1 - _OTHER_PRODUCT * unasked)

    def _occurs(self, form: str) -> bool:
        words = form.split()
        return all(word in self._vocabulary for word in words) and (len(words) == 1 or bool(self._having([form])))

    def _beginning_with(self, start: str) -> list[str]:
        return sorted(word for word in self._vocabulary if word.startswith(start))


def _synonyms_and_related(word: str) -> dict[str, float]:
    """Return the words in this one's groups in the word tables, and their plurals, each with how well it fits."""
    related = [form for group in RELATED if stem(word) in map(stem, group) for form in group]
    synonyms = [form for group in SYNONYMS if word in group or singular(word) in group for form in group]
    fits = dict.fromkeys(related, _RELATED) | dict.fromkeys(synonyms, _SYNONYM)
    return {form + ending: fit for form, fit in fits.items() for ending in ("", "s")}


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "


def _best_form(term: _Term, field: str) -> float:
    return max((fit for form, fit in term.forms.items() if f" {form} " in field), default=0)


def _are_neighbours(first: _Term, second: _Term, field: str) -> bool:
    pairs: Iterable[str] = (f" {one} {other} " for one in first.forms for other in second.forms)
    return any(pair in field for pair in pairs)
