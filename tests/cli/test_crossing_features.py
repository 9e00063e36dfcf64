"""Two features that work alone also work together."""

import re

import pytest

from tests.cli.test_libraries import SITE, web, wheel
from tests.support.builders import read, skill
from tests.support.plugins import catalogue, plugin

STEPS = "".join(f"Step {number} of the job.\n" for number in range(1, 16))
OURS, THEIRS = "Our own step.", "Their step."
HOMES = (".agents", ".claude", ".roo")
COMMAND = {"commands/go.md": "---\ndescription: Go.\n---\nGo.\n"}


def steps(number, words):
    return STEPS.replace(f"Step {number} of the job.", words)


def builds(body=STEPS):
    files = {}
    for home in HOMES:
        files |= skill("deck", f"{home}/skills/deck", body=f"{body}Built for {home}.\n")
    return files


def edit(me, copy, number=8, words=OURS):
    me.edit(f"{copy}/SKILL.md", f"Step {number} of the job.", words)


def text(me, copy):
    return (me.project / copy / "SKILL.md").read_text()


def commands(result):
    return re.findall(r"`skillpm ([^`]+)`", result.text)


def follow(me, line):
    """Run a command, and then the first one that each failure offers, short of giving work up or ending a merge."""
    result = me(line, None)
    assert not re.search(r"\b([0-9a-f]{7,}) and \1\b", result.text), f"one version is called two\n{result.text}"
    for _ in range(4):
        offered = [command for command in commands(result) if not re.search("--drop|--force", command)]
        if result.code == 0 or not offered or "--resolved" in result.text:
            break
        result = me(offered[0], None)
    return result


def settle(me, result, name):
    """Edit each file of a merge that has markers, and run the command that ends the merge."""
    files = [file for file in me.project.glob(".skillpm/merge/**/SKILL.md") if "<<<<<<<" in file.read_text()]
    assert files, f"no merge of {name} has started\n{result.text}"
    for file in files:
        assert OURS in file.read_text() and THEIRS in file.read_text()
        file.write_text(re.sub(r"(?s)<<<<<<<.*>>>>>>>[^\n]*\n", "Both steps.\n", file.read_text()))
    [finish] = {command for command in commands(result) if "--resolved" in command}
    me(finish)


def merge(me, one, other):
    """Do two things on two branches, and merge the first into the second."""
    me.commit()
    me.git("branch", "other")
    one()
    me.commit()
    me.git("checkout", "-q", "other")
    me("sync")
    other()
    me.commit()
    me.git("merge", "--no-edit", "main", check=False)
    assert "<<<<<<<" not in (me.project / "skillpm.toml").read_text()


def listed(me, name):
    return [row for row in me("list --json").json["skills"] if row["name"] == name]


def assert_each_has_its_build(me, homes):
    built_for = {home: re.search(r"Built for (\.\w+)", text(me, f"{home}/skills/deck"))[1] for home in homes}
    assert built_for == {home: home for home in homes}


def assert_builds_are_at(me, commit):
    pin = me.pins["deck"]
    commits = {name: build["commit"] for name, build in {"main": pin, **pin.get("builds", {})}.items()}
    assert commits == dict.fromkeys(commits, commit)
    assert {row["origin"]["commit"] for row in listed(me, "deck")} == {commit}
    me("verify")


@pytest.fixture
def forms(server):
    return server.repo("acme/kit", skill("forms", body=STEPS) | skill("notes"))


@pytest.fixture
def decks(server):
    return server.repo("acme/builds", builds())


# One branch patches, and another updates


@pytest.fixture(params=["skill", "skill of a set", "plugin"])
def package(request, me, server):
    """Installs the skill `forms`. Gives the name to patch, and a function that changes it upstream and updates."""
    name, at, option = {
        "skill": ("forms", "skills/forms", "-s forms"),
        "skill of a set": ("forms", "skills/forms", "--all"),
        "plugin": ("office", "plugins/office/skills/forms", "--plugin office"),
    }[request.param]
    market = catalogue("office") | plugin("office", files=COMMAND) if name == "office" else {}
    upstream = server.repo("acme/kit", market | skill("forms", at, body=STEPS))
    me(f"install acme/kit {option}")

    def update(number):
        upstream.commit(skill("forms", at, body=steps(number, THEIRS)))
        me("update")

    def patch():
        edit(me, ".agents/skills/forms")
        me(f"patch {name}")

    return patch, update


