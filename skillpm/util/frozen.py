"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, and a command defines dozens of classes. These compile
only `__init__`. It is the type checker that keeps their fields from being changed.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T", bound=type[Any])


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: T) -> T:
    """Make a class a dataclass that is compared and hashed by its fields."""
    made: Any = frozen_no_eq(cls)
    key = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def equals(self: object, other: object) -> Any:
        return self is other or (key(self) == key(other) if type(self) is type(other) else NotImplemented)

    made.__eq__ = equals
    made.__hash__ = lambda self: hash(key(self))
    return cls


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen_no_eq(cls: T) -> T:
    """Make a class a dataclass whose objects are equal only to themselves."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work out its signature
    made: Any = dataclass(cls, eq=False, repr=False)
    made.__repr__ = _describe
    return cls


def _describe(value: Any) -> str:
    shown = [f"{each.name}={getattr(value, each.name)!r}" for each in fields(value) if each.repr]
    return f"{type(value).__qualname__}({', '.join(shown)})"
