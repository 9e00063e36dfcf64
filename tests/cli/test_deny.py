import re
import shutil

import pytest

from tests.cli.test_policy import hash_of, set_policy
from tests.support.builders import read, skill, write

REASON = "leaks a token"


def deny(me, value, key="hash"):
    write(me.config, {"skillpm.toml": f'[policy]\ndeny = [{{ {key} = "{value}", reason = "{REASON}" }}]\n'})


def commands_in(result):
    hints = "".join(line for line in result.err.splitlines() if line.startswith("hint: "))
    return re.findall(r"`skillpm ([^`]+)`", hints)


def patch(me, name, copy=None):
    write(me.copy(copy or name), {"extra.md": "ours\n"})
    me(f"patch {name}")


def test_a_denied_version_is_not_installed_even_from_a_warm_cache(me, upstream):
    deny(me, hash_of(me, "acme/skills@pdf"))
    for line in ("acme/skills@pdf", "acme/skills@pdf --offline", "acme/skills@pdf --as other", "acme/skills@pdf -g"):
        result = me(f"install {line} -y --force", 1)
        assert f"is denied by the policy in ~/.config/skillpm/skillpm.toml: {REASON}" in result.err
    assert not me.snapshot()
    assert REASON in me("audit acme/skills@pdf", 1).text


@pytest.mark.parametrize("way", ["sync", "install --from ../bundle.zip", "install --from ../lock"])
def test_no_alias_or_patch_gets_a_denied_version_to_a_teammate(me, machine, upstream, way):
    me("install acme/skills@pdf --as other")
    patch(me, "other")
    me.commit()
    mate = machine()
    me(f"export {mate.root}/bundle.zip")
    shutil.copytree(me.project, mate.root / "lock")
    if way == "sync":
        mate.clone(me)
    mate.env["XDG_CACHE_HOME"] = str(me.cache.parent)
    deny(mate, me.pins["other"]["hash"])
    assert REASON in mate(f"{way} -y", 1).err
    assert not mate.installed()


def test_the_installed_hash_of_a_patched_skill_can_be_denied(me, upstream):
    me("install acme/skills@pdf")
    patch(me, "pdf")
    deny(me, me.pins["pdf"]["installed"])
    assert REASON in me("sync", 1).err
    me("patch pdf --drop")
    me("verify")


@pytest.mark.parametrize("check", ["sync", "sync --locked", "verify", "audit"])
@pytest.mark.parametrize("how", ["acme/skills@pdf", "acme/skills@pdf --personal", "--all acme/skills"])
@pytest.mark.parametrize(("choice", "left"), [(0, True), (1, False)])
@pytest.mark.slow
def test_an_installed_one_fails_each_check_with_commands_that_end_it(me, upstream, check, how, choice, left):
    me("install acme/skills@notes")
    me.commit()
    me(f"install {how}")
    deny(me, hash_of(me, "acme/skills@pdf"))
    upstream.commit(skill("pdf", body="two\n"))
    result = me(check, 1)
    assert REASON in result.text
    me(commands_in(result)[choice])
    me(check)
    assert ("pdf" in me.installed()) == left


def test_sync_says_what_is_denied_and_why(me, upstream):
    me("install acme/skills@pdf")
    deny(me, me.pins["pdf"]["hash"])
    assert me("sync -q", 1).err == (
        "error: pdf is denied by the policy in ~/.config/skillpm/skillpm.toml: leaks a token\n"
        "hint: `skillpm update pdf` replaces it, or `skillpm remove pdf` removes it\n"
    )
    assert [found["kind"] for found in me("verify --json", 1).json["problems"]] == ["policy"]
    assert commands_in(me("update pdf", 1)) == ["remove pdf"]


def test_an_update_does_not_move_to_a_denied_version(me, upstream):
    me("install acme/skills@pdf")
    upstream.commit(skill("pdf", body="two\n"))
    deny(me, hash_of(me, "acme/skills@pdf"))
    assert "the new version of pdf is denied" in me("update -y", 1).err
    assert me.body("pdf") == "one\n"
    me("sync")


