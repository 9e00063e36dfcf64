"""What a skill lacks where it lies, as `install` and `doctor` tell it, and the commands that mend it."""

import re
import shutil

import pytest

from tests.support.builders import Exe, read, skill, skill_md, write

WHOLE = (
    "it comes with the plugin office, "
    "which `skillpm install acme/skills --plugin office` installs whole for Claude Code"
)
PLUGIN = '{"name": "office"}'


def commands(text):
    return re.findall(r"`skillpm (install [^`]*)`", text)


def follow(me, result, **options):
    found = commands(result.text)
    assert found, result.text
    for command in found:
        me(command, **options)


def findings(me, flags="", **options):
    return me(f"doctor --json {flags}", 1, **options).json["findings"]


def declares(**keys):
    return "metadata:\n" + "".join(f"  requires-{key}: {value}\n" for key, value in keys.items())


@pytest.fixture
def linked(upstream):
    """`a` links to `b`, which links to `c`, which links back."""
    for name, other in ("ab", "bc", "ca"):
        upstream.commit(skill(name, body=f"See [it](../{other}/SKILL.md).\n"))
    return upstream


def test_doctor_finds_nothing_in_a_sound_scope(me, upstream):
    me("install acme/skills -s pdf notes")
    assert me("doctor").text == "no findings in 2 skills, for universal, claude-code\n"


def test_doctor_contacts_nothing_and_writes_nothing(me, server, linked):
    me("install acme/skills -s a")
    before = read(me.project, without=())
    server.reset()
    assert me("doctor -v", 1).text == (
        "skill  a refers to ../b\n"
        "         a/SKILL.md:5: ../b\n"
        "       fix: `skillpm install acme/skills -s b`\n"
        "1 finding in 1 skill, for universal, claude-code\n"
    )
    assert not server.seen and read(me.project, without=()) == before


def test_doctor_says_when_the_cache_cannot_settle_a_reference(me, linked):
    me("install acme/skills -s a")
    shutil.rmtree(me.cache)
    result = me("doctor", 1)
    assert "a refers to ../b/SKILL.md, which is not there" in result.out
    follow(me, result)
    assert commands(me("doctor", 1).out) == ["install acme/skills -s b"]


def test_doctor_refuses_an_unknown_agent(me):
    assert me("doctor -a clade --json", 2).json["problems"][0]["kind"] == "invalid"


def test_doctor_for_one_agent_looks_at_its_copies_alone(me, upstream):
    me("install acme/skills -s pdf")
    me.write({".agents/skills/pdf": None})
    me("doctor -a claude-code")
    assert [(found["message"], found["mend"]) for found in findings(me)] == [
        (".agents/skills/pdf is missing", "`skillpm sync`")
    ]


def test_doctor_offers_to_keep_an_edit(me, upstream):
    me("install acme/skills -s pdf")
    me.edit(".claude/skills/pdf/SKILL.md", "one", "mine")
    [found] = findings(me)
    assert found["rule"] == "copy" and found["mend"].startswith("`skillpm patch pdf`")


def test_doctor_finds_an_entry_that_is_not_locked(me):
    me.write({"skillpm.toml": '[skills]\npdf = "acme/skills"\n'})
    assert [found["rule"] for found in findings(me)] == ["lock"]


def test_doctor_finds_a_git_that_is_too_old(me, server):
    me(f"install {server.repo('acme/skills', skill('pdf'), host='example.com').url}")
    write(me.root, {"bin/git": Exe("#!/bin/sh\necho git version 2.20.1\n")})
    result = me("doctor", 1, env={"PATH": str(me.root / "bin")})
    assert result.out.startswith(
        "git  git 2.20 is too old, so pdf cannot be fetched\n     fix: install git 2.31 or later\n"
    )


