"""Doing a costly thing once a run, whether it works or fails."""

from collections.abc import Callable
from typing import Generic, TypeVar

from skillpm.util.errors import SkillpmError, from_os

T = TypeVar("T")


class Once(Generic[T]):
    def __init__(self) -> None:
        self._results: dict[object, T | SkillpmError] = {}

    def get(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._results:
            try:
                self._results[key] = make()
            except SkillpmError as error:
                self._results[key] = error
            except OSError as error:
                self._results[key] = from_os(error)
        result = self._results[key]
        if isinstance(result, SkillpmError):
            raise result
        return result
