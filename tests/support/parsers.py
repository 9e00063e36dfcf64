"""A process builds its command's parser once. The tests run thousands of commands in one, and need it no more often."""

from functools import cache

import typer.main

from skillpm.cli import main


def reuse_parsers():
    main._build_app = cache(main._build_app)
    typer.main.get_command = cache(typer.main.get_command)
