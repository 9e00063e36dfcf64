"""How a fetch tells whoever is watching what it is doing. By default nobody is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    interactive = False
    """Whether a person is there to answer a question, such as git's for a passphrase."""

    @contextmanager
    def activity(self, label: str) -> Iterator[Callable[[int], None]]:
        """Show an activity, and yield a function that takes the bytes moved so far."""
        yield lambda moved: None

    @contextmanager
    def terminal(self) -> Iterator[None]:
        """Hand the terminal to one asker at a time."""
        yield
