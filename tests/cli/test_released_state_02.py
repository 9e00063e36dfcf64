"""This version carries on from what release 0.2.0 left behind. See tests/support/stored.py for the states.

Each state is laid out at another path, and under another HOME, than the one at which the release wrote it.
"""

import json
import tomllib

import pytest

from skillpm import api
from tests.cli.test_released_state import contents, kinds
from tests.support import stored
from tests.support.builders import read, skill, write
from tests.support.needs import needs
from tests.support.server import serve_folder

SITE = "https://example.com/team"
FOLDERS = (".agents/skills", ".claude/skills", ".skillpm-mcp/skills")
SKILLS = [
    "changelog",
    "logs",
    "nested",
    "notes",
    "pdf",
    "planner",
    "pods",
    "release",
    "review",
    "served",
    "slides",
    "tide",
    "web",
]
PLUGINS = ["bare", "base", "far", "kit", "more", "office"]
FIRST_PERSONAL_STEP = "21"


def restore(state, root, owner):
    """Lay out a machine's project and home below `root`, with the paths that they have on the machine `owner`."""
    for part in ("project", "home"):
        stored.restore(f"0.2/{state}/{part}", root / part, owner.home, owner)


def lay_out(me, state):
    restore(state, me.root, me)
    if state != "user":
        me.git("init", "-q")
        stored.restore(f"0.2/{state}/git-info", me.project / ".git/info")
        me.commit()


def everything(root):
    """Return the files of a machine's project and home, and its personal manifests, locks and patches."""
    found = {}
    for part in ("project", "home", "home/.local/state/skillpm/personal"):
        found |= {f"{part}/{name}": file for name, file in contents(root / part).items()}
    return found


def without_parts(files):
    """Leave out what gives Codex a plugin's parts, which that release did not install."""
    return {name: file for name, file in files.items() if "/.agents/plugins/" not in name and "/.codex/" not in name}


def changed(before, after):
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))


def text(me, path):
    return (me.project / path / "SKILL.md").read_text()


@pytest.fixture
def released(me, tmp_path):
    """Gives `everything` of a stored machine."""

    def files(state):
        restore(state, tmp_path / "released" / state, me)
        return everything(tmp_path / "released" / state)

    return files


@pytest.fixture
def sources(server, tmp_path):
    return stored.serve_sources(server, tmp_path / "bundles", "0.2/")


@pytest.fixture
def team(me):
    lay_out(me, "team")
    return me


@pytest.fixture(params=["team", pytest.param("user", marks=needs("a user's folders where Linux has them"))])
def state(request, me):
    lay_out(me, request.param)
    return request.param


@pytest.fixture
def flag(state):
    return "-g" if state == "user" else ""


def test_it_verifies_and_a_sync_changes_nothing(me, server, state, flag, released):
    me(f"verify {flag}")
    for line in ("sync --locked", "sync"):
        rows = me(f"{line} {flag} --json").json["skills"]
        assert {row["action"] for row in rows} == {"unchanged"}
        assert everything(me.root) == released(state)
    assert not server.seen


def test_the_parts_for_other_agents_wait_for_a_yes(team, sources):
    for line in ("verify", "sync --locked", "sync"):
        assert "`skillpm sync --yes` gives other agents the rest" in team(line).err
    assert not (team.project / ".codex").exists()
    team("sync --yes")
    assert (team.project / ".agents/plugins/kit").is_dir()
    assert list(team.project.glob(".codex/skills/kit-*"))
    assert team("verify").err == ""
    assert team.git("diff") == ""


def test_a_sync_gives_git_nothing_to_commit(team):
    team("sync")
    assert team.git("status", "--porcelain") == ""


def test_it_lists_what_each_package_is(team):
    rows = {row["name"]: row for row in team("list --json").json["skills"]}
    assert sorted(rows) == sorted([*SKILLS, *PLUGINS, "triage"])
    assert {name: row["state"] for name, row in rows.items() if row["state"] != "ok"} == {
        "office": "disabled",
        "pods": "disabled",
    }
    assert [name for name, row in rows.items() if row["personal"]] == ["triage"]
    assert {"codex", "claude-code", "roo"} <= set(rows["pdf"]["agents"])
    origins = {name: row["origin"] for name, row in rows.items()}
    assert {name for name, origin in origins.items() if origin["plugin"]} == set(PLUGINS)
    assert {name for name, origin in origins.items() if origin["patched"]} >= {"kit", "notes", "triage"}
    assert {name: origin["needed_by"] for name, origin in origins.items() if origin["needed_by"]} == {
        "base": ["kit"],
        "changelog": ["release"],
    }
    assert (origins["review"]["agents"], origins["logs"]["set"]) == (["claude-code"], "acme-platform")
    assert (origins["web"]["release"], origins["office"]["plugin"]["excluded"]) == ("1.0", ["sheets"])


