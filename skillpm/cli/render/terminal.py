"""The person at the terminal: progress, questions and the picker. With no terminal, nothing waits."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from skillpm.cli.render.changes import print_changes
from skillpm.cli.render.problems import print_errors
from skillpm.cli.render.text import clean, print_diff, say
from skillpm.model.report import Report
from skillpm.model.ui import UI
from skillpm.util.errors import size

if TYPE_CHECKING:
    from rich.live import Live

_SPINNER_DELAY = 0.3


class Terminal(UI):
    def __init__(self, *, quiet: bool, verbose: bool, may_ask: bool) -> None:
        self.interactive = may_ask and sys.stdin.isatty() and sys.stderr.isatty()
        self._quiet = quiet
        self._verbose = verbose
        # The label of each fetch that is under way, and the bytes that it has moved.
        self._fetches: dict[object, tuple[str, int]] = {}
        self._screen = threading.RLock()
        self._live: Live | None = None

    @contextmanager
    def activity(self, label: str) -> Iterator[Callable[[int], None]]:
        if self._verbose:
            self.tell(f"fetching {label}")
        key = object()

        def record_progress(moved: int) -> None:
            self._fetches[key] = (label, moved)

        record_progress(0)
        # A quick fetch shows nothing, and so never pays for loading rich.
        timer = threading.Timer(_SPINNER_DELAY, self._show_spinners)
        timer.daemon = True
        if sys.stderr.isatty() and not self._quiet:
            timer.start()
        try:
            yield record_progress
        finally:
            timer.cancel()
            del self._fetches[key]
            if not self._fetches:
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
        from skillpm.cli.render import picker

        with self.terminal():
            return picker.pick_several(question, choices)

    def pick_one(self, question: str, choices: Mapping[str, str]) -> str | None:
        from skillpm.cli.render import picker

        with self.terminal():
            return picker.pick_one(question, choices)

    def ask_text(self, question: str) -> str:
        with self.terminal():
            return str(typer.prompt(question, err=True)) if self.interactive else ""

    def review(self, report: Report, diff: Callable[[], str]) -> bool:
        with self.terminal():
            print_changes(report.skills, err=True)
            print_errors(report.diagnostics.errors, prefix="", indent="   ", hints=False)
        return self._ask_with_diff("Update?", diff)

    def confirm_change(self, question: str, details: Sequence[str], diff: Callable[[], str]) -> bool:
        if not self.interactive:
            return False
        with self.terminal():
            for line in details:
                say(line, err=True)
            say(("answer d to see the diff before you decide", "dim"), err=True)
        return self._ask_with_diff(question, diff)

    def _ask_with_diff(self, question: str, diff: Callable[[], str]) -> bool:
        prompt = f"{clean(question)} [y]es, [n]o, show the [d]iff"
        while True:
            with self.terminal():
                answer: str = typer.prompt(prompt, default="n", show_default=False, err=True).lower()
            if not answer.startswith("d"):
                return answer.startswith("y")
            # Not under the screen's lock: the diff may have to fetch, in threads that need it.
            print_diff(diff(), err=True)

    def tell(self, message: str) -> None:
        if not self._quiet:
            with self.terminal():
                say((message, "dim"), err=True)

    def _show_spinners(self) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinners: dict[object, Spinner] = {}

        def draw() -> Group:
            rows = []
            for key, (label, moved) in list(self._fetches.items()):
                amount = size(moved) if moved > 0 else ""
                spinner = spinners.setdefault(key, Spinner("dots"))
                spinner.text = Text(clean(f"fetching {label}  {amount}"))
                rows.append(spinner)
            return Group(*rows)

        with self._screen:
            if self._fetches and self._live is None:
                console = Console(stderr=True)
                self._live = Live(console=console, get_renderable=draw, transient=True, refresh_per_second=10)
                self._live.start()