@pytest.mark.parametrize(
    "files",
    [
        {"SKILL.md": skill_md("a", "Read `../b/data/x.csv` first.\n")},
        {"SKILL.md": skill_md("a", "Read [x][1].\n\n[1]: ../b/data/x.csv#top\n")},
        {"SKILL.md": skill_md("a", "Run ${CLAUDE_SKILL_DIR}/../b/data/x.csv.\n")},
        {"SKILL.md": skill_md("a", "Read ../../skills/b/data/x.csv\n")},
        {"SKILL.md": skill_md("a", "Read .claude/skills/b/data/x.csv\n")},
        {"SKILL.md": skill_md("a", "REQUIRED: use skills:b\n")},
        {"SKILL.md": skill_md("a", "See @skills/b/SKILL.md.\n")},
        {"scripts/run.sh": "cat ./skills/b/data/x.csv"},
        {"refs/more.md": "[x](../../b/data/x.csv)"},
        {"scripts/run.sh": 'cat "$(dirname "$0")/../../b/data/x.csv"'},
    ],
)
def test_each_form_of_reference_to_a_sibling_gets_its_command(me, upstream, files):
    upstream.commit(skill("a", files=files) | skill("b", files={"data/x.csv": "x"}))
    assert commands(me("install acme/skills -s a").err) == ["install acme/skills -s b"]
    me("install acme/skills -s b")
    me("doctor")


@pytest.mark.parametrize(
    "body",
    [
        "```js\nimport x from '../utils/x'\n```\n",
        "```md\n[x](../gone/SKILL.md)\n```\n",
        "Write `[x](../gone/SKILL.md)`.\n",
        "Run npm run build:pdf, or search for type:pdf.\n",
        "Copy it to ~/.claude/skills/a/ or to .claude/skills/my-skill/SKILL.md\n",
        "Look in ~/.claude/skills/a/SKILL.md, then ~/.codex/skills/a/SKILL.md\n",
        "A hook can run ${CLAUDE_PLUGIN_ROOT}/hooks/example.sh\n",
        "https://example.com/x/../pdf/SKILL.md and cd ../..\n",
        "[me](../a/SKILL.md)\n",
        "This is skills/a/SKILL.md. Write skills/my-skill/SKILL.md, skills/pdf/new.md or my-skills/pdf/SKILL.md\n",
    ],
)
def test_an_example_is_no_finding_and_costs_no_request(machine, server, upstream, body):
    upstream.commit(skill("a", body=body) | {".claude-plugin/plugin.json": PLUGIN})
    requests = []
    for name in ("notes", "a"):
        me = machine()
        server.reset()
        assert me(f"install acme/skills -s {name}").err == ""
        requests.append(len(server.seen))
        me("doctor")
    assert requests[0] == requests[1]


def test_an_install_that_needs_nothing_makes_two_fetches(me, server, linked):
    server.reset()
    assert me("install acme/skills -s a b c").err == ""
    assert sum("info/refs" in seen.url for seen in server.seen) == 2


def test_a_plugin_is_known_by_the_name_in_its_manifest(me, upstream):
    upstream.commit(skill("a", body="Run /office:pdf, not /other:notes.\n") | {".claude-plugin/plugin.json": PLUGIN})
    assert me("install acme/skills -s a").err == (
        "hint: a refers to office:pdf, which `skillpm install acme/skills -s pdf` adds\n"
    )


def test_a_command_keeps_the_ref_the_scope_and_the_agents(me, linked):
    linked.git("tag", "v1")
    result = me("install acme/skills -g -s a --ref v1 --only codex")
    assert commands(result.err) == ["install -g acme/skills -s b --ref v1 --only codex"]


def test_a_sibling_that_other_agents_have_keeps_them(me, linked):
    me("install acme/skills -s b c --only codex")
    follow(me, me("install acme/skills -s a --only claude-code"))
    assert "b" in me.installed() and "b" in me.installed(".agents/skills")


def test_skills_for_different_agents_get_one_command_for_a_sibling(me, upstream):
    upstream.commit(skill("a", body="[x](../pdf/SKILL.md)\n") | skill("b", body="[x](../pdf/SKILL.md)\n"))
    me("install acme/skills -s a --only codex")
    me("install acme/skills -s b --only claude-code")
    follow(me, me("doctor", 1))
    me("doctor")