@pytest.mark.parametrize("order", [1, -1], ids=["into the update", "into the patch"])
@pytest.mark.parametrize("step", [5, 14], ids=["near", "far"])
def test_a_merge_of_a_patch_and_an_update_has_both(me, package, step, order):
    patch, update = package
    merge(me, *[patch, lambda: update(step)][::order])
    result = follow(me, "sync")
    assert result.code == 0, result.text
    assert OURS in text(me, ".agents/skills/forms") and THEIRS in text(me, ".agents/skills/forms")
    me("sync --locked")
    me("verify")


def test_a_merge_of_a_patch_and_an_update_of_one_line_can_be_settled(me, package):
    patch, update = package
    merge(me, patch, lambda: update(8))
    settle(me, follow(me, "sync"), "forms")
    assert "Both steps." in text(me, ".agents/skills/forms")
    me("verify")


# A rename upstream


@pytest.mark.parametrize("option", ["-s forms", "--all"])
def test_a_rename_with_a_conflicting_patch_starts_a_merge(me, forms, option):
    me(f"install acme/kit {option}")
    edit(me, ".agents/skills/forms")
    me("patch forms")
    forms.commit({"skills/forms": None} | skill("papers", body=steps(8, THEIRS)))
    settle(me, follow(me, "update"), "forms")
    [name] = set(me.installed()) - {"notes"}
    assert me.body(name) == steps(8, "Both steps.")
    me("verify")


@pytest.mark.parametrize(
    ("at", "lines"),
    [
        ("skills", ["install acme/kit --all", "remove forms"]),
        ("skills", ["install acme/kit --all --exclude forms"]),
        ("plugins/office/skills", ["install acme/kit --plugin office --exclude forms"]),
    ],
    ids=["removed from a set", "excluded from a set", "excluded from a plugin"],
)
def test_an_excluded_skill_stays_out_when_it_is_renamed(me, server, at, lines):
    market = catalogue("office") | plugin("office") if "office" in at else {}
    upstream = server.repo("acme/kit", market | skill("forms", f"{at}/forms", STEPS) | skill("notes", f"{at}/notes"))
    for line in lines:
        me(line)
    upstream.commit({f"{at}/forms": None} | skill("papers", f"{at}/papers", STEPS))
    me("update")
    assert me.installed() == ["notes"]
    upstream.commit(skill("papers", f"{at}/papers", steps(8, THEIRS)))
    me("update")
    assert me.installed() == ["notes"]


# Builds


def test_a_bundle_gives_each_agent_its_build(me, machine, decks):
    me("install acme/builds -s deck -a codex roo")
    me("export ../team.zip")
    offline = machine()
    offline(f"install --from {me.root / 'team.zip'} --offline")
    assert_each_has_its_build(offline, [".agents", ".roo"])
    assert_builds_are_at(offline, decks.head)


def add_claude_by_hand(me):
    me("install acme/builds -s deck -a codex")
    me.edit("skillpm.toml", '"codex"', '"codex", "claude-code"')


def test_an_agent_that_was_added_by_hand_gets_its_build_at_the_locked_version(me, decks):
    add_claude_by_hand(me)
    locked = decks.head
    decks.commit(builds(steps(5, THEIRS)))
    me("sync")
    assert_each_has_its_build(me, [".agents", ".claude"])
    assert_builds_are_at(me, locked)


def test_ci_does_not_pass_in_silence_with_another_agents_build(me, machine, decks):
    add_claude_by_hand(me)
    me.commit()
    ci = machine().clone(me)
    result = ci("sync --locked --json", None)
    assert ci.lock == me.lock
    if result.code == 0 and not result.json["warnings"]:
        assert_each_has_its_build(ci, [".agents", ".claude"])


def test_a_personal_agent_gets_its_build_at_the_teams_version(me, decks):
    me("install acme/builds -s deck -a codex claude-code")
    me.commit()
    decks.commit(builds(steps(5, THEIRS)))
    me("install --personal -a roo")
    assert me.git("status", "--porcelain") == ""
    assert_each_has_its_build(me, HOMES)
    assert THEIRS not in text(me, ".roo/skills/deck")
    me("update")
    assert_each_has_its_build(me, HOMES)
    assert THEIRS in text(me, ".roo/skills/deck")
    me("verify")


