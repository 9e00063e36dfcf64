import json

import pytest

from tests.support.builders import Link, read, skill, write

INSTALLED = skill("pdf", ".agents/skills/pdf", body="one\n")


def npx_lock(**more):
    entry = {"source": "acme/skills", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md", "computedHash": "0"}
    return json.dumps({"version": 1, "skills": {"pdf": entry, **more}})


def test_npx_skills_with_links_and_undo(me, upstream):
    upstream.commit({"skills/pdf/metadata.json": "{}"})
    lock = npx_lock(page={"source": "x", "sourceType": "notion"})
    me.write(INSTALLED | {".claude/skills/pdf": Link("../../.agents/skills/pdf"), "skills-lock.json": lock})
    before = me.snapshot()
    assert "`skillpm import` takes over what npx skills installed" in me("install acme/skills -s pdf", 1).err
    assert "page has a source of the kind notion" in me("import").err
    me("verify")
    assert me.manifest == {"agents": ["universal", "claude-code"], "skills": {"pdf": "acme/skills"}}
    assert not me.copy("pdf").is_symlink() and me.snapshot()["skills-lock.json"] == lock.encode()
    me("import")
    me("undo")
    assert me.snapshot() == before and me.copy("pdf").is_symlink()


def test_npx_skills_of_the_user(me, upstream):
    write(me.home, INSTALLED | {".agents/.skill-lock.json": npx_lock()})
    me("import -g")
    me("verify -g")


@pytest.mark.parametrize(("flag", "body"), [("--keep-edits", "mine\n"), ("--force", "one\n")])
def test_a_difference_is_never_dropped_in_silence(me, upstream, flag, body):
    me.write(skill("pdf", ".agents/skills/pdf", body="mine\n") | {"skills-lock.json": npx_lock()})
    before = me.snapshot()
    assert "differs from acme/skills in SKILL.md" in me("import", 1).err
    assert me.snapshot() == before
    report = me(f"import {flag} --json").json
    assert read(me.copy("pdf", ".agents/skills"))["SKILL.md"].endswith(body.encode())
    assert bool(report["kept"]) == (flag == "--force")
    me("verify")


LOCKS = {
    "apm.lock.yaml": "dependencies:\n- repo_url: acme/skills\n  resolved_commit: {commit}\n  deployed_files:\n"
    "  - .agents/skills/pdf\n  - .agents/skills/pdf/SKILL.md\n",
    "agents.lock": 'version = 1\n[skills.pdf]\nsource = "acme/skills"\nresolved_url = "https://github.com/acme/skills"\n'
    'resolved_path = "skills/pdf"\nresolved_commit = "{commit}"\n',
    "agr.lock": 'ralph = []\nversion = 1\n[[skill]]\nhandle = "acme/skills/pdf"\nsource = "github"\n'
    'commit = "{commit}"\ninstalled-name = "pdf"\n',
}


@pytest.mark.parametrize("file", LOCKS)
def test_a_recorded_commit_is_pinned(me, upstream, file):
    commit = upstream.head
    me.write(INSTALLED | {file: LOCKS[file].format(commit=commit), ".claude/skills": Link("../.agents/skills")})
    upstream.commit(skill("pdf", body="two\n"))
    me("import")
    assert (me.pins["pdf"]["commit"], me.body("pdf")) == (commit, "one\n")
    me("update")
    assert me.body("pdf") == "two\n" and (me.project / ".claude/skills").is_symlink()


def test_gh_skill(me, upstream):
    upstream.git("tag", "v1")
    stamp = "metadata:\n  github-repo: https://github.com/acme/skills\n"
    stamp += "  github-ref: refs/tags/v1\n  github-path: skills/pdf\n"
    me.write(skill("pdf", ".claude/skills/pdf", body="one\n", extra=stamp))
    me("import")
    assert me.manifest == {"agents": ["claude-code"], "skills": {"pdf": {"source": "acme/skills", "ref": "v1"}}}
    assert read(me.copy("pdf")) == read(upstream.path / "skills/pdf")


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"skills": {"a": {}}}', '{"skills": {"a": {"sourceType": "git", "source": 1}}}']
)
def test_a_damaged_lock(me, text):
    me.write({"skills-lock.json": text})
    assert "skills-lock.json could not be read" in me("import", 2).err


@pytest.mark.parametrize("line", ["import", "install acme/skills -s pdf"])
def test_a_link_to_an_identical_copy_does_not_hold_up_later_updates(me, upstream, line):
    me.write(INSTALLED | {".claude/skills/pdf": Link("../../.agents/skills/pdf"), "skills-lock.json": npx_lock()})
    me(line)
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    assert me.body("pdf") == "two\n" and not me.copy("pdf").is_symlink()


@pytest.mark.parametrize("kind", ["git", "gitlab", "well-known"])
def test_a_record_with_no_host_is_not_looked_for_on_github(me, server, kind):
    me.write({"skills-lock.json": json.dumps({"skills": {"moor": {"source": "ops/skills", "sourceType": kind}}})})
    assert "moor is from ops/skills, on a host that was not recorded" in me("import --force", 2).err
    assert server.seen == []
