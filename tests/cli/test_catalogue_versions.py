import json
import re

import pytest

from tests.cli.test_deny import commands_in
from tests.support.builders import read, skill
from tests.support.server import serve_folder

SITE = "https://example.com/team"
INDEX = "site/.well-known/agent-skills/index.json"


def versioned(name, number, extra=""):
    return skill(name, body=f"{name} {number}\n", extra=f'metadata:\n  version: "{number}"\n{extra}')


class Publisher:
    def __init__(self, machine, server):
        self.machine, self.server, self.hashes = machine, server, {}

    def run(self, line, code=0):
        result = self.machine(line, code)
        serve_folder(self.server, SITE, self.machine.project / "site")
        return result

    def publish(self, files):
        self.machine.write(files)
        result = self.run("index build ./skills -o site --title 'Ours & more' --json").json
        self.hashes |= {row["version"]: row["hash"] for row in result["skills"] if row["name"] == "deploy"}
        return result

    def yank(self, which, code=0):
        return self.run(f"index yank site deploy {which} --reason 'leaks a token'", code)

    @property
    def index(self):
        return json.loads((self.machine.project / INDEX).read_text())


@pytest.fixture
def team(machine, server):
    publisher = Publisher(machine(), server)
    for number in ("1.0.0", "1.1.0", "2.0.0"):
        publisher.publish(versioned("deploy", number) | skill("notes"))
    return publisher


def test_a_build_keeps_each_skills_history_and_the_same_files_change_nothing(team):
    assert [row["version"] for row in team.index["history"]["deploy"]] == ["2.0.0", "1.1.0", "1.0.0"]
    before = read(team.machine.project)
    team.publish({})
    assert read(team.machine.project) == before


def test_version_reaches_an_earlier_one_and_updates_stay_in_its_range(me, machine, team):
    me(f"install {SITE} -s deploy --version 1 --as ship")
    assert me.body("ship") == "deploy 1.1.0\n"
    assert "ship has 2.0.0, outside its version range" in me("outdated").out
    team.publish(versioned("deploy", "1.2.0"))
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.body("ship") == "deploy 1.1.0\n"
    mate("update")
    assert mate.body("ship") == "deploy 1.2.0\n"
    mate("verify --upstream")


def test_a_range_that_nothing_meets_names_the_versions(me, team):
    assert me(f"install {SITE} -s deploy --version 3", 2).err == (
        f"error: no version of deploy in {SITE} meets 3\nhint: there are 2.0.0, 1.1.0, 1.0.0\n"
    )
    assert "none with a metadata.version" in me(f"install {SITE} -s notes --version 1", 2).err


def test_a_set_takes_the_skills_that_have_a_version_in_its_range(me, team):
    assert "no version of notes" in me(f"install --all {SITE} --version 1.0").err
    assert me.installed() == ["deploy"] and me.body("deploy") == "deploy 1.0.0\n"
    me("sync --locked")


def test_what_a_skill_needs_is_not_held_to_its_range(me, team):
    team.publish(versioned("deploy", "3.0.0", "  requires-skills: notes\n"))
    me(f"install {SITE} -s deploy --version 3")
    assert me.installed() == ["deploy", "notes"]
    me("update")
    me("sync --locked")


def test_hash_reaches_an_earlier_one(me, team):
    me(f"install {SITE} -s deploy")
    me(f"install {SITE} -s deploy --hash {team.hashes['1.0.0']}")
    me("sync")
    assert me.body("deploy") == "deploy 1.0.0\n"
    me(f"install {SITE} -s deploy --version 2 --hash {team.hashes['1.0.0']}", 2)


