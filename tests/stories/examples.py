"""Skills whose text is fit to be shown in the manual."""

import json

from tests.support.builders import write
from tests.support.plugins import claude_knows, plugin

DESCRIPTIONS = {
    "pdf": "Fill in PDF forms.",
    "letters": "Write a formal letter.",
    "sheets": "Build a spreadsheet.",
    "slides": "Make a slide deck.",
    "read-diff": "Read a change for mistakes.",
    "write-comments": "Write review comments.",
    "deploy": "Deploy a service.",
    "release": "Tag and announce a release.",
    "changelog": "Write a changelog entry.",
    "triage": "Sort new bug reports.",
    "fastapi": "Write a FastAPI service.",
    "live-queries": "Query a collection.",
}


def example(*names, at="skills", body="Follow these steps.\n", extra=""):
    return {
        f"{at}/{name}/SKILL.md": f"---\nname: {name}\ndescription: {DESCRIPTIONS[name]}\n{extra}---\n{body}"
        for name in names
    }


OFFICE = example("letters", "sheets", "slides")


def claude_has_office(me, repo):
    """Write the files that Claude Code keeps once it has installed the plugin office from `repo`."""
    claude_knows(me, acme="acme/plugins")
    copy = write(me.home / ".claude/plugins/cache/acme/office/1", plugin("office", files=OFFICE, at=""))
    record = {"scope": "user", "installPath": str(copy), "gitCommitSha": repo.head}
    files = {
        "plugins/installed_plugins.json": json.dumps({"plugins": {"office@acme": [record]}}),
        "settings.json": json.dumps({"enabledPlugins": {"office@acme": True}}),
    }
    write(me.home / ".claude", files)
