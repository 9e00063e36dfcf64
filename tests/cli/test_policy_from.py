import os
import shutil
import time

import pytest

from tests.cli.test_policy import hash_of, set_policy
from tests.support.builders import write

LENIENT = '[policy]\nforbid = ["hooks"]\n'
STRICT = "[policy]\napproved = []\n"


def grow_old(me, hours):
    for file in (me.cache / "indexes").iterdir():
        os.utime(file, (time.time() - hours * 3600,) * 2)


@pytest.fixture
def company(me, server, upstream):
    repo = server.repo("acme/policy", {"skillpm.toml": LENIENT})
    set_policy(me, 'from = "acme/policy"')
    me("install acme/skills@pdf")
    return repo


@pytest.mark.parametrize(
    "address",
    [
        "acme/policy",
        "acme/policy/teams",
        "https://github.com/acme/policy/blob/main/teams/strict.toml",
        "https://example.com/policy.toml",
        "../policy",
        "../policy/skillpm.toml",
    ],
)
def test_another_manifests_policy_applies(me, server, upstream, address):
    server.repo("acme/policy", dict.fromkeys(["skillpm.toml", "teams/skillpm.toml", "teams/strict.toml"], STRICT))
    server.put("https://example.com/policy.toml", "\ufeff" + STRICT.replace("\n", "\r\n"))
    write(me.root, {"policy/skillpm.toml": STRICT})
    set_policy(me, f'from = "{address}"')
    assert "has not approved" in me("install acme/skills@pdf", 1).err


def test_it_cannot_allow_what_the_manifest_forbids(me, server, upstream):
    server.repo("acme/policy", {"skillpm.toml": '[policy]\nsources = ["*"]\n'})
    set_policy(me, 'from = "acme/policy"\nsources = ["local"]')
    assert "the policy in skillpm.toml does not allow acme/skills" in me("install acme/skills@pdf", 1).err


def test_a_wider_policy_says_where_it_may_come_from(me, server):
    set_policy(me, 'sources = ["github.com/acme"]', "system")
    set_policy(me, 'from = "other/policy"')
    assert "does not allow other/policy" in me("sync", 1).err
    assert not server.seen


@pytest.mark.parametrize("command", ["sync", "verify"])
def test_it_is_asked_for_again_after_an_hour(me, server, company, command):
    company.commit({"skillpm.toml": STRICT})
    server.reset()
    me(command)
    assert not server.seen
    grow_old(me, 2)
    assert "the policy in acme/policy has not approved" in me(command, 1).err


@pytest.mark.parametrize("command", ["audit", "update", "outdated", "verify --upstream"])
def test_some_commands_ask_at_once(me, company, command):
    company.commit({"skillpm.toml": STRICT})
    assert "has not approved" in me(command, 1).text


@pytest.mark.parametrize("command", ["sync", "sync --offline", "verify", "audit"])
def test_an_old_copy_serves_and_says_how_old_it_is(me, server, company, command):
    grow_old(me, 75)
    server.up = False
    assert me(command).err.count("warning: the policy in acme/policy is a copy from 3 days ago: ") == 1
    me(f"{command} --strict", 1)


@pytest.mark.parametrize("damage", ["deleted", "cut short"])
@pytest.mark.parametrize("command", ["sync", "sync --offline", "verify", "audit", "install acme/skills@notes"])
def test_with_no_copy_to_be_had_the_run_fails(me, server, company, command, damage):
    for file in (me.cache / "indexes").iterdir():
        file.unlink() if damage == "deleted" else file.write_bytes(file.read_bytes().partition(b"forbid")[0])
    server.up = False
    assert "could not read the policy that skillpm.toml names" in me(command, 2).err


@pytest.mark.parametrize("text", ["", "[policy]\nden = []\n", "<html>"])
def test_a_fetched_policy_with_a_mistake_never_fails_open(me, company, text):
    company.commit({"skillpm.toml": text})
    grow_old(me, 2)
    assert "acme/policy" in me("sync", 2).err


def test_a_cycle_is_an_error(me, server):
    server.repo("acme/a", {"skillpm.toml": '[policy]\nfrom = "acme/b"\n'})
    server.repo("acme/b", {"skillpm.toml": '[policy]\nfrom = "acme/a"\n'})
    set_policy(me, 'from = "acme/a"')
    assert me("sync", 2).err == (
        "error: these policies form a cycle: skillpm.toml -> acme/a -> acme/b -> acme/a\n"
        "hint: take `from` out of one of them\n"
    )
    me.edit("skillpm.toml", "acme/a", "./")
    assert "form a cycle" in me("sync", 2).err


def test_one_policy_that_many_manifests_name_is_fetched_once(me, server):
    server.put("https://example.com/policy.toml", LENIENT)
    text = '[policy]\nfrom = "https://example.com/policy.toml"\n'
    me.write({"skillpm.toml": f'members = ["a", "b"]\n{text}', "a/skillpm.toml": text, "b/skillpm.toml": ""})
    write(me.config, {"skillpm.toml": text})
    me("audit")
    assert len(server.seen) == 1


@pytest.mark.parametrize("address", ["./own", "{project}/own", "{url}/own", "http://127.0.0.1:{port}/p.toml"])
def test_a_fetched_policy_never_leads_to_this_machine(me, server, address):
    me.write({"own/skillpm.toml": LENIENT})
    address = address.format(project=me.project.as_posix(), url=me.project.as_uri(), port=server.port)
    server.put("https://example.com/policy.toml", f'[policy]\nfrom = "{address}"\n')
    set_policy(me, 'from = "https://example.com/policy.toml"')
    assert "was fetched, so it cannot lead to" in me("sync", 2).err
    assert len(server.seen) == 1


def test_a_project_with_no_from_loads_nothing_for_it(me, upstream):
    set_policy(me, 'forbid = ["hooks"]')
    me("install acme/skills@pdf")
    prelude = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    loaded = set(me.spawn("sync", prelude=prelude).out.split())
    assert "skillpm.policy.check" in loaded
    assert not loaded & {"skillpm.policy.chain", "skillpm.sources.answers"}


def test_a_recall_reaches_undo(me, company):
    hash = hash_of(me, "acme/skills@pdf")
    me("remove pdf")
    company.commit({"skillpm.toml": f'[policy]\ndeny = [{{ hash = "{hash}" }}]\n'})
    shutil.rmtree(me.cache / "indexes")
    assert "pdf is denied by the policy in acme/policy\n" in me("undo", 1).err