def test_an_agent_that_is_added_later_gets_its_build_at_the_same_version(me, decks):
    me("install acme/builds -s deck -a codex")
    edit(me, ".agents/skills/deck")
    me("patch deck")
    decks.commit(builds(steps(5, THEIRS)))
    me("install -a claude-code")
    assert_each_has_its_build(me, [".agents", ".claude"])
    assert_builds_are_at(me, me.pins["deck"]["commit"])


@pytest.mark.parametrize("home", [".agents", ".claude"])
def test_builds_move_together_when_a_patch_of_one_conflicts(me, decks, home):
    me("install acme/builds -s deck")
    locked = decks.head
    edit(me, f"{home}/skills/deck")
    me("patch deck")
    decks.commit(builds(steps(8, THEIRS)))
    result = me("update", 1)
    assert_builds_are_at(me, locked)
    settle(me, result, "deck")
    assert_builds_are_at(me, decks.head)
    assert_each_has_its_build(me, [".agents", ".claude"])


@pytest.mark.parametrize("home", [".agents", ".claude"])
def test_list_says_that_a_skill_is_patched_whichever_build_is(me, decks, home):
    me("install acme/builds -s deck")
    edit(me, f"{home}/skills/deck")
    assert "edited" in [row["state"] for row in listed(me, "deck")]
    me("patch deck")
    assert any(row["origin"]["patched"] for row in listed(me, "deck"))
    assert "patched" in me("list").out


@pytest.mark.parametrize("order", [1, -1], ids=["into the update", "into the other change"])
@pytest.mark.parametrize("change", ["adds an agent", "patches .agents", "patches .claude"])
def test_builds_are_at_one_version_after_a_git_merge(me, decks, change, order):
    me("install acme/builds -s deck -a codex claude-code")
    home = change.split()[-1]
    old = decks.head

    def update():
        decks.commit(builds(steps(5, THEIRS)))
        me("update")

    def other():
        if home in HOMES:
            edit(me, f"{home}/skills/deck")
            me("patch deck")
            return
        # This branch's work was done before upstream moved.
        newest = decks.git("rev-parse", "HEAD")
        decks.git("reset", "-q", "--hard", old)
        me("install -a roo")
        decks.git("reset", "-q", "--hard", newest)

    merge(me, *[other, update][::order])
    result = follow(me, "sync")
    assert result.code == 0, result.text
    assert_builds_are_at(me, decks.head)
    assert_each_has_its_build(me, [".agents", ".claude"] if home in HOMES else HOMES)
    assert home not in HOMES or OURS in text(me, f"{home}/skills/deck")


# An edit in a personal agent's folder


def test_patch_records_an_edit_in_a_personal_agents_folder(me, package):
    me("install --personal -a roo")
    edit(me, ".roo/skills/forms")
    me(f"patch {'office' if 'plugins' in me.lock else 'forms'}")
    assert OURS.encode() in b"".join(read(me.project / "skillpm-patches").values())
    assert OURS in text(me, ".agents/skills/forms") and OURS in text(me, ".roo/skills/forms")
    me("verify")


# An edit in one skill, and a command about another


@pytest.mark.parametrize("option", ["", "--personal"])
def test_install_succeeds_beside_an_edited_skill(me, forms, option):
    me("install acme/kit -s forms")
    edit(me, ".agents/skills/forms")
    me(f"install acme/kit -s notes {option}")
    assert me.installed() == ["forms", "notes"]
    assert OURS in text(me, ".agents/skills/forms")
    me("verify", 1)


@pytest.mark.parametrize("line", ["remove notes", "disable notes", "update notes"])
def test_a_command_about_another_skill_succeeds_beside_an_edited_one(me, forms, line):
    me("install acme/kit -s forms notes")
    edit(me, ".agents/skills/forms")
    forms.commit(skill("notes", body="Newer.\n"))
    me(line)
    assert "notes" not in me.installed() or me.body("notes") == "Newer.\n"
    assert OURS in text(me, ".agents/skills/forms")


# Commands at once


