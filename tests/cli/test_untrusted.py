"""A cloned project's files cannot write outside it, read from elsewhere, or run anything."""

import json

import pytest

from tests.support.builders import Link, read, skill, write

PATCH = "diff --git a/{0} b/{0}\nnew file mode {1}\n--- /dev/null\n+++ b/{0}\n@@ -0,0 +1 @@\n+x\n"
WANT = '[skills]\na = "./a"\n'
PATCHED = {"skillpm.toml": 'patches = ["a"]\n' + WANT}


def receipts(path):
    row = {"files": {"SKILL.md": "0" * 64}, "executable": []}
    return {".skillpm/receipts.json": json.dumps({"version": 1, "skills": {path: row}})}


def journal(path):
    steps = [[path, None, "x", False, False]]
    return {".skillpm/journal.json": json.dumps({"entry": "000001-aaaaaa", "command": "", "steps": steps})}


def lock(name="b", **keys):
    keys = {"source": "acme/skills", "commit": "0" * 40, "path": ".", "hash": "sha256:" + "0" * 64} | keys
    return {"skillpm.lock": f'version = 1\n[skills."{name}"]\n' + "".join(f'{k} = "{v}"\n' for k, v in keys.items())}


HOSTILE = {
    "dirs": {"skillpm.toml": 'dirs = ["../outside"]\n' + WANT},
    "dirs in git": {"skillpm.toml": 'dirs = [".git/hooks"]\n' + WANT},
    "name": {"skillpm.toml": '[skills]\n"../../../outside/a" = "./a"'},
    "outside source": {"skillpm.toml": '[skills]\nsecret = "../outside/secret"'},
    "outside set": {"skillpm.toml": '[sets.s]\nsource = "../outside"'},
    "linked source": {"skillpm.toml": '[skills]\nsecret = "./s"', "s": Link("../outside/secret")},
    "link in a source": {"a/x": Link("../../outside/secret/SKILL.md")},
    "path": {"skillpm.toml": '[skills]\nsecret = { source = "./a", path = "../../outside/secret" }'},
    "ref": {"skillpm.toml": '[skills]\nb = { source = "acme/skills", ref = "--upload-pack=touch ../outside/x" }'},
    "ssh option": {"skillpm.toml": '[skills]\nb = "ssh://-oProxyCommand=touch%20x/a.git"'},
    "transport": {"skillpm.toml": '[skills]\nb = "ext::sh -c touch% ../outside/x.git"'},
    "linked folder": {".claude": Link("../outside")},
    "linked state": {".skillpm": Link("../outside")},
    "linked history": {".skillpm/history": Link("../../outside")},
    "linked lock": {"skillpm.lock": Link("../outside/new")},
    "lock name": lock("../../../outside/secret"),
    "lock commit": lock(commit="--upload-pack=x"),
    "receipt": receipts("../outside/secret"),
    "journal": journal("../outside/new"),
    "patch path": PATCHED | {"skillpm-patches/a.patch": PATCH.format("../../../../outside/new", "100644")},
    "patch link": PATCHED | {"skillpm-patches/a.patch": PATCH.format("x", "120000")},
    "linked patch": PATCHED | {"skillpm-patches/a.patch": Link("../../outside/secret/SKILL.md")},
}


@pytest.mark.parametrize("case", HOSTILE)
def test_a_hostile_clone(me, server, case):
    outside = write(me.root / "outside", skill("secret", "secret", body="SECRET"))
    before = read(outside, ())
    me.write(skill("a", "a") | {"skillpm.toml": WANT} | HOSTILE[case])
    result = me("sync --force", None)
    assert result.code in (1, 2) and "SECRET" not in result.text
    assert read(outside, ()) == before and not server.seen and not (me.project / ".git").exists()
    assert not any(b"SECRET" in data for data in read(me.project / ".agents").values())


def test_a_clone_does_not_bring_its_hooks(me, machine, upstream):
    me("install acme/skills -s pdf")
    me.commit()
    me.git("config", "core.hooksPath", "githooks")
    me("hooks install")
    me.commit()
    mate = machine().clone(me)
    mate.git("config", "core.hooksPath", "githooks")
    mate.git("switch", "-qc", "other")
    assert not mate.installed()


def test_a_hook_stops_at_a_new_source_or_capability_and_takes_the_rest(me, machine, server, upstream):
    me("install acme/skills -s pdf")
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    mate("hooks install")
    server.repo("other/skills", skill("new"))
    upstream.commit({"skills/pdf/a.py": ""})
    me("update -y")
    me("install acme/skills@notes other/skills")
    me.commit()
    server.reset()
    told = mate.git("pull", "-q", check=False).stderr
    assert "a source that is new here" in told and "pdf would gain scripts" in told
    assert mate.installed() == ["notes", "pdf"] and not (mate.copy("pdf") / "a.py").exists()
    assert not any("other" in seen.url for seen in server.seen) and mate.git("status", "--short") == ""
    mate("sync")
    mate("verify")


def test_a_watch_stops_at_a_new_source_or_capability(me, server, upstream):
    me.write(skill("a", "a"))
    me("install ./a")
    with me.start("sync --watch") as process:
        try:
            assert "watching" in process.stderr.readline()
            me.write({"a/run.py": ""})
            assert "a would gain scripts" in process.stderr.readline()
            me.edit("skillpm.toml", "[skills]", '[skills]\npdf = "acme/skills"')
            assert any("a source that is new here" in process.stderr.readline() for _ in range(12))
        finally:
            process.kill()
    assert not server.seen and not (me.copy("a") / "run.py").exists()
