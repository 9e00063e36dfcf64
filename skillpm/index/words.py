"""The words of a query or a summary, and which words count as the same."""

import re
import unicodedata
from functools import lru_cache

COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a about all also am an and any are as at be by can could do does doesn don dont fewer for from how i if in "
        "into is isn it its just keeps last less like me more my new not of on or our out own please really s should "
        "so some such t than that the their them then there these this to too up use used using very via want wants "
        "we what when where which why will with you your",
    )
)
"""These are left out of a query that has others."""

VAGUE_WORDS = frozenset(
    re.findall(
        r"\w+",
        "add after app before best better build check code create expert find fix generate generator get good guide "
        "help helper improve make need practice practices project set setup skill skills stuff thing things tips tool "
        "tools work working write",
    )
)
"""These count for little, and a result may lack them."""

SYNONYMS = (
    ("a11y", "accessibility"),
    ("auth", "authentication", "login"),
    ("db", "database"),
    ("docs", "documentation"),
    ("docx", "word document"),
    ("dotnet", "csharp", "c#"),
    ("e2e", "end to end"),
    ("excel", "xlsx"),
    ("gcp", "google cloud"),
    ("golang", "go"),
    ("i18n", "internationalization", "localization", "translate"),
    ("js", "javascript"),
    ("k8s", "kubernetes"),
    ("ml", "machine learning"),
    ("perf", "performance"),
    ("postgres", "postgresql"),
    ("ppt", "pptx", "powerpoint"),
    ("pr", "pull request"),
    ("py", "python"),
    ("repo", "repository"),
    ("tdd", "test driven"),
    ("ts", "typescript"),
    ("vuln", "vulnerability"),
)

RELATED = (
    ("chart", "plot", "visualization"),
    ("create", "make", "write", "generate", "build"),
    ("debug", "troubleshoot", "diagnose"),
    ("deploy", "ship", "publish"),
    ("explain", "understand"),
    ("image", "photo", "picture"),
    ("migrate", "upgrade"),
    ("mobile", "phone"),
    ("performance", "speed", "slow", "faster", "optimize"),
    ("refactor", "simplify", "clean up"),
    ("scrape", "crawl"),
    ("security", "vulnerability"),
    ("slide", "presentation", "deck"),
    ("undo", "revert", "recover"),
    ("website", "site", "web page"),
)
"""Less alike than synonyms."""

PLURALS = ((r"(..)ies$", r"\1y"), (r"(ss|x|ch|sh)es$", r"\1"), (r"(.[^sui]|.pi)s$", r"\1"))
ENDINGS = (
    (r"(.{3})is(e|ed|ing|er|ation)$", r"\1iz\2"),
    (r"(.{3})y(sis|se|ze|zing|zer)$", r"\1yz"),
    (r"(.{4})(ation|ator|ating|ated|ate)$", r"\1"),
    (r"(.{4})(ment|ion|er|or)$", r"\1"),
    (r"(.*[aeiouy].+)(ing|ed)$", r"\1"),
    (r"(.{3})e$", r"\1"),
    (r"(.{3}[ao]r)(y|iz)$", r"\1"),
    (r"(.{2})([bdglmnpt])\2$", r"\1\2"),
)
"""Each is a pattern and what replaces it, and they apply in turn."""

UNSPACED = "[\u3040-\u30ff\u4e00-\u9fff]"
"""Chinese and Japanese have no spaces, so each of their characters counts as a word."""

_WORD = re.compile(r"[^\W_]+(?:\+\+|#)?")
_ACCENTS = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    """Split text into words, in lower case and without accents."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = re.sub(UNSPACED, r" \g<0> ", text)
    return _WORD.findall(text.lower())


@lru_cache(maxsize=10_000)
def singular(word: str) -> str:
    return _rewritten(word, PLURALS)


@lru_cache(maxsize=10_000)
def stem(word: str) -> str:
    """Return a word's stem: the same for `create`, `creator` and `creating`, but not for `excel` and `excellence`."""
    return _rewritten(singular(word), ENDINGS)


def _rewritten(word: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        word = re.sub(pattern, replacement, word)
    return word
