import shutil

import pytest

from tests.cli.test_deny import deny
from tests.support.builders import skill, write


@pytest.fixture
def locks(me, machine, upstream):
    """Three locks with no checkout, of which two pin the first version of pdf. Gives that version's hash."""
    team = machine()
    team("install acme/skills -s pdf notes")
    old = team.pins["pdf"]["hash"]
    for name in ("api", "web"):
        write(me.project, {f"{name}/skillpm.lock": (team.project / "skillpm.lock").read_bytes()})
    upstream.commit(skill("pdf", body="two\n"))
    team("update")
    shutil.copy(team.project / "skillpm.lock", me.project / "docs.lock")
    return old


def test_it_shows_who_pins_what_and_what_is_denied(me, server, locks):
    deny(me, locks)
    server.reset()
    result = me("list --lock api/skillpm.lock web docs.lock", 1)
    assert result.out == (
        "skill  source       hash             pinned by\n"
        "notes  acme/skills  c254ebd          api, web, docs.lock\n"
        "pdf    acme/skills  22bf526          docs.lock\n"
        "pdf    acme/skills  f76fe25  denied  api, web\n"
        "6 pins in 3 locks; 2 denied\n"
    )
    assert "error: pdf is denied by the policy in ~/.config/skillpm/skillpm.toml: leaks a token\n" in result.err
    assert not server.seen


def test_json_has_a_row_for_each_pin_of_each_lock(me, locks):
    deny(me, locks)
    pins = me("list --lock api/skillpm.lock docs.lock --json", 1).json["pins"]
    assert [(pin["repository"], pin["name"], pin["denied"] and pin["denied"]["reason"]) for pin in pins] == [
        ("api", "notes", None),
        ("api", "pdf", "leaks a token"),
        ("docs.lock", "notes", None),
        ("docs.lock", "pdf", None),
    ]
    assert pins[1]["hash"] == locks


def test_a_manifest_beside_a_lock_gives_its_policy_and_a_lock_with_none_is_named(me, server, locks):
    server.repo("acme/policy", {"skillpm.toml": f'[policy]\ndeny = [{{ hash = "{locks}" }}]\n'})
    me.write({"api/skillpm.toml": '[policy]\nfrom = "acme/policy"\n'})
    result = me("list --lock api web --json", 1).json
    assert [pin["repository"] for pin in result["pins"] if pin["denied"]] == ["api"]
    assert result["hints"] == ["no policy applies to web; run this in a project that has one"]


def test_a_lock_that_cannot_be_read_is_an_error_and_the_others_are_listed(me, locks):
    me.write({"web/skillpm.lock": ""})
    result = me("list --lock api/skillpm.lock web/skillpm.lock gone/*/skillpm.lock", 2)
    assert "web/skillpm.lock: it is empty or cut short" in result.err
    assert "*/skillpm.lock is not a file" in result.err
    assert "2 pins in 1 lock" in result.out