def test_a_member_lists_its_own_packages(team):
    rows = [row for row in team("list -C api --json").json["skills"] if not row["root"]]
    assert {row["name"]: row["personal"] for row in rows} == {"base": False, "kit": False, "pdf": False, "review": True}


def test_python_loads_each_agents_build_and_a_plugins_skills(team):
    claude, codex = (api.skills_for(agent, directory=team.project) for agent in ("claude-code", "codex"))
    assert "our slides" in claude.load("slides").body and "Built for .claude" in claude.load("slides").body
    assert "our slides" not in codex.load("slides").body and "Built for .agents" in codex.load("slides").body
    assert "our kit" in claude.load("kit:one").body and "our kit" in codex.load("one").body
    assert api.ServedSkills(team.project).load("served").skill.name == "served"


def test_a_cold_restore_gives_the_same_bytes_though_upstream_has_moved(me, sources, state, flag, released):
    """It needs a yes, since the plugin's hook is gone from a scope that has been synced before."""
    top = me.home if flag else me.project
    copies = [top / project / folder for project in (".", "api") for folder in (*FOLDERS, ".roo/skills")]
    write(top, dict.fromkeys(folder for folder in copies if folder.exists()))
    me(f"sync --locked -y {flag}")
    assert without_parts(everything(me.root)) == released(state)
    me(f"verify {flag}")


def test_a_teammates_clone_gets_the_same_bytes_and_nothing_personal(team, machine, sources, released):
    mate = machine().clone(team)
    stored.restore("0.2/team/project/.venv", mate.project / ".venv")
    mate("sync --locked")
    mate("verify --upstream")
    assert without_parts(everything(mate.root)) == released(f"before/team/{FIRST_PERSONAL_STEP}")
    assert mate.git("status", "--porcelain") == ""


def test_receipts_tell_an_edit_from_a_copy_that_may_go(team):
    before = everything(team.root)
    team("remove release far slides")
    gone = {name.split("/")[3] for name in before.keys() - everything(team.root).keys() if "/skills/" in name}
    assert gone == {"release", "changelog", "away", "slides"}
    write(team.copy("kit"), {"commands/go.md": "mine"})
    assert kinds(team("sync --json", 1)) == ["edited"]
    assert (team.copy("kit") / "commands/go.md").read_text() == "mine"


def test_a_change_rewrites_no_other_pin(team, sources):
    before = team.lock
    team.write(skill("house"))
    team("install ./skills/house")
    after = team.lock
    assert after["skills"].pop("house")["source"] == "./skills/house"
    assert after == before


def test_update_carries_each_patch_and_is_undone(team, sources, released):
    old = team.lock
    patched = {"market": ["plugins/kit/skills/one"], "builds": [".agents/skills/slides", ".claude/skills/slides"]}
    for name, folders in patched.items():
        files = [sources[name].path / folder / "SKILL.md" for folder in folders]
        texts = {file: file.read_text().replace("theirs\n", "line 2\n") for file in files}
        sources[name].commit({file: data.replace("line 9\n", "theirs\n") for file, data in texts.items()})
    team("update -y")
    moved = [
        name
        for table in ("skills", "plugins")
        for name, pin in old[table].items()
        if team.lock[table][name]["hash"] != pin["hash"]
    ]
    assert moved == ["pdf", "slides", "kit"]
    for copy in (".agents/skills/one", ".roo/skills/one", ".claude/skills/kit/skills/one", ".claude/skills/slides"):
        assert "\nour " in text(team, copy) and "theirs\n" in text(team, copy)
    assert "our slides" not in text(team, ".agents/skills/slides")
    assert "theirs\n" in text(team, ".agents/skills/slides")
    assert text(team, "api/.claude/skills/pdf").endswith("three\n")
    team("verify")
    team("undo")
    assert everything(team.root) == released("team")


def test_undo_goes_all_the_way_back_with_no_cache_or_network(me, server, state, flag, released):
    steps = json.loads(stored.files("0.2/steps")[state])
    assert len(steps) == {"team": 27, "user": 5}[state]
    for number, line in reversed(list(enumerate(steps))):
        before = released(f"before/{state}/{number:02}")
        if line:
            me(line)
        else:
            [edited] = changed(before, everything(me.root))
            write(me.root, {edited: before[edited][0]})
        assert everything(me.root) == before, number
    assert not server.seen