def test_a_sibling_whose_folder_is_not_its_name_comes_under_an_alias(me, upstream):
    upstream.commit(skill("a", body="[x](../api/SKILL.md)\n") | skill("zoom-api", "skills/api"))
    result = me("install acme/skills -s a")
    assert commands(result.err) == ["install acme/skills -s skills/api --as api"]
    follow(me, result)
    me("doctor")


def test_a_sibling_with_a_namesake_is_chosen_by_its_path(me, server):
    files = (
        skill("a", "x/skills/a", "[b](../b/SKILL.md)\n") | skill("b", "x/skills/b", "x\n") | skill("b", "y/skills/b")
    )
    server.repo("acme/plugins", files)
    follow(me, me("install acme/plugins -s a"))
    assert me.body("b") == "x\n"


def test_each_build_of_a_sibling_comes_with_one_command(me, server):
    files = {}
    for folder in (".claude", ".agents"):
        files |= skill("a", f"{folder}/skills/a", f"{folder} [b](../b/SKILL.md)\n")
        files |= skill("b", f"{folder}/skills/b", folder)
    server.repo("acme/builds", files)
    assert commands(me("install acme/builds -s a").err) == ["install acme/builds -s b"]


def test_a_folder_beside_a_local_skill_is_named_from_the_current_folder(me):
    me.write(skill("a", body="[b](../b/SKILL.md)\n") | skill("b") | {"skillpm.toml": ""})
    result = me("install ./a", cwd=me.project / "skills")
    assert commands(result.err) == ["install ./b"]
    follow(me, result, cwd=me.project / "skills")
    me("doctor")


def test_no_command_is_given_where_another_skill_has_the_name(me, server, upstream):
    server.repo("other/skills", skill("b"))
    upstream.commit(skill("a", body="[x](../b/x.md)\n") | skill("b", files={"x.md": "x"}))
    me("install other/skills")
    result = me("install acme/skills -s a")
    assert "but b here is another skill" in result.err and not commands(result.err)


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("[x](../pdf/gone.md)", "../pdf/gone.md, which acme/skills does not have; only its author can fix that"),
        (
            "[x](../../TOOLS.md)",
            "../../TOOLS.md, which is not installed with the skill; " + WHOLE,
        ),
        (
            "cat ${CLAUDE_PLUGIN_ROOT}/TOOLS.md",
            "${CLAUDE_PLUGIN_ROOT}/TOOLS.md, which is set only for a plugin; " + WHOLE,
        ),
    ],
)
def test_a_path_that_no_skill_brings_gets_a_warning(me, upstream, body, warning):
    upstream.commit(skill("a", body=body) | {"TOOLS.md": "x", ".claude-plugin/plugin.json": PLUGIN})
    assert me("install acme/skills -s a").err == f"warning: a refers to {warning}\n"
    assert [found["rule"] for found in findings(me)] == ["path"]


@pytest.mark.parametrize(
    ("path", "flags", "command"),
    [
        (".claude/skills", "--only codex", "install acme/skills -s a --only codex claude-code"),
        ("~/.claude/skills", "", "install -g acme/skills -s a --only claude-code"),
        (".odd/skills", "", "install acme/skills -s a --dir .odd/skills"),
        (".claude/skills", "-g", "install acme/skills -s a --only claude-code"),
    ],
)
def test_a_path_in_another_folder_gets_the_flag_that_brings_it(me, upstream, path, flags, command):
    upstream.commit(skill("a", body=f"Run {path}/a/run.py\n", files={"run.py": ""}))
    me.write({"skillpm.toml": ""})
    result = me(f"install acme/skills -s a {flags}")
    assert commands(result.err) == [command]
    follow(me, result)
    me("doctor -g" if flags == "-g" else "doctor")


def test_an_alias_that_breaks_a_skills_own_link_says_so(me, upstream):
    upstream.commit(skill("a", body="[x](../a/x.md)\n", files={"x.md": "x"}))
    assert me("install acme/skills -s a --as z").err == (
        "warning: z refers to ../a, which is installed as z; `skillpm install acme/skills -s a` fixes that\n"
    )


