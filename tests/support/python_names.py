"""Describes skillpm.api as a list of facts. As a program, it prints them for the Python that runs it."""

import dataclasses
import inspect
import json

from skillpm import api


def facts():
    found = set()
    for name in api.__all__:
        thing = getattr(api, name)
        found.add(name)
        found.update(_parameter_facts(name, thing))
        if inspect.isclass(thing):
            found.update(_member_facts(name, thing))
    return sorted(found)


def _member_facts(name, cls):
    if issubclass(cls, Exception):
        yield f"{name} is an exception"
    members = set(dir(cls)) - set(dir(Exception))
    if dataclasses.is_dataclass(cls):
        members.update(field.name for field in dataclasses.fields(cls))
    for member in members:
        if member.startswith("_"):
            continue
        value = getattr(cls, member, None)
        if inspect.isfunction(value):
            yield f"{name}.{member} is a method"
            yield from _parameter_facts(f"{name}.{member}", value)
        else:
            yield f"{name}.{member} is an attribute"


def _parameter_facts(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name == "self":
            continue
        subject = f"{name}({parameter.name})"
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{subject} can be given by name"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{subject} is at position {position}"
        if parameter.default is parameter.empty:
            yield f"{subject} is required"
        else:
            yield f"{subject} is optional"
        if isinstance(parameter.default, str | int | None):
            yield f"{subject} defaults to {json.dumps(parameter.default)}"


if __name__ == "__main__":
    print(json.dumps(facts()))
