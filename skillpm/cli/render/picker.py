"""A list to choose from, which typing narrows. Its libraries are slow to load, so import it only to ask."""

import sys
from collections.abc import Callable, Mapping
from shutil import get_terminal_size
from typing import Any

import questionary
from prompt_toolkit.output import create_output

from skillpm.cli.render.text import clean, one_line, shorten


def pick_several(question: str, choices: Mapping[str, str]) -> list[str]:
    return list(_ask(questionary.checkbox, question, choices, "(type to search, space to select, enter to confirm)"))


def pick_one(question: str, choices: Mapping[str, str]) -> str:
    return str(_ask(questionary.select, question, choices, "(type to search, enter to choose)"))


def _ask(make_prompt: Callable[..., Any], question: str, choices: Mapping[str, str], instruction: str) -> Any:
    rows = _rows(choices)
    prompt = make_prompt(
        clean(question),
        rows,
        instruction=instruction,
        use_search_filter=True,
        use_jk_keys=False,
        output=create_output(sys.stderr),
        erase_when_done=True,
    )
    _put_matching_names_first(prompt.application, rows)
    return prompt.unsafe_ask()


def _rows(choices: Mapping[str, str]) -> list[questionary.Choice]:
    name_width = max(len(name) for name in choices)
    room = get_terminal_size().columns - 6
    rows = []
    for name, description in choices.items():
        title = clean(f"{name:{name_width}}  {one_line(description)}")
        rows.append(questionary.Choice(shorten(title, room), name))
    return rows


def _put_matching_names_first(application: Any, rows: list[questionary.Choice]) -> None:
    """Sort the rows by name after each key.

    The search also matches descriptions, and the cursor goes to the first row that is left.
    """
    controls = application.layout.find_all_controls()
    menu = next(control for control in controls if hasattr(control, "search_filter"))

    def rank(row: questionary.Choice) -> tuple[bool, bool]:
        typed = (menu.search_filter or "").lower()
        name = str(row.value).lower()
        return typed != name, typed not in name

    def sort_rows(_: object) -> None:
        menu.choices = sorted(rows, key=rank)

    application.key_processor.after_key_press += sort_rows
