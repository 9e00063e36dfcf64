"""Every rule of `validate` and `audit`. A new rule is a new row, and an id never changes."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["error", "warning"]

RULES: dict[str, tuple[Level, str]] = {
    # validate: the specification
    "encoding": ("error", "Save the file as UTF-8."),
    "file-name": ("error", "Rename the file to SKILL.md."),
    "files": ("error", "Mend or remove that file, so that the skill can be installed."),
    "frontmatter": ("error", "Start the file with a --- line, the fields, and another --- line."),
    "frontmatter-limit": ("error", "Move the bulk into a file beside SKILL.md."),
    "yaml": ("error", "Give each key once, and quote a value that has `: ` in it or starts with a symbol."),
    "name": ("error", "Use 1 to 64 lower-case letters, digits and single hyphens, with no hyphen at either end."),
    "name-folder": ("error", "Give the folder and the name field the same name."),
    "description": ("error", "Say in 1 to 1,024 characters what the skill does and when to use it."),
    "compatibility": ("error", "Give 1 to 500 characters of text, or leave the field out."),
    "metadata": ("error", "Make metadata a map with one piece of text for each key."),
    "empty-body": ("error", "Write the instructions below the frontmatter."),
    "missing-file": ("error", "Add the file to the skill, or mend the link."),
    "agent-tools": ("error", "List at most 15 tools."),
    "agent-parameters": ("error", "Give a JSON Schema with `type: object` and at most 12 properties."),
    # validate: advice, and what some hosts refuse
    "description-lines": ("warning", "Write it on one line, or fold it with `>-`."),
    "yaml-misread": ("warning", "Put single quotes around the value, or fold it with `>-`."),
    "unchecked-links": ("warning", "Shorten the Markdown, or raise SKILLPM_MAX_MARKDOWN_KB."),
    "long-body": ("warning", "Move detail into files that SKILL.md links to."),
    "deep-reference": ("warning", "Link to that file from SKILL.md itself."),
    "outside-path": ("warning", "Move that file into the skill, and give its path from the skill's own folder."),
    "requires": ("warning", "Use requires-skills, requires-commands or requires-env: names, with spaces between."),
    "unknown-key": ("warning", "Mend the spelling, move it under metadata, or start it with x-."),
    "byte-order-mark": ("warning", "Save the file as UTF-8 with no byte-order mark."),
    "agent-refuses": ("warning", "Change that, if the skill is meant for that agent."),
    "upload-refuses": ("warning", "Change that, if the skill is meant for claude.ai or the Skills API."),
    # audit
    "hidden-text": ("error", "Delete those characters: a model reads them, and a reviewer does not see them."),
    "zero-width": ("warning", "Delete those characters, unless the language needs them."),
    "download-to-shell": ("warning", "Read what that address serves: no hash covers it."),
    "reads-credentials": ("warning", "Check that the skill needs them, and where it sends them."),
    "encoded-blob": ("warning", "Decode it and read it, or have it shipped as a plain file."),
    "compiled-program": ("warning", "Ask for its source: a program cannot be reviewed by reading it."),
    "link": ("warning", "Put a plain file in its place: what a link leads to is neither checked nor hashed."),
    "unhashed-code": ("error", "Delete it, from git too: it is neither hashed nor checked, and yet it can run."),
    "policy": ("error", "Remove the skill, or have the policy's owner review it and allow it."),
    "writable": ("warning", "Take that access away, as with `chmod go-w` or `chown`."),
    "owner": ("warning", "Give it to root, as with `chown root`."),
}


@dataclass(frozen=True)
class Finding:
    rule: str
    level: Level
    file: str
    line: int
    message: str
    mend: str


def finding(rule: str, file: str, line: int, message: str) -> Finding:
    level, mend = RULES[rule]
    return Finding(rule, level, file, line, message, mend)
