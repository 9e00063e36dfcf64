"""The labelled queries in tests/data, against the shipped index."""

from fnmatch import fnmatchcase
from pathlib import Path

from skillpm.index.indexes import Registry

DATA = Path(__file__).parents[1] / "data"
NO_FIT = "-"


def labelled(part):
    """Each query, with patterns for the names that fit it."""
    lines = (DATA / f"search-{part}.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return {query: names.split() for query, names in rows if names != NO_FIT}


def first_three(part):
    """How many queries have a fitting skill in the first three results, and which do not."""
    registry, queries = Registry(None, []), labelled(part)
    missed = [
        query
        for query, fitting in queries.items()
        if not any(fnmatchcase(entry.name, name) for entry in registry.search(query, 3)[0] for name in fitting)
    ]
    return len(queries) - len(missed), missed
