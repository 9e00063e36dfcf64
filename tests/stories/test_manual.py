"""What holds for every page of the manual: its links lead somewhere, and its examples are run."""

import ast
import re
from functools import cache
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.guide import DOCS, blocks_in

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", ROOT / "registry-index/README.md", *sorted(DOCS.glob("*.md"))]
SHELLS = ("sh", "bash", "shell", "zsh", "powershell")
# An example goes in a ```console block, which a test passes to `follow`. Only lines that start like these are excused.
NOT_FOLLOWED = {
    "python3 -m venv .venv": "the README's set-up commands, which .ci/run runs",
    "uvx --from git+URL": "needs uv and a package index; .ci/run installs from a git address with pip",
    "uv tool install": "the same",
    "skillpm --install-completion": "depends on the shell that started it",
    "python -m tests.benchmarks": "takes minutes, and needs copies of real repositories",
    "skillpm index refresh registry-index": "asks the real repositories",
    "skillpm index check registry-index": ".ci/run runs it",
    "find . -type f": "tests/unit/test_hash.py compares it with skillpm's hash",
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = parse(page)
    headings = [tokens[number + 1].content for number, token in enumerate(tokens) if token.type == "heading_open"]
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    inline = [child for token in parse(page) for child in token.children or []]
    return [token.attrs.get("href") or token.attrs["src"] for token in inline if token.type in ("link_open", "image")]


def leads_somewhere(page, link):
    address = urlsplit(link)
    if address.scheme:
        return True
    target = page.parent / address.path if address.path else page
    if not target.exists():
        return False
    return not address.fragment or address.fragment in anchors(target)


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def blocks(page):
    """Each block of code, with the heading that it is under."""
    tokens, heading = parse(page), None
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[number + 1].content
        elif token.type in ("fence", "code_block"):
            yield heading, token


@cache
def strings_of_each_story():
    """The strings in each test file that calls `follow`."""
    texts = [file.read_text("utf-8") for file in ROOT.glob("tests/**/test_*.py")]
    stories = [ast.parse(text) for text in texts if re.search(r"\bfollow\(", text)]
    return [{node.value for node in ast.walk(story) if isinstance(node, ast.Constant)} for story in stories]


def is_followed(page, heading):
    name = page.name if page.parent == DOCS else f"../{page.relative_to(ROOT).as_posix()}"
    return any({name, heading} <= strings for strings in strings_of_each_story())


def commands_in(block):
    lines = block.content.splitlines()
    if block.info in SHELLS:
        return [line for line in lines if line and not line.startswith("#")]
    return [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]


@each_page
def test_every_shell_example_is_run_by_a_test(page):
    unrun = []
    for heading, block in blocks(page):
        if block.info == "console" and is_followed(page, heading):
            continue
        unrun += [command for command in commands_in(block) if not command.startswith(tuple(NOT_FOLLOWED))]
    assert unrun == []


@pytest.mark.parametrize("name", ["libraries.md", "monorepo.md", "plugins.md"])
def test_a_guides_manifest_is_valid(me, name):
    [manifest] = blocks_in(name, "toml")
    me.write({"skillpm.toml": manifest})
    assert me("list").err == ""