@pytest.mark.parametrize("how", ["acme/skills@pdf", "--all acme/skills", "./own"])
def test_a_denied_source_is_not_contacted_and_its_skills_can_be_removed(me, server, upstream, how):
    me.write(skill("own", "own"))
    me(f"install {how}")
    deny(me, "local" if how == "./own" else "github.com/acme", "source")
    server.reset()
    for check in ("verify", "audit", "update"):
        assert REASON in me(check, 1).text
    [command] = commands_in(me("sync", 1))
    me(command)
    assert not me.installed() and not server.seen


@pytest.mark.parametrize(
    "source",
    [
        "Mallory/skills",
        "git@github.com:mallory/skills.git",
        "https://raw.githubusercontent.com/mallory/skills/main/a.zip",
        "https://example.com/acme/%2e%2e/mallory/a.zip",
        "https://github.com.:443/mallory/a.zip",
    ],
)
def test_a_source_is_denied_in_any_spelling(me, server, source):
    deny(me, "example.com/mallory" if "example.com" in source else "github.com/mallory", "source")
    assert REASON in me(f"install {source}", 1).err
    assert not server.seen


def test_undo_does_not_bring_a_denied_version_back(me, upstream):
    me("install acme/skills@pdf --as other")
    deny(me, me.pins["other"]["hash"])
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    assert REASON in me("undo", 1).err
    assert me.body("other") == "two\n"


def test_undo_does_not_bring_back_a_copy_that_a_pulled_lock_no_longer_pins(me, machine, upstream):
    me("install acme/skills@pdf --as other")
    me.commit()
    mate = machine().clone(me)
    mate("sync -y")
    deny(mate, me.pins["other"]["hash"])
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    me.commit()
    mate.git("pull", "-q")
    mate("sync")
    assert REASON in mate("undo", 1).err
    shutil.rmtree(mate.project / ".git")
    assert "the lock does not pin it" in mate("undo", 1).err
    assert mate.body("other") == "two\n"


@pytest.mark.parametrize("policy", [f'deny = [{{ hash = "sha256:{"0" * 64}" }}]', 'sources = ["github.com/acme"]'])
def test_a_sync_after_a_pull_is_undone_by_what_the_earlier_lock_pinned(me, machine, upstream, market, policy):
    me("install acme/skills@pdf --as other")
    me("install acme/skills@notes")
    me("install acme/market --plugin kit -y")
    patch(me, "other")
    me.commit()
    mate = machine().clone(me)
    set_policy(mate, policy, "user")
    mate("sync -y")
    before = read(mate.project / ".claude"), read(mate.project / ".agents")
    upstream.commit(skill("pdf", body="two\n"))
    market.commit(skill("one", "plugins/kit/skills/one", body="two\n"))
    me("update -y")
    me("remove notes")
    me.commit()
    mate.git("pull", "-q")
    mate("sync")
    mate("undo")
    assert (read(mate.project / ".claude"), read(mate.project / ".agents")) == before


@pytest.mark.parametrize("check", ["doctor", "export ../bundle.zip"])
@pytest.mark.parametrize("key", ["hash", "source"])
def test_doctor_and_export_stop_at_a_denied_skill_with_the_way_out(me, server, upstream, check, key):
    me("install acme/skills@pdf")
    deny(me, me.pins["pdf"]["hash"] if key == "hash" else "github.com/acme", key)
    server.reset()
    text = me(check, 1).text
    assert f"pdf is denied by the policy in ~/.config/skillpm/skillpm.toml: {REASON}" in text
    assert not server.seen and not (me.root / "bundle.zip").exists()
    me(re.findall(r"`skillpm ([^`]+)`", text)[-1])
    me(check)


def test_doctor_says_when_it_has_no_copy_of_the_policy(me, server, upstream):
    server.repo("acme/policy", {"skillpm.toml": '[policy]\nforbid = ["scripts"]\n'})
    me("install acme/skills@pdf")
    set_policy(me, 'from = "acme/policy"', "user")
    server.reset()
    assert "could not check what the policy denies" in me("doctor", 1).out
    assert not server.seen
    me("sync")
    me("doctor")


