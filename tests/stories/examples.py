"""Skills whose text is fit to be shown in the manual."""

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