def test_a_yanked_version_is_never_chosen_again(me, team):
    assert team.yank("2.0.0").out == "yanked deploy 2.0.0; the catalogue offers 1.1.0\n"
    page = (team.machine.project / "site/index.html").read_text("utf-8")
    assert "<title>Ours &amp; more</title>" in page and team.hashes["2.0.0"] not in page
    assert team.publish({})["warnings"] == ["deploy 2.0.0 was yanked, so it is not offered again: leaks a token"]
    assert "2.0.0 was yanked: leaks a token" in me(f"install {SITE} -s deploy --version 2", 2).err
    assert "leaks a token" in me(f"install {SITE} -s deploy --hash {team.hashes['2.0.0']}", 1).err
    me(f"install {SITE} -s deploy")
    assert me.body("deploy") == "deploy 1.1.0\n"


@pytest.mark.parametrize("check", ["outdated", "verify --upstream"])
@pytest.mark.parametrize(
    ("options", "yanked", "command"),
    [
        ("", ["2.0.0"], "update deploy"),
        ("--version 2", ["2.0.0"], "remove deploy"),
        ("", ["1.0.0", "1.1.0", "2.0.0"], "remove deploy"),
    ],
)
def test_those_who_have_it_are_told_why_and_what_to_run(me, team, check, options, yanked, command):
    me(f"install {SITE} -s deploy notes" if not options else f"install {SITE} -s deploy {options}")
    for number in yanked:
        team.yank(number)
    result = me(check, None)
    assert result.code and f"error: deploy 2.0.0 was yanked from {SITE}: leaks a token\n" in result.err
    assert command in commands_in(result)
    me(command)
    me(check)


def test_a_lock_that_pins_a_yanked_version_still_restores(me, machine, team):
    me(f"install {SITE} -s deploy")
    me.commit()
    team.yank(team.hashes["2.0.0"][7:14])
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.body("deploy") == "deploy 2.0.0\n"


def test_a_yank_outlasts_a_build_without_that_skill(me, team):
    team.yank("2.0.0")
    team.run("index build ./skills -o site --exclude deploy")
    team.publish({})
    assert team.hashes["1.1.0"] == team.index["history"]["deploy"][1]["hash"]
    assert team.index["skills"][0]["url"] == team.index["history"]["deploy"][1]["url"]


def test_a_number_that_was_used_twice_is_yanked_by_its_hash(team):
    warnings = team.publish({"skills/deploy/more.md": "x"})["warnings"]
    assert warnings == ["deploy 2.0.0 was published before with other files; raise metadata.version"]
    team.yank(re.findall(r"sha256:\w+", team.yank("2.0.0", 1).err)[0])
    assert [row.get("yanked") for row in team.index["history"]["deploy"]] == ["leaks a token", None, None, None]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("site deploy 2.0.0 --reason x --dry-run", 0),
        ("site deploy 9 --reason x", 2),
        ("site deplyo 2.0.0 --reason x", 2),
        ("skills deploy 2.0.0 --reason x", 2),
        ("site deploy 2.0.0 --reason ' '", 2),
        ("site deploy 2.0.0", 2),
    ],
)
def test_a_yank_that_is_mistyped_or_a_dry_run_changes_nothing(team, words, code):
    before = team.machine.snapshot()
    team.machine(f"index yank {words}", code)
    assert team.machine.snapshot() == before


def test_a_damaged_index_is_replaced_only_with_force(team):
    team.machine.write({INDEX: "<<<<<<< HEAD\n"})
    assert "is damaged" in team.machine("index build ./skills -o site", 2).err
    team.machine("index build ./skills -o site --force")


def test_a_catalogue_with_no_history_opens_and_starts_one_with_what_it_lists(me, team):
    as_first_released = {key: team.index[key] for key in ("$schema", "skills")}
    team.machine.write({INDEX: json.dumps(as_first_released)})
    serve_folder(team.server, SITE, team.machine.project / "site")
    me(f"install {SITE} -s deploy")
    me("verify --upstream")
    team.publish(versioned("deploy", "3.0.0"))
    assert [row["version"] for row in team.index["history"]["deploy"]] == ["3.0.0", "2.0.0"]
    assert set(team.index["skills"][0]) == {"name", "type", "description", "url", "digest"}
