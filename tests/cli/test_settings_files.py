"""An agent's settings file comes back byte for byte, and one that cannot be edited is left whole."""

import json
import random
from itertools import product
from pathlib import Path

import pytest

from skillpm.installer import entries
from skillpm.model.entry import Slot
from skillpm.project.settings_file import open_settings
from tests.support.builders import write
from tests.support.plugins import catalogue, hooks, plugin

AGENTS = "-a codex -a github-copilot -a gemini-cli -a opencode -a cursor -a vscode"
JSON_FILES = {
    ".codex/hooks.json": ["hooks"],
    ".gemini/settings.json": ["mcpServers", "hooks"],
    ".opencode/opencode.json": ["mcp"],
    ".cursor/mcp.json": ["mcpServers"],
    ".vscode/mcp.json": ["servers"],
    ".github/copilot/settings.local.json": ["enabledPlugins", "extraKnownMarketplaces"],
    ".agents/plugins/.claude-plugin/marketplace.json": [],
}
TOML_FILE = ".codex/config.toml"
TOML_PIECES = [
    "# a comment [mcp_servers.a]",
    "",
    "[mcp_servers]",
    "[empty]\t# nothing here",
    '[mcp_servers.mine]\n\tcommand = "x"  # mine',
    '[notes]\ntext = """\n[mcp_servers.b]\n"""',
]


@pytest.fixture
def market(server):
    def one(name):
        servers = {name: {"url": f"https://{name}.example"}, "shared": {"url": "https://shared.example"}}
        return plugin(name, files={".mcp.json": json.dumps({"mcpServers": servers}), **hooks(f"echo {name}")})

    return server.repo("acme/market", catalogue("a", "b") | one("a") | one("b"))


def json_text(rng, tables):
    def gap():
        return rng.choice(["", " ", "\n", "\n\t", "\n    ", " // a {comment}\n", "/* c */"])

    def table(members):
        comma = rng.choice(["", "", ","]) if members else ""
        return "{" + ",".join(gap() + member for member in members) + comma + gap() + "}"

    def inner(name):
        if name == "hooks":
            return ['"SessionStart": ' + rng.choice(["[]", "[ ]", '[{"hooks": []}]', "[\n// none\n]"])]
        return ['"mine": {}']

    if rng.random() < 0.2:
        return rng.choice(["", "\n", " ", "// only a comment", "/* c */\n", "// a {comment}\n"])
    members = [f'"{name}":{gap()}{table(rng.choice([[], inner(name)]))}' for name in tables]
    members += ['"theme": "dark"', '"$schema": "https://opencode.ai/config.json"']
    return gap() + table(rng.sample(members, rng.randint(0, len(members)))) + gap()


def toml_text(rng):
    lines = rng.choice([[], ["model = 'm'"]]) + rng.sample(TOML_PIECES, rng.randint(0, 3))
    return "\n".join(lines) + rng.choice(["", "\n", "\n\n"])


def random_files(rng):
    texts = {name: json_text(rng, tables) for name, tables in JSON_FILES.items()} | {TOML_FILE: toml_text(rng)}
    return {
        name: (rng.choice(["", "", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n"]))).encode()
        for name, text in texts.items()
        if rng.random() < 0.9
    }


def settings_files(me):
    paths = {name: me.project / name for name in [*JSON_FILES, TOML_FILE]}
    return {name: path.read_bytes() for name, path in paths.items() if path.exists()}


@pytest.mark.parametrize("seed", range(8))
def test_installing_and_removing_in_any_order_gives_back_every_byte(machine, market, seed):
    rng, me = random.Random(seed), machine()
    files = random_files(rng)
    me.write(files)
    names = rng.sample("ab", rng.choice([1, 2, 2]))
    for name in names:
        me(f"install acme/market --plugin {name} -y {AGENTS}")
    installed = settings_files(me)
    assert len(installed) == len(JSON_FILES) + 1
    assert not installed.items() & files.items()
    for name in rng.sample(names, len(names)):
        me(f"remove {name}")
    assert settings_files(me) == files


@pytest.mark.parametrize(
    ("file", "data"),
    [
        (".cursor/mcp.json", b'{"mcpServers": '),
        (".cursor/mcp.json", b"[]"),
        (".cursor/mcp.json", b'{"mcpServers": []}'),
        (".cursor/mcp.json", b'{"mcpServers": null}'),
        (".cursor/mcp.json", "{}".encode("utf-16")),
        (".codex/hooks.json", b'{"hooks": {"SessionStart": {}}}'),
        (TOML_FILE, b"[mcp_servers"),
        (TOML_FILE, b"mcp_servers = {}"),
    ],
)
def test_a_file_that_cannot_be_edited_is_named_and_left_whole(machine, market, file, data):
    me = machine()
    me.write({file: data})
    assert f"{file} was left as it is" in me(f"install acme/market --plugin a -y {AGENTS}", 1).err.replace("\\", "/")
    assert (me.project / file).read_bytes() == data


@pytest.mark.parametrize("link", [".cursor/mcp.json", ".cursor"])
def test_a_link_out_of_the_project_is_named_and_not_followed(machine, market, link):
    me = machine()
    write(me.root / "outside", {".cursor/mcp.json": "{}"})
    (me.project / link).parent.mkdir(exist_ok=True)
    (me.project / link).symlink_to(me.root / "outside" / link)
    assert "mcp.json leads to" in me("install acme/market --plugin a -y -a cursor", 2).err
    assert (me.project / link).is_symlink()
    assert (me.root / "outside/.cursor/mcp.json").read_text() == "{}"


def test_a_file_that_changes_meanwhile_is_named_and_the_next_sync_finishes(machine, market, monkeypatch):
    me, saved = machine(), '{"mcpServers": {}, "saved": true}'
    me.write({".cursor/mcp.json": "{}"})
    write_file = entries._write_file

    def save_first(scope, change):
        me.write({".cursor/mcp.json": saved})
        write_file(scope, change)

    with monkeypatch.context() as patch:
        patch.setattr(entries, "_write_file", save_first)
        told = me("install acme/market --plugin a -y -a cursor", 1).err
    assert "mcp.json was left as it is: it changed while skillpm was working" in told
    assert (me.project / ".cursor/mcp.json").read_text() == saved
    me("sync")
    assert set(json.loads((me.project / ".cursor/mcp.json").read_text())["mcpServers"]) == {"a", "shared"}
    me("remove a")
    assert (me.project / ".cursor/mcp.json").read_text() == saved


@pytest.mark.parametrize("seed", range(4))
def test_the_editor_gives_back_every_byte_of_many_files(seed):
    rng = random.Random(seed)
    for _ in range(100):
        for name, data in random_files(rng).items():
            file, text, empty_keys = Path(name), data.decode(), ()
            preamble = (
                rng.choice(["{}", '{"$schema": "https://opencode.ai/config.json"}']) if name in JSON_FILES else "{}"
            )
            values = {}
            for table, owner in product(JSON_FILES.get(name, ["mcp_servers"]), "ab"):
                if table == "hooks":
                    values[Slot(file, (table, "SessionStart"), f"{owner}.sh", preamble)] = [{"run": f"{owner}.sh"}]
                else:
                    values[Slot(file, (table, owner), preamble=preamble)] = {"url": owner}
            steps = rng.sample(list(values.items()), len(values))
            steps += [(slot, None) for slot in rng.sample(list(values), len(values))]
            for slot, value in steps:
                settings = open_settings(slot, text, empty_keys)
                settings.set(slot, value)
                assert settings.get(slot) == value
                text, empty_keys = settings.text, settings.empty_keys
            assert text == data.decode()
