import pytest

from tests.support.builders import skill, write, zip_of


def set_policy(me, text, level="project"):
    folder = {"project": me.project, "user": me.config, "system": me.root / "etc/skillpm"}[level]
    old = (folder / "skillpm.toml").read_text() if (folder / "skillpm.toml").exists() else ""
    write(folder, {"skillpm.toml": f"{old}\n[policy]\n{text}\n"})


def hash_of(me, source):
    return me(f"audit {source} --json", None).json["skills"][0]["hash"]


def test_hash_installs_those_bytes_or_nothing(me, upstream):
    hash = hash_of(me, "acme/skills@pdf")
    me(f"install acme/skills -s pdf notes --hash {hash}", 2)
    assert f"expected {hash}" in me(f"install acme/skills@notes --hash {hash}", 2).err
    assert not me.snapshot()
    me(f"install acme/skills@pdf --hash {hash}")
    upstream.commit(skill("pdf", body="two\n"))
    me(f"install acme/skills@pdf --hash {hash}", 2)
    assert me.body("pdf") == "one\n"


@pytest.mark.parametrize("level", ["project", "user", "system"])
@pytest.mark.parametrize(
    "source",
    [
        "acme-evil/skills",
        "git@github.com:evil/skills.git",
        "https://git.example.com/ops/../evil/x.git",
        "https://git.example.com/ops/%2e%2e/evil/x.zip",
        "https://git.example.com@example.com/ops/x.zip",
        "https://example.com/github.com/acme/x.zip",
        "./a",
    ],
)
def test_a_source_is_refused_before_it_is_contacted(me, server, level, source):
    me.write(skill("a", "a"))
    set_policy(me, 'sources = ["github.com/acme", "https://git.example.com/ops/"]', level)
    assert "does not allow" in me(f"install {source}", 1).err
    assert not server.seen


def test_a_project_cannot_loosen_and_a_desktop_session_cannot_hide_a_policy(me, upstream):
    me.env["XDG_CONFIG_DIRS"] = f"{me.root}/desktop:{me.root}/etc"
    me.write(skill("a", "a"))
    set_policy(me, 'sources = ["GitHub.com/Acme"]', "system")
    set_policy(me, 'sources = ["*", "local"]')
    me("install ./a", 1)
    me("install acme/skills -s pdf")


@pytest.mark.parametrize(
    ("rule", "tools", "code"),
    [("tools", "Read", 1), ("tools:Bash", "Bash(git:*)", 1), ("tools:Bash", "all", 1), ("tools:Bash", "Read", 0)],
)
def test_forbidden_tools(me, rule, tools, code):
    me.write(skill("a", "a", extra=f"allowed-tools: {tools}\n"))
    set_policy(me, f'forbid = ["{rule}"]', "user")
    me("install ./a --yes", code)


@pytest.mark.parametrize("policy", ['forbid = ["scripts"]', "approved = []", 'sources = ["local", "*/acme/set"]'])
@pytest.mark.parametrize("way", ["restore", "--all acme/skills", "--from ../lock", "--from ../bundle.zip"])
def test_every_way_in_is_checked(me, machine, upstream, policy, way):
    upstream.commit({"skills/pdf/a.py": ""})
    me("install acme/skills -s pdf")
    me.commit()
    mate = machine()
    me(f"export {mate.root}/bundle.zip")
    write(mate.root / "lock", {"skillpm.lock": (me.project / "skillpm.lock").read_bytes()})
    set_policy(mate, policy.replace("*", "github.com"), "user")
    mate.env["XDG_CACHE_HOME"] = str(me.cache.parent)
    result = mate.clone(me)("sync -y", 1) if way == "restore" else mate(f"install {way} -y", 1)
    assert "the policy in" in result.err and not mate.installed()


def test_a_patch_needs_its_own_approval(me, upstream):
    set_policy(me, f'approved = ["{hash_of(me, "acme/skills@pdf")}"]')
    me("install acme/skills -s pdf")
    write(me.copy("pdf"), {"a.md": "x"})
    assert "has not approved" in me("patch pdf", 1).err


def test_the_nightly_job_flags_whatever_is_not_approved(me):
    me.write({"a.zip": zip_of(skill("a", ""))})
    set_policy(me, f'approved = ["{hash_of(me, "a.zip")}"]', "system")
    me("install a.zip")
    me("audit --strict --json")
    write(me.home, skill("stray", ".gemini/skills/stray"))
    write(me.copy("a"), {"a.md": "x"})
    findings = me("audit --strict --json", 1).json["findings"]
    assert {one["file"] for one in findings} == {"~/.gemini/skills/stray/SKILL.md", ".claude/skills/a/SKILL.md"}


def test_a_policy_that_comes_later_is_reported_by_sync(me, upstream):
    me("install acme/skills -s pdf")
    set_policy(me, "approved = []", "user")
    me("sync", 1)
    me("remove pdf")


@pytest.mark.parametrize("text", ['forbid = ["script"]', 'sources = ["acme"]', 'approved = ["x"]', "source = []", "["])
def test_a_mistyped_policy_never_fails_open(me, upstream, text):
    set_policy(me, text, "system")
    assert "etc/skillpm/skillpm.toml" in me("install acme/skills -s pdf", 2).err
