"""Names a licence by the words that its text is known for. It is a pointer for a reader, not legal advice."""

import re

FILES = ("LICENSE", "LICENSE.txt", "LICENSE.md", "LICENCE", "COPYING")

# The first row that matches wins.
_SIGNS = (
    ("Apache-2.0", r"apache license,? (version )?2\.0"),
    ("MIT", r"permission is hereby granted, free of charge|\bmit license"),
    ("MPL-2.0", r"mozilla public license,? version 2\.0"),
    ("AGPL-3.0", r"gnu affero general public license"),
    ("LGPL-3.0", r"gnu lesser general public license version 3"),
    ("GPL-3.0", r"gnu general public license version 3"),
    ("GPL-2.0", r"gnu general public license version 2"),
    ("BSD-3-Clause", r"redistribution and use in source and binary forms.*neither the name"),
    ("BSD-2-Clause", r"redistribution and use in source and binary forms"),
    ("CC-BY-SA-4.0", r"attribution-sharealike 4\.0"),
    ("CC-BY-4.0", r"attribution 4\.0 international"),
    ("CC0-1.0", r"cc0 1\.0"),
    ("Proprietary", r"all rights reserved|\bproprietary\b"),
)
_ID = r"(?:MIT|ISC|Unlicense|[A-Z][A-Za-z]{1,9}(?:-[\w.+]{1,12}){1,4})"


def declared_license(field: str) -> str | None:
    """Return the licence in a `license` field that is an SPDX expression, or an id and the word licence."""
    found = re.fullmatch(rf"({_ID}(?: (?:AND|OR) {_ID}){{0,3}})(?: [Ll]icen[cs]e)?", field)
    return found[1] if found else None


def recognise_license(text: bytes) -> str | None:
    words = " ".join(text[:2000].decode(errors="replace").lower().split())
    for name, sign in _SIGNS:
        if re.search(sign, words):
            return name
    return None
