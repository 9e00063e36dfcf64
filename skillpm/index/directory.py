"""Asking skills.sh, the public directory of skills that `npx skills find` asks."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlencode

from skillpm.model.names import install_name
from skillpm.model.source import Source
from skillpm.model.syntax import parse_source
from skillpm.sources.http import Web
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.limits import INDEX_BYTES

SOURCE = Source("url", "https://skills.sh/api/search")
_MAX_RESULTS = 50


class Listing(NamedTuple):
    name: str
    source: str
    installs: int | None


class Reply(NamedTuple):
    listings: list[Listing]
    unusable: int
    """The number of rows that name no skill in a source that others can reach."""


def ask(web: Web, query: str, limit: int) -> Reply:
    parameters = urlencode({"q": query, "limit": min(limit, _MAX_RESULTS)})
    data = web.ask_once(replace(SOURCE, private_url=f"{SOURCE.location}?{parameters}"), INDEX_BYTES)
    rows = None
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        rows = json.loads(data)["skills"]
    if not isinstance(rows, list):
        raise SkillpmError("its reply is not the list of skills that was expected", kind=ErrorKind.INVALID)
    read = [_listing(row) for row in rows[:_MAX_RESULTS]]
    return Reply([listing for listing in read if listing], read.count(None))


def _listing(row: object) -> Listing | None:
    if not isinstance(row, dict):
        return None
    name, text, installs = row.get("name"), row.get("source"), row.get("installs")
    if not (isinstance(name, str) and isinstance(text, str) and install_name(name)):
        return None
    try:
        source = parse_source(text).source
    except SkillpmError:
        return None
    if not source.has_host or source.private_url:
        return None
    if type(installs) is not int:
        installs = None
    return Listing(install_name(name), source.label, installs)
