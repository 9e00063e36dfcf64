"""The first request is sent before the command is loaded, and never where the command itself would send none."""

import pytest

from tests.support.builders import skill, write

SPY = """
import sys
def spy(event, args):
    if event == "subprocess.Popen" and "fetch" in args[1]:
        print("FETCH", "late" if "skillpm.ops.pipeline" in sys.modules else "early", file=sys.stderr)
sys.addaudithook(spy)
"""
DENIAL = '[policy]\nsources = ["github.com/other/*"]\n'


def fetches(me, line, code=0):
    return [row.split()[1] for row in me.spawn(line, code, prelude=SPY).err.splitlines() if row.startswith("FETCH")]


@pytest.fixture
def mate(me, machine, upstream):
    me("install acme/skills -s pdf")
    me.commit()
    return machine().clone(me)


def test_an_install_takes_over_its_first_fetch(me, upstream):
    assert fetches(me, "install acme/skills -s pdf") == ["early", "late"]
    assert me.installed() == ["pdf"]


def test_a_restore_and_an_update_take_over_their_first_fetch(mate, upstream):
    assert fetches(mate, "sync") == ["early", "late"]
    assert fetches(mate, "update") == ["early"]
    upstream.commit(skill("pdf", body="newer"))
    assert fetches(mate, "update") == ["early", "late"]
    assert "newer" in (mate.copy("pdf") / "SKILL.md").read_text()


def test_naming_a_skill_that_another_refers_to_takes_no_further_request(me, server):
    server.repo("acme/pair", skill("a", body="See [b](../b/SKILL.md).") | skill("b"))
    assert len(fetches(me, "install acme/pair -s a")) == 2


@pytest.mark.parametrize("line", ["install acme/skills -s notes", "sync", "update"])
@pytest.mark.parametrize("where", ["offline", "user", "project", "escaped"])
def test_a_forbidden_source_is_not_contacted(mate, server, line, where):
    if where == "offline":
        line += " --offline"
    elif where == "user":
        write(mate.config, {"skillpm.toml": DENIAL})
    else:
        policy = DENIAL.replace("[policy]", '["\\u0070olicy"]') if where == "escaped" else DENIAL
        mate.write({"skillpm.toml": (mate.project / "skillpm.toml").read_text() + policy})
    server.reset()
    result = mate.spawn(line, None, prelude=SPY)
    assert ("--offline" if where == "offline" else "does not allow") in result.err
    assert "FETCH" not in result.err and not server.seen


def test_a_hook_has_no_head_start(mate):
    assert "early" not in fetches(mate, "sync --hook", None)


def test_a_server_that_refuses_is_asked_no_more_often(me, machine, server):
    in_process = machine()("install acme/absent", None)
    asked = len(server.seen)
    server.reset()
    assert me.spawn("install acme/absent", in_process.code).err == in_process.err
    assert len(server.seen) == asked
