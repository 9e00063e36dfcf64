"""What skillpm works out once in a process, from nothing but its own files.

The tests run thousands of commands in one process, and need these no more often than one command does.
"""

from functools import cache

import typer.main

from skillpm.cli import main
from skillpm.index.catalogue import search_data


def reuse_constant_results():
    main._build_app = cache(main._build_app)
    typer.main.get_command = cache(typer.main.get_command)
    search_data._shipped_words = cache(search_data._shipped_words)
