"""The commands that an agent runs as it loads a prompt: !`command`, or a code fence that opens with `!`."""

import re
from collections.abc import Iterable

# Each form is searched for by itself, so that one cannot hide another. JavaScript counts U+FEFF as a space.
_FORMS = (
    re.compile(r"!(?<![^\s\ufeff]!)(?=`([^`]++)`)"),
    re.compile(r"```!(.*?)(?:```|\Z)", re.DOTALL),
    re.compile(r"~~~!(.*?)(?:~~~|\Z)", re.DOTALL),
)


def shell_commands(prompts: Iterable[str]) -> list[str]:
    """Return the distinct commands of these prompts, in the order in which they are written."""
    commands = []
    for prompt in prompts:
        matches = [match for form in _FORMS for match in form.finditer(prompt)]
        commands += [match[1].strip() for match in sorted(matches, key=re.Match.start)]
    return [command for command in dict.fromkeys(commands) if command]