def test_undo_of_anything_else_goes_on_working(me, upstream, market):
    deny(me, "sha256:" + "0" * 64)
    me("install acme/skills@pdf")
    me("install acme/market --plugin kit -y")
    me("remove pdf kit")
    me("undo")
    me("verify")


def test_recovery_does_not_finish_installing_what_has_been_denied_since(me, upstream):
    hash = hash_of(me, "acme/skills@pdf")
    prelude = "import os, skillpm.installer.journal as j; j.finish = lambda *a, **k: os._exit(9)"
    me.spawn("install acme/skills@pdf --as other", 9, prelude=prelude)
    assert me.is_pending()
    deny(me, hash)
    assert REASON in me("sync", 1).err
    assert not me.installed() and not me.is_pending()


@pytest.mark.parametrize("key", ["hash", "source"])
def test_a_denied_skill_can_be_disabled_and_not_enabled(me, upstream, key):
    me("install acme/skills@pdf")
    me.commit()
    deny(me, me.pins["pdf"]["hash"] if key == "hash" else "github.com/acme", key)
    assert "leaks a token; pdf is disabled, so it stays in the lock" in me("disable pdf").err
    assert REASON in me("enable pdf", 1).err
    assert not me.installed()


def test_one_denied_build_holds_the_skill(me, server):
    builds = skill("x", ".claude/skills/x", body="claude\n") | skill("x", ".agents/skills/x", body="agents\n")
    server.repo("acme/builds", builds)
    me("install acme/builds@x")
    [build] = me.pins["x"]["builds"].values()
    deny(me, build["hash"])
    assert commands_in(me("audit", 1)) == commands_in(me("sync", 1)) == ["update x", "remove x"]
    me("remove x")
    me("install acme/builds@x", 1)
    assert not me.installed() and not me.installed(".agents/skills")


@pytest.mark.parametrize("is_patched", [False, True])
def test_a_denied_skill_inside_a_plugin_can_be_taken_out(me, market, is_patched):
    hash = hash_of(me, "acme/market@one")
    me("install acme/market --plugin kit -y")
    if is_patched:
        write(me.copy("one", ".agents/skills"), {"extra.md": "ours\n"})
        me("patch kit -y")
    deny(me, hash)
    for check in ("verify", "audit", "list --lock skillpm.lock"):
        assert "kit has the skill one, which is denied" in me(check, 1).text
    me(commands_in(me("sync", 1))[1])
    me("verify")
    me("audit")
    assert me.installed(".agents/skills") == ["two"]
    me("undo", 1)


def test_a_plugin_with_a_denied_skill_installs_only_without_it(me, market):
    deny(me, hash_of(me, "acme/market@one"))
    assert "--exclude one" in me("install acme/market --plugin kit -y", 1).err
    me("install acme/market --plugin kit -y --exclude one")


def test_audit_finds_a_denied_skill_that_skillpm_did_not_install(me, upstream):
    deny(me, hash_of(me, "acme/skills@pdf"))
    write(me.home, skill("pdf", ".gemini/skills/pdf", body="one\n"))
    assert REASON in me("audit", 1).text


def test_the_hint_for_a_member_runs_from_the_root(me, upstream):
    me.write({"skillpm.toml": 'members = ["api"]\n', "api/skillpm.toml": '[skills]\npdf = "acme/skills"\n'})
    me("sync -y")
    deny(me, hash_of(me, "acme/skills@pdf"))
    me(commands_in(me("verify", 1))[1])
    me("verify")


@pytest.mark.parametrize(
    "text",
    [
        '"sha256:0"',
        '["x"]',
        '[{ hash = "x" }]',
        '[{ reason = "x" }]',
        '[{ source = "acme/x" }]',
        '[{ source = "./x" }]',
    ],
)
def test_a_mistyped_deny_never_fails_open(me, upstream, text):
    set_policy(me, f"deny = {text}", "user")
    assert "policy.deny" in me("install acme/skills@pdf", 2).err
