"""Every rule of `validate` and `audit`. A new rule is a new row, and an id never changes."""

from typing import Literal, NamedTuple

from skillpm.util.frozen import frozen

Level = Literal["error", "warning"]


class Rule(NamedTuple):
    level: Level
    title: str
    fix: str


RULES = {
    # validate: the specification
    "encoding": Rule("error", "SKILL.md is not UTF-8", "Save the file as UTF-8."),
    "file-name": Rule("error", "SKILL.md is spelt in another case", "Rename the file to SKILL.md."),
    "files": Rule(
        "error",
        "A file keeps the skill from being installed",
        "Fix or remove that file, so that the skill can be installed.",
    ),
    "frontmatter": Rule(
        "error",
        "The frontmatter is missing or malformed",
        "Start the file with a --- line, the fields, and another --- line.",
    ),
    "frontmatter-limit": Rule("error", "The frontmatter is too large", "Move the bulk into a file beside SKILL.md."),
    "yaml": Rule(
        "error",
        "The frontmatter is not valid YAML",
        "Give each key once, and quote a value that has `: ` in it or starts with a symbol.",
    ),
    "name": Rule(
        "error",
        "The name is missing or invalid",
        "Use 1 to 64 lower-case letters, digits and single hyphens, with no hyphen at either end.",
    ),
    "name-folder": Rule(
        "error", "The name differs from the folder's", "Give the folder and the name field the same name."
    ),
    "description": Rule(
        "error",
        "The description is missing or invalid",
        "Say in 1 to 1,024 characters what the skill does and when to use it.",
    ),
    "compatibility": Rule(
        "error", "The compatibility field is invalid", "Give 1 to 500 characters of text, or leave the field out."
    ),
    "metadata": Rule(
        "error", "The metadata field is invalid", "Make metadata a map with one piece of text for each key."
    ),
    "empty-body": Rule("error", "The skill has no instructions", "Write the instructions below the frontmatter."),
    "missing-file": Rule(
        "error", "A link leads to a file that the skill lacks", "Add the file to the skill, or fix the link."
    ),
    "agent-tools": Rule("error", "The list of tools is invalid", "List at most 15 tools."),
    "agent-parameters": Rule(
        "error",
        "The schema of parameters is invalid",
        "Give a JSON Schema with `type: object` and at most 12 properties.",
    ),
    # validate: advice, and what some hosts refuse
    "placeholder": Rule("warning", "The template's text is still there", "Replace it with your own words."),
    "description-lines": Rule(
        "warning", "The description has several lines", "Write it on one line, or fold it with `>-`."
    ),
    "yaml-misread": Rule(
        "warning",
        "YAML reads a value differently from how it looks",
        "Put single quotes around the value, or fold it with `>-`.",
    ),
    "unchecked-links": Rule(
        "warning",
        "A file is too large for its links to be checked",
        "Shorten the Markdown, or raise SKILLPM_MAX_MARKDOWN_KB.",
    ),
    "long-body": Rule("warning", "The instructions are long", "Move detail into files that SKILL.md links to."),
    "deep-reference": Rule(
        "warning", "A file is reached only through another file", "Link to that file from SKILL.md itself."
    ),
    "outside-path": Rule(
        "warning",
        "A path leads out of the skill",
        "Move that file into the skill, and give its path from the skill's own folder.",
    ),
    "requires": Rule(
        "warning",
        "A requirement is written in a form that skillpm does not read",
        "Use requires-skills, requires-commands or requires-env: names, with spaces between.",
    ),
    "unknown-key": Rule(
        "warning", "No agent documents a key", "Correct the spelling, move it under metadata, or start it with x-."
    ),
    "byte-order-mark": Rule(
        "warning", "SKILL.md starts with a byte-order mark", "Save the file as UTF-8 with no byte-order mark."
    ),
    "agent-refuses": Rule(
        "warning", "An agent refuses the skill", "Change that, if the skill is meant for that agent."
    ),
    "upload-refuses": Rule(
        "warning", "An upload would be refused", "Change that, if the skill is meant for claude.ai or the Skills API."
    ),
    # audit
    "hidden-text": Rule(
        "error",
        "A file has hidden text",
        "Delete those characters: a model reads them, and a reviewer does not see them.",
    ),
    "zero-width": Rule(
        "warning", "A file has zero-width characters", "Delete those characters, unless the language needs them."
    ),
    "download-to-shell": Rule(
        "warning", "A download is run as a script", "Read what that address serves: no hash covers it."
    ),
    "reads-credentials": Rule(
        "warning", "The skill refers to credentials", "Check that the skill needs them, and where it sends them."
    ),
    "encoded-blob": Rule(
        "warning", "A file has a block of encoded data", "Decode it and read it, or have it shipped as a plain file."
    ),
    "compiled-program": Rule(
        "warning", "The skill has a compiled program", "Ask for its source: a program cannot be reviewed by reading it."
    ),
    "link": Rule(
        "warning",
        "An installed skill has a link or a device",
        "Put a plain file in its place: what a link leads to is neither checked nor hashed.",
    ),
    "unhashed-code": Rule(
        "error",
        "The skill has code that its hash does not cover",
        "Delete it, from git too: it is neither hashed nor checked, and yet it can run.",
    ),
    "policy": Rule(
        "error",
        "A policy does not allow the skill",
        "Remove the skill, or have the policy's owner review it and allow it.",
    ),
    "writable": Rule(
        "warning", "Others can change an installed skill", "Take that access away, as with `chmod go-w` or `chown`."
    ),
    "owner": Rule("warning", "A system skill does not belong to root", "Give it to root, as with `chown root`."),
}


@frozen
class Finding:
    rule: str
    level: Level
    file: str
    line: int
    message: str
    mend: str


def finding(rule: str, file: str, line: int, message: str) -> Finding:
    row = RULES[rule]
    return Finding(rule, row.level, file, line, message, row.fix)
