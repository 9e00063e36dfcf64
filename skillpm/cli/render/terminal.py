"""The person at the terminal: progress, questions and the picker. With no terminal, nothing waits."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any

import typer

from skillpm.cli.render.changes import print_changes
from skillpm.cli.render.text import clean, one_line, print_diff, say, shorten
from skillpm.engine.report import Report
from skillpm.engine.run import UI
from skillpm.errors import size

if TYPE_CHECKING:
    from rich.live import Live

_DELAY = 0.3


class Terminal(UI):
    def __init__(self, *, quiet: bool, verbose: bool, may_ask: bool) -> None:
        self.interactive = may_ask and bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()
        self._quiet, self._verbose = quiet, verbose
        self._active: dict[object, tuple[str, int]] = {}
        self._screen = threading.RLock()
        self._live: Live | None = None

    @contextmanager
    def activity(self, label: str) -> Iterator[Callable[[int], None]]:
        if self._verbose:
            self.tell(f"fetching {label}")
        key = object()
        self._active[key] = label, 0
        # A quick fetch shows nothing, and so never pays for loading rich.
        timer = threading.Timer(_DELAY, self._show)
        timer.daemon = True
        if sys.stderr.isatty() and not self._quiet:
            timer.start()
        try:
            yield lambda moved: self._active.update({key: (label, moved)})
        finally:
            timer.cancel()
            del self._active[key]
            if not self._active:
                self.clear()

    @contextmanager
    def terminal(self) -> Iterator[None]:
        with self._screen:
            self.clear()
            yield

    def clear(self) -> None:
        if self._screen.acquire(timeout=1):
            if self._live:
                self._live.stop()
                self._live = None
            self._screen.release()

    def confirm(self, question: str) -> bool:
        with self.terminal():
            return self.interactive and typer.confirm(clean(question), err=True)

    def pick(self, question: str, choices: Mapping[str, str]) -> Sequence[str]:
        import questionary

        instruction = "(type to search, space to select, enter to install)"
        return list(self._prompt(questionary.checkbox, question, choices, instruction))

    def pick_one(self, question: str, choices: Mapping[str, str]) -> str | None:
        import questionary

        return str(self._prompt(questionary.select, question, choices, "(type to search, enter to choose)"))

    def _prompt(self, kind: Callable[..., Any], question: str, choices: Mapping[str, str], instruction: str) -> Any:
        import questionary
        from prompt_toolkit.output import create_output

        width = max(map(len, choices))
        room = get_terminal_size().columns - 6
        options = [
            questionary.Choice(shorten(clean(f"{name:{width}}  {one_line(text)}"), room), name)
            for name, text in choices.items()
        ]
        with self.terminal():
            prompt = kind(
                clean(question),
                options,
                instruction=instruction,
                use_search_filter=True,
                use_jk_keys=False,
                output=create_output(sys.stderr),
                erase_when_done=True,
            )
            rows = next(one for one in prompt.application.layout.find_all_controls() if hasattr(one, "search_filter"))

            def put_names_first(_: object) -> None:
                # The search also matches descriptions, and the cursor goes to the first row that is left.
                typed = (rows.search_filter or "").lower()
                rows.choices = sorted(
                    options, key=lambda one: (typed != (name := str(one.value).lower()), typed not in name)
                )

            prompt.application.key_processor.after_key_press += put_names_first
            return prompt.unsafe_ask()

    def review(self, report: Report, diff: Callable[[], str]) -> bool:
        with self.terminal():
            print_changes(report.skills, err=True)
        while True:
            answer = typer.prompt("Update? [y]es, [n]o, show the [d]iff", "n", show_default=False, err=True).lower()
            if not answer.startswith("d"):
                return bool(answer.startswith("y"))
            print_diff(diff(), err=True)

    def tell(self, message: str) -> None:
        if not self._quiet:
            with self.terminal():
                say((message, "dim"), err=True)

    def _show(self) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinners: dict[object, Spinner] = {}

        def draw() -> Group:
            rows = []
            for key, (label, moved) in list(self._active.items()):
                rows.append(spinner := spinners.setdefault(key, Spinner("dots")))
                spinner.text = Text(clean(f"fetching {label}  {size(moved) if moved > 0 else ''}"))
            return Group(*rows)

        with self._screen:
            if self._active and self._live is None:
                self._live = Live(
                    console=Console(stderr=True), get_renderable=draw, transient=True, refresh_per_second=10
                )
                self._live.start()