def test_an_alias_that_breaks_another_skills_link_says_so(me, upstream):
    upstream.commit(skill("a", body="[x](../pdf/SKILL.md)\n"))
    me("install acme/skills -s a")
    result = me("install acme/skills -s pdf --as z")
    assert "warning: a refers to ../pdf, which is installed as z" in result.err
    follow(me, result)
    me("doctor")


def test_with_linked_takes_siblings_transitively_as_entries(me, linked):
    assert me("install acme/skills -s a --with-linked").err == ""
    assert sorted(me.manifest["skills"]) == me.installed() == ["a", "b", "c"]
    me("undo")
    assert me.installed() == []


def test_with_linked_keeps_the_agents_and_follows_declared_skills(me, linked):
    linked.commit(skill("top", extra=declares(skills="a")))
    me("install acme/skills -s top --only codex --with-linked")
    assert sorted(me.manifest["skills"]) == ["b", "c", "top"]
    assert (me.installed(), me.installed(".agents/skills")) == ([], ["a", "b", "c", "top"])


def test_with_linked_needs_a_source(me):
    assert me("install --with-linked --json", 2).json["problems"][0]["kind"] == "usage"


def test_yes_alone_takes_no_linked_skill(me, linked):
    me.at_terminal("install acme/skills -s a -y")
    assert me.installed() == ["a"]


@pytest.mark.parametrize(("answer", "installed"), [("y", ["a", "b", "c"]), ("n", ["a"])])
def test_a_terminal_is_offered_the_linked_skills(me, linked, answer, installed):
    me.at_terminal("install acme/skills -s a", ("b, c. Install them too?", f"{answer}\n"))
    assert me.installed() == installed


def test_a_dry_run_and_an_update_diagnose_and_a_sync_does_not(me, upstream):
    me("install acme/skills -s pdf")
    upstream.commit(skill("pdf", body="[x](../notes/SKILL.md)\n"))
    hint = "hint: pdf refers to ../notes, which `skillpm install acme/skills -s notes` adds\n"
    assert me("update --dry-run").err == me("update").err == hint
    me.write({".claude/skills/pdf": None})
    assert me("sync").err == me("update").err == ""


@pytest.mark.parametrize("command", ["sync", "install"])
def test_a_sync_does_not_load_the_diagnosis(me, linked, command):
    me("install acme/skills -s a")
    me.write({".claude/skills/a": None})
    spy = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    modules = me.spawn(command, prelude=spy).out.split()
    assert "skillpm.ops.report.notices" in modules
    assert not {"skillpm.doctor.missing_requirements", "skillpm.doctor.references"}.intersection(modules)


def test_a_declared_skill_that_was_left_out_gets_its_command(me, upstream):
    upstream.commit(skill("a", extra=declares(skills="pdf")))
    assert "a needs pdf, which `skillpm install acme/skills -s pdf` adds" in me("install acme/skills@a --no-deps").err
    me("install acme/skills -s pdf -g")
    me("doctor -a claude-code")


def test_a_declared_skill_that_the_source_lacks_is_a_warning(me, upstream):
    upstream.commit(skill("a", extra=declares(skills="gone")))
    assert "warning: a needs gone, which acme/skills does not have" in me("install acme/skills -s a").err


def test_another_source_is_named_and_never_contacted(me, server, upstream):
    server.repo("other/tools", skill("b"))
    upstream.commit(skill("a", extra=declares(skills="other/tools@b")))
    result = me("install acme/skills -s a --with-linked")
    assert commands(result.err) == ["install other/tools -s b"]
    assert not any("other/tools" in seen.url for seen in server.seen)
    follow(me, result)
    me("doctor")


def test_missing_programs_and_variables_are_named_with_no_value(me, upstream):
    upstream.commit(skill("a", extra=declares(commands="git no-such-program", env="SET_ONE UNSET_ONE")))
    assert me("install acme/skills -s a", env={"SET_ONE": "secret"}).err == (
        "warning: a needs no-such-program, not found on PATH; install what is missing\n"
        "warning: a needs UNSET_ONE, not set in the environment; set what is missing where the agent starts\n"
    )