def test_personal_choices_can_be_changed(team, sources):
    team("enable office pods")
    team("remove triage")
    for folder in (".agents/skills", ".claude/skills", ".roo/skills"):
        assert {"letters", "pods", "sheets", "triage"}.intersection(team.installed(folder)) == {"letters", "pods"}
    assert team.git("status", "--porcelain") == ""


def test_a_git_hook_uses_the_sources_and_capabilities_that_the_user_agreed_to(team, sources, released):
    team.write({team.copy(name, folder): None for name in ("pdf", "away", "slides") for folder in FOLDERS[:2]})
    team("sync --hook")
    assert everything(team.root) == released("team")


def test_an_interrupted_update_of_a_plugin_is_finished(me, server, released):
    lay_out(me, "interrupted")
    assert "drift" in kinds(me("verify --json", 1))
    me("sync")
    assert everything(me.root) == released("finished")
    me("verify")
    assert not server.seen


def test_an_interrupted_update_of_a_plugin_is_undone(me, released):
    lay_out(me, "interrupted")
    me("undo")
    assert everything(me.root) == released("team")


@pytest.mark.parametrize(
    ("name", "source", "copies"),
    [
        ("kit", "market", [".agents/skills/one", ".claude/skills/kit/skills/one"]),
        ("slides", "builds", [".claude/skills/slides"]),
    ],
)
def test_a_merge_under_way_is_resolved(me, sources, name, source, copies):
    lay_out(me, "merging")
    merged_with = sources[source].git("rev-parse", "HEAD")
    sources[source].commit({"README": "Later.\n"})
    assert kinds(me(f"patch {name} --resolved --json", 1)) == ["conflict"]
    [file] = [path for path in me.project.glob(f".skillpm/merge/{name}*/**/SKILL.md") if "<<<<<<<" in path.read_text()]
    write(file.parent, skill(copies[0].rpartition("/")[2], "", body="both\n"))
    me(f"patch {name} --resolved")
    assert all(text(me, copy).endswith("---\nboth\n") for copy in copies)
    pin = me.lock["plugins"]["kit"] if name == "kit" else me.pins["slides"]["builds"]["claude"]
    assert pin["commit"] == merged_with
    me("verify")


def test_a_bundle_installs_offline(me, server, tmp_path):
    stored.restore("0.2/bundle", me.root)
    exported = stored.restore(f"0.2/before/team/{FIRST_PERSONAL_STEP}/project", tmp_path / "exported")
    stored.restore("0.2/team/project/.venv", me.project / ".venv")
    me("install --from ../skills.zip --offline -y")
    for folder in FOLDERS:
        assert contents(me.project / folder) == contents(exported / folder) != {}
    assert me.lock == tomllib.loads((exported / "skillpm.lock").read_text())
    me("verify")
    assert not server.seen


def test_a_catalogue_installs_to_the_same_pin_and_offers_no_yanked_version(me, server, tmp_path):
    serve_folder(server, SITE, stored.restore("0.2/catalogue", tmp_path / "site"))
    me(f"install {SITE} -s tide --version '>=1,<2'")
    assert me.pins["tide"] == tomllib.loads(stored.files("0.2/team/project")["skillpm.lock"].decode())["skills"]["tide"]
    me(f"install {SITE} -s tide --as newest")
    assert me.body("newest") == "2.0.0\n"
    me(f"index add {SITE}")
    assert me("search moon --json").json["skills"][0]["source"] == SITE


def test_a_catalogue_that_is_built_again_keeps_its_versions_and_its_yank(me):
    index = ".well-known/agent-skills/index.json"
    old = stored.files("0.2/catalogue")
    stored.restore("0.2/catalogue", me.project / "site")
    me.write(skill("tide", extra='metadata:\n  version: "3.0.0"\n'))
    me("index build ./skills -o site")
    new = read(me.project / "site")
    archives = {name: data for name, data in old.items() if name.endswith(".zip")}
    assert len(archives) == 4 and archives.items() <= new.items()
    newest, *earlier = json.loads(new[index])["history"]["tide"]
    assert (newest["version"], earlier[0]["yanked"]) == ("3.0.0", "wrong tables")
    for was, now in zip(json.loads(old[index])["history"]["tide"], earlier, strict=True):
        assert was.items() <= now.items()
    assert "skill/moon.html" in old.keys() - new.keys()


def test_a_vendored_clone_verifies_with_no_network(me, machine, server):
    stored.restore("0.2/vendored", me.project)
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    mate("verify")
    assert contents(mate.project) == contents(me.project)
    assert not server.seen
