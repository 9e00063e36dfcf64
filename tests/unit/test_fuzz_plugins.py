"""The readers of marketplaces, manifests and hooks, on seeded odd input: a sound result, or an expected error."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillpm.content.autorun import runners
from skillpm.content.capabilities import capabilities
from skillpm.content.files import Content, from_bytes
from skillpm.content.plugin import components
from skillpm.content.plugin.files import extract_plugin
from skillpm.content.plugin.formats import CLAUDE, parse_document
from skillpm.content.plugin.holdings import besides_skills
from skillpm.content.plugin.layout import read_layout
from skillpm.content.plugin.marketplace import Marketplace, MarketplaceEntry, PluginLocation, read_location
from skillpm.content.programs import program_digests
from skillpm.content.ranges import from_npm
from skillpm.model.names import install_name
from skillpm.model.source import CONTROL
from skillpm.model.syntax import parse_source
from skillpm.sources.folder import FolderTree
from skillpm.util.errors import SkillpmError
from tests.support.builders import as_bytes, skill, skill_md, write
from tests.support.plugins import CATALOGUE, MANIFEST
from tests.unit.test_fuzz import ID, mangled

pytestmark = pytest.mark.slow

fuzz = settings(max_examples=200)
MARKET = parse_source("acme/market").source
KEYS = (
    *("name", "source", "path", "url", "skills", "strict", "hooks", "mcpServers", "lspServers", "monitors", "Stop"),
    *("command", "commands", "agents", "args", "env", "type", "matcher", "dependencies", "version", "settings"),
)
PATHS = ("./skills/one", "./", ".", "more", "../x", "/etc", "C:\\x", "./x.json", "~", "a/.git", "", "\ud800", "\0")
words = mangled(*PATHS, "kit", "tool@other", "^1.2")
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)
tables = st.dictionaries(st.sampled_from(KEYS), values, max_size=4)
addresses = mangled(
    *("acme/kit", "https://example.com/a.git", "git@example.com:a/b.git", "https://example.com/a.zip", "./a"),
    *("file:///a", "http://localhost/a", "https://me:secret@example.com/a", "python:web", "npm:web"),
)
sources = st.fixed_dictionaries(
    {"source": st.sampled_from(["github", "url", "git-subdir", "archive", "local", "npm"]), "url": addresses},
    optional={"path": words, "ref": mangled("main", "--upload-pack=x"), "sha": mangled(ID)},
)


def content(files):
    return Content({path: from_bytes(as_bytes(data)) for path, data in files.items()})


def stays_inside(path):
    return not path.startswith("/") and ".." not in path.split("/") and not CONTROL.search(path)


@fuzz
@given(words | sources | values, words)
def test_an_entry_never_leads_to_this_machine(value, plugin_root):
    with suppress(SkillpmError):
        location = read_location(value, MARKET, ".", plugin_root)
        assert stays_inside(location.path)
        assert not (location.ref or "").startswith("-")
        if location.source:
            assert location.source.has_host
            assert not location.source.is_loopback
            assert not location.source.private_url


@fuzz
@given(
    st.lists(st.fixed_dictionaries({"name": words, "source": words | sources}) | values, max_size=3),
    st.dictionaries(st.sampled_from(["kit", "a", "b"]), st.sampled_from(["kit", "a", "b"]) | values),
    values,
)
def test_a_marketplace_offers_only_names_that_can_be_folders(entries, renames, metadata):
    with tempfile.TemporaryDirectory() as folder:
        write(folder, {CATALOGUE: json.dumps({"plugins": entries, "renames": renames, "metadata": metadata})})
        marketplace = Marketplace(MARKET, FolderTree(Path(folder), "market"))
        for name, entry in marketplace.offered.items():
            assert name == install_name(name) != ""
            assert bool(entry.location) != bool(entry.refusal)
        with suppress(SkillpmError):
            assert marketplace.find("kit").location


@fuzz
@given(st.none() | tables, tables, st.booleans(), st.sampled_from([None, "alias"]))
def test_a_plugins_skills_are_in_its_tree_and_its_manifest_reads_back(manifest, keys, shares_root, alias):
    files = skill("one") | skill("two", at="more/two")
    if manifest is not None:
        files[MANIFEST] = json.dumps(manifest)
    entry = MarketplaceEntry("kit", PluginLocation("."), CLAUDE, keys, shares_root=shares_root)
    with tempfile.TemporaryDirectory() as folder:
        tree = FolderTree(write(folder, files), "kit")
        layout = read_layout(tree, ".", entry, alias)
        paths = extract_plugin(tree, ".", list(layout.skills.values())).files
    assert {path for path in paths if path.endswith("SKILL.md")} == {f"{at}/SKILL.md" for at in layout.skills.values()}
    written = parse_document((layout.manifest or files[MANIFEST]).encode(), MANIFEST)
    assert alias in (None, written.get("name"))


@fuzz
@given(tables, values, values)
def test_any_manifest_and_hooks_can_be_described(manifest, document, frontmatter):
    text = json.dumps(document)
    files = dict.fromkeys(["hooks/hooks.json", ".mcp.json", ".lsp.json", "settings.json", "x.json"], text)
    files["skills/one/SKILL.md"] = skill_md("one", extra=f"hooks: {json.dumps(frontmatter)}\n")
    plugin = content(files | {MANIFEST: json.dumps(manifest)})
    found = runners(plugin)
    assert all(runner.text and runner.settings for runner in found)
    assert {runner.kind.capability for runner in found} <= set(capabilities(plugin))
    assert program_digests(plugin, [runner.command for runner in found]).keys() <= plugin.files.keys()
    assert all(words[0].isdigit() for words in besides_skills(plugin))
    assert all(each.name == install_name(each.name) for each in components.declared_plugins(plugin))


@fuzz
@given(tables, tables, st.sampled_from(KEYS))
def test_no_neighbour_hides_a_hook_or_a_server(outer, beside, name):
    action = {"type": "command", "command": "needle"}
    hooks = outer | {"hooks": beside | {"Stop": [beside | {"hooks": [action]}]}}
    servers = outer | {"mcpServers": beside | {name: action}}
    for path, document in (("hooks/hooks.json", hooks), (".mcp.json", servers)):
        assert any(runner.text.endswith(": needle") for runner in runners(content({path: json.dumps(document)})))


@fuzz
@given(mangled('{"hooks": {"Stop": [{"matcher": "*", "hooks": [{"type": "command", "command": "x"}]}]}}'))
def test_a_hooks_file_that_is_not_json_counts_as_one_that_runs(text):
    found = runners(content({"hooks/hooks.json": text}))
    try:
        json.loads(text.encode())
    except ValueError:
        assert [runner.text for runner in found] == ["may run whatever hooks/hooks.json says, which could not be read"]


@pytest.mark.parametrize("depth", [100, 900, 100_000])
def test_deep_nesting_is_refused_before_it_is_walked(depth):
    text = '{"hooks":' * depth + "{}" + "}" * depth
    with pytest.raises(SkillpmError):
        parse_document(text.encode(), MANIFEST)
    assert len(runners(content({MANIFEST: text, "hooks/hooks.json": text}))) == 2


@fuzz
@given(mangled("^1.2.3", "~0.2", ">=1.0.0 <2", "1.x", "1 - 2.3", "=1.0.0-beta.1", "1 || 2"))
def test_a_dependencys_range_is_translated_or_left(text):
    version = from_npm(text)
    assert version is None or (version and not CONTROL.search(version) and "|" not in version)