@pytest.mark.parametrize(("programs", "code"), [("[nope, git]", 0), ("[nope, nor-this]", 1)])
def test_one_of_several_programs_will_do(me, upstream, programs, code):
    upstream.commit(skill("a", extra=f"metadata:\n  openclaw:\n    requires:\n      anyBins: {programs}\n"))
    me("install acme/skills -s a")
    assert ("needs nope or nor-this" in me("doctor", code).out) == bool(code)


def test_compatibility_is_shown_and_is_no_finding(me, upstream):
    upstream.commit(skill("a", extra="compatibility: Needs a GPU\n"))
    assert me("install acme/skills -s a --strict").err == "hint: compatibility of a: Needs a GPU\n"
    assert me("doctor --strict").out.startswith("note  a: Needs a GPU\n")


def test_ten_of_a_kind_are_one_line(me, server):
    files = {}
    for n in range(10):
        files |= skill(f"s{n}", f"p{n}/skills/s{n}", "[x](../../X.md)\n")
        files |= {f"p{n}/X.md": "x", f"p{n}/.claude-plugin/plugin.json": "{}"}
    server.repo("acme/many", files)
    [line] = me("install acme/many -s '*'").err.splitlines()
    assert line.startswith("warning: s0, s1, s2 and 7 more refer to ../../X.md") and "`skillpm doctor`" in line
    assert len(findings(me)) == 10


def test_ten_skills_that_an_agent_refuses_are_one_line(me, server):
    server.repo("acme/many", {f"s{n}/SKILL.md": skill_md(f"s{n}").replace("What", "x" * 1100) for n in range(10)})
    lines = me("install acme/many -s '*' --only github-copilot").err.splitlines()
    assert sum("GitHub Copilot does not load" in line for line in lines) == 1
    assert {found["rule"] for found in findings(me, "-a github-copilot")} == {"refused"}


def test_an_install_that_passes_a_budget_says_so(me, upstream):
    env = {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "6530"}
    assert me("install acme/skills -s pdf", env=env).err == ""
    assert "over its 6,530" in me("install acme/skills -s notes", env=env).err
    assert [(found["rule"], found["agent"]) for found in findings(me, env=env)] == [("budget", "claude-code")]


def test_text_made_of_references_is_read_in_bounded_time(me):
    files = {f"{n}.md": text * 100_000 for n, text in enumerate(["../", "../a ", "a:bb ", "```\n", "/skills/", "]("])}
    me.write(skill("a", "a", files=files))
    assert me("install ./a").err == ""


@pytest.mark.parametrize(
    ("body", "extra", "rule"),
    [
        ("[x](../../TOOLS.md)", "", "outside-path"),
        ("[x](../shared/x.md)", "", "outside-path"),
        ("Run ${CLAUDE_PLUGIN_ROOT}/x.sh", "", "outside-path"),
        ("Read ~/.claude/skills/a/SKILL.md", "", "outside-path"),
        ("[x](../b/x.md)", declares(skills="b owner/repo@c", commands="g++", env="A_B"), None),
        ("x", declares(skills="../b"), "requires"),
        ("x", declares(commands="python>=3"), "requires"),
        ("x", declares(env="TOKEN=secret"), "requires"),
        ("x", declares(skill="b"), "requires"),
        ("x", "requires-env: A\n", "requires"),
    ],
)
def test_validate_checks_needs_and_paths(me, body, extra, rule):
    me.write(skill("a", body=body, extra=extra))
    result = me("validate skills/a --json")
    assert [found["rule"] for found in result.json["findings"]] == ([rule] if rule else [])
    assert "secret" not in result.text


def test_a_new_skill_shows_the_keys_and_has_no_finding_but_its_placeholders(me):
    me("new a")
    assert "requires-commands" in (me.project / "a/SKILL.md").read_text()
    assert "the description is still the one" in me("validate a --strict", 1).out
    assert me("install ./a --strict").err == ""
    me("doctor")
    me.edit("a/SKILL.md", "# metadata:\n#   requires-skills", "metadata:\n  requires-skills")
    assert set(re.findall(r"\[([a-z-]+)\]$", me("validate a").out, re.MULTILINE)) == {"placeholder"}
