"""Slow functions of skillpm whose results depend only on their arguments and on skillpm's own files.

A real process calls each once. The tests run thousands of commands in one process, which may as well share the results.
"""

from functools import cache

import typer.main

from skillpm.cli import main
from skillpm.index import indexes
from skillpm.index.catalogue import search_data


def reuse_constant_results():
    main._build_app = cache(main._build_app)
    typer.main.get_command = cache(typer.main.get_command)
    indexes.parse_index_file = cache(indexes.parse_index_file)
    search_data._shipped_words = cache(search_data._shipped_words)
