"""Making an index's entries from what a source has."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from skillpm.registry.index_file import UNKNOWN_LICENSE, Pointer
from skillpm.registry.ranking import COMMON_WORDS, words_of
from skillpm.resolvers.base import Snapshot
from skillpm.skill import licenses
from skillpm.skill.tree import Tree, join

_KEYWORDS = 10


def pointers_to(snapshot: Snapshot, old: Sequence[Pointer], *, descriptions: bool) -> list[Pointer]:
    """Keywords that a skill already has are kept, since a person may have chosen them."""
    finder, tree = snapshot.finder, snapshot.tree
    old_keywords = {pointer.name: pointer.keywords for pointer in old}
    descriptions = descriptions or any(pointer.description for pointer in old)
    heads = {skill: finder.frontmatter(skill) for skill in finder.every()}
    words = {skill: words_of(head.text("description")) for skill, head in heads.items()}
    spread = Counter(word for skill_words in words.values() for word in set(skill_words))
    terms = _license_files(tree, {".", *(skill.path for skill in heads)})
    pointers = []
    for skill, head in heads.items():
        keywords = old_keywords.get(skill.name) or _keywords(skill.name, words[skill], spread)
        license = _license(head.text("license"), skill.path, terms) or UNKNOWN_LICENSE
        description = " ".join(head.text("description").split()) if descriptions else ""
        pointers.append(Pointer(skill.name, skill.path, keywords, license, description))
    return pointers


def _license_files(tree: Tree, folders: set[str]) -> dict[str, str | None]:
    """For each folder that has a licence file, the licence that it was recognised as."""
    files: dict[str, str] = {}
    for folder in folders:
        for path in (join(folder, name) for name in licenses.FILES):
            if path in tree.entries and tree.entries[path].kind == "file":
                files.setdefault(folder, path)
    tree.prefetch(files.values())
    return {folder: licenses.recognise_license(tree.file(path).head) for folder, path in files.items()}


def _license(field: str, folder: str, terms: Mapping[str, str | None]) -> str | None:
    """A skill that has terms of its own is not under its repository's."""
    declared = licenses.declared_license(field)
    if declared:
        return declared
    if folder in terms:
        return terms[folder]
    if field:
        return licenses.recognise_license(field.encode())
    return terms.get(".")


def _keywords(name: str, words: Sequence[str], spread: Mapping[str, int]) -> str:
    """The words that set it apart within its source, sorted so that they are no quotation."""
    counts = Counter(word for word in words if len(word) > 2 and word not in COMMON_WORDS and word not in name)
    best = sorted(counts, key=lambda word: -counts[word] / (1 + math.log(spread[word])))
    return " ".join(sorted(best[:_KEYWORDS]))