@pytest.mark.slow
def test_five_commands_at_once_all_succeed(me, server):
    server.repo("acme/kit", {path: data for number in range(60) for path, data in skill(f"job{number}").items()})
    me("install acme/kit --all")
    for number in range(15):
        me.write(skill(f"new{number}"))
        lines = ["disable 'job*'", "sync", f"install ./skills/new{number}", "sync --force", "disable 'job1*'"]
        processes = {line: me.start(line) for line in lines}
        errors = {line: process.communicate()[1] for line, process in processes.items()}
        assert {line: errors[line] for line, process in processes.items() if process.returncode} == {}
        me("enable 'job*'")
    assert len(me.installed()) == 75
    me("verify")


# When the command first opens a file of `forms`, another disables that skill, unless it has to wait for this one.
_REMOVE_MEANWHILE = """
import pathlib, subprocess, sys
others = []
def hook(event, details):
    if event == "open" and not others and str(details[0]).replace("\\\\", "/").endswith("skills/forms/SKILL.md"):
        others.append(None)
        command = [sys.executable, "-P", "-m", "skillpm", "disable", "forms"]
        others.append(subprocess.Popen(command, stderr=subprocess.PIPE))
        if not any(b"waiting" in line for line in others[1].stderr):
            others[1].wait()
        pathlib.Path("../interleaved").touch()
sys.addaudithook(hook)
"""


@pytest.mark.parametrize("line", ["sync", "sync --force", "disable notes", "install ./skills/house"])
def test_a_command_survives_the_removal_of_a_file_that_it_is_about_to_read(me, forms, line):
    me("install acme/kit -s forms notes")
    me.write(skill("house"))
    for folder in (".agents/skills", ".claude/skills"):
        (me.copy("forms", folder) / "SKILL.md").touch()  # so that it is read again
    me.spawn(line, prelude=_REMOVE_MEANWHILE)
    assert (me.root / "interleaved").exists()
    me("verify")


# Hints


def test_many_plugins_get_one_hint_between_them(me, server):
    names = [f"buoy{number}" for number in range(91)]
    files = catalogue(*names)
    for name in names:
        files |= plugin(name, f"moor-{name}", files=COMMAND)
    server.repo("acme/market", files)
    result = me(f"install acme/market -a cursor claude-code --plugin {' '.join(names)}")
    hints = [line for line in result.err.splitlines() if line.startswith("hint:") and "Cursor" in line]
    assert len(hints) == 1
    assert result.err.count("hint:") < 5
    assert len(me.installed(".agents/skills")) == 91


@pytest.mark.parametrize("line", ["install", "doctor"])
def test_every_hint_runs_when_a_plugin_links_to_a_skill_of_another(me, server, line):
    moor = skill("moor", body="See [towing](../tow/SKILL.md).\n")
    server.repo(
        "acme/market",
        catalogue("buoy", "tug") | plugin("buoy", files=COMMAND | moor) | plugin("tug", "tow", files=COMMAND),
    )
    result = me("install acme/market --plugin buoy tug")
    if line == "doctor":
        result = me("doctor", None)
    for command in commands(result):
        if command.startswith("install"):
            me(command)
    assert me.installed(".agents/skills") == ["moor", "tow"]
    me("verify")


def assert_nothing_absent_is_called_installed(me, result, name):
    assert name in result.text
    assert name in me.installed() or not re.search("(stays|is still|remains) installed", result.text), result.text


@pytest.mark.parametrize("line", ["update", "outdated"])
def test_a_disabled_skill_that_upstream_dropped_is_not_said_to_stay_installed(me, forms, line):
    me("install acme/kit -s forms notes")
    me("disable notes")
    forms.commit({"skills/notes": None})
    assert_nothing_absent_is_called_installed(me, me(line, None), "notes")


def test_a_skill_that_a_clone_never_had_is_not_said_to_stay_installed(me, machine, forms):
    me("install acme/kit -s forms notes")
    me.commit()
    forms.commit({"skills/notes": None})
    mate = machine().clone(me)
    assert_nothing_absent_is_called_installed(mate, mate("outdated", None), "notes")


def test_a_skill_that_a_library_dropped_is_not_said_to_stay_installed_in_a_clone(me, machine):
    web(me, "1.0")
    me.write({".gitignore": ".venv\n"})
    me("install python:web")
    me.commit()
    mate = machine().clone(me)
    wheel(mate.project / SITE, "web", "2.0", {"web/__init__.py": ""})
    assert_nothing_absent_is_called_installed(mate, mate("sync", None), "web")
