"""The agent `mcp`, and the server that gives its skills to any agent."""

import json
import shutil
import signal
import subprocess
from contextlib import chdir
from unittest import mock

import pytest

from skillpm import api
from skillpm.agents.folders import read_folders
from skillpm.agents.table import AGENTS, MCP
from skillpm.content.tokens import estimate_tokens
from tests.support import builders
from tests.support.builders import Exe, Link, skill, skill_md
from tests.support.guide import DOCS, follow
from tests.support.mcp_client import connect
from tests.support.needs import has, needs

FOLDER = ".skillpm-mcp/skills"
PDF = "- pdf: What pdf does."
NO_SKILLS = "No skill is served. The user can add one with `skillpm install SOURCE --only mcp`."
RESTORE = "Tell the user, who can fix it: `skillpm sync --force` restores it and keeps a backup"


@pytest.fixture
def installed(me, upstream):
    me("install acme/skills --all --only mcp")


def add(me, name, flags="", **parts):
    source = builders.write(me.root / f"source-{name}", skill(name, at="", **parts))
    me(f"install {source} --only mcp {flags}")


def served(me):
    document = me("mcp --json").json
    return document["skills"], document["refused"]


def set_policy(folder, rules):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "skillpm.toml").open("a") as manifest:
        manifest.write(f"\n[policy]\n{rules}\n")


def test_no_other_agent_reads_the_folder(me):
    ours = [folder for _, folder in read_folders(MCP, me.project)]
    theirs = {folder for agent in AGENTS.values() if agent is not MCP for _, folder in read_folders(agent, me.project)}
    assert len(ours) == 2
    assert not any(folder.is_relative_to(other) for folder in ours for other in theirs)


def test_only_mcp_installs_there_alone_and_git_ignores_it(me, upstream):
    me.git("init", "-q")
    me("install acme/skills -s pdf --only mcp")
    assert (me.installed(FOLDER), me.installed(), me.installed(".agents/skills")) == (["pdf"], [], [])
    assert me.git("status", "--short", "-uall").split() == ["??", "skillpm.lock", "??", "skillpm.toml"]
    me("verify")
    me("doctor")


def test_neither_a_star_nor_detection_picks_it(me, upstream):
    me("install acme/skills -s pdf -g --only mcp")
    me("install acme/skills -s pdf -a '*' -y")
    assert "mcp" not in me.manifest["agents"]
    [row] = [row for row in me("agents --json").json["agents"] if row["id"] == "mcp"]
    assert (row["detected"], row["chosen"], row["user"]) == (False, False, "~/.skillpm-mcp/skills")


def test_the_first_install_alone_says_how_to_register_the_server(me, upstream):
    (me.home / ".codex").mkdir()
    hint = "Codex gets the skills for mcp once you have run `codex mcp add skillpm -- skillpm mcp`"
    assert me("install acme/skills -s pdf -a mcp --json").json["hints"] == [hint]
    assert me("install acme/skills -s notes --json").json["hints"] == []


def test_list_counts_nothing_as_always_loaded(me, installed):
    listing = me("list").out
    assert " 0           1" in listing
    assert listing.endswith("estimated tokens in every prompt: 0 for mcp\n")


def test_list_and_doctor_tell_of_a_skill_that_was_put_there_by_hand(me, installed):
    me.write(skill("mine", at=f"{FOLDER}/mine"))
    assert "mcp does not load mine: it serves only what the lock pins" in me("list").out
    [finding] = me("doctor --json", 1).json["findings"]
    me(finding["mend"].strip("`").removeprefix("skillpm "))
    me("doctor")
    assert served(me) == (["mine", "notes", "pdf"], [])


def test_the_four_tools_search_list_load_and_read(me):
    add(me, "pdf", body="# Forms\nFill them.\n# Scans\nRead them.\n", files={"go.sh": Exe("exit 1\n"), "a/b.md": "b\n"})
    add(me, "notes")
    with connect(me) as call:
        assert [tool.name for tool in call.tools()] == ["search_skills", "list_skills", "load_skill", "read_skill_file"]
        assert all(tool.annotations.read_only_hint for tool in call.tools())
        assert call("search_skills", query="a PDF, please") == PDF
        assert call("search_skills", query='"*(') == "No skill matches. Try other words, or list_skills."
        assert call("list_skills") == f"2 skills, page 1 of 1\n- notes: What notes does.\n{PDF}"
        assert call("load_skill", name="pdf") == (
            f"Skill: pdf\nFolder: {me.copy('pdf', FOLDER)}\nFiles there, for read_skill_file: a/b.md, go.sh\n\n"
            "# Forms\nFill them.\n# Scans\nRead them.\n"
        )
        assert call("read_skill_file", name="pdf", path="a/b.md") == "b\n"
        assert call("read_skill_file", name="pdf", path=str(me.copy("pdf", FOLDER) / "a/b.md")) == "b\n"
        assert call("read_skill_file", name="pdf", section="scans") == "# Scans\nRead them.\n"
        assert call.refusal("load_skill", name="pdff") == "there is no skill called pdff; did you mean pdf?"
        assert call.refusal("read_skill_file", name="pdf") == "give either path or section"
        assert call.refusal("read_skill_file", name="pdf", section="x") == (
            "pdf has no section called x\nit has Forms, Scans"
        )


@pytest.mark.slow
def test_many_skills_are_paged_and_add_nothing_to_the_prompt(me):
    def prompt(call):
        tools = [tool.model_dump(exclude_none=True, by_alias=True) for tool in call.tools()]
        return call.client.instructions + json.dumps(tools)

    with connect(me) as call:
        with_none = prompt(call)
    for number in range(120):
        me.write(skill(f"s{number:03}", at=f"many/s{number:03}"))
    me("install ./many --all --only mcp")
    with connect(me) as call:
        assert prompt(call) == with_none
        assert estimate_tokens(with_none) < 700
        pages = [call("list_skills", page=page).splitlines() for page in (1, 2, 3)]
        assert pages[2][0] == "120 skills, page 3 of 3"
        assert [row[2:6] for page in pages for row in page[1:]] == [f"s{number:03}" for number in range(120)]
        assert call.refusal("list_skills", page=4) == "there is no page 4; the last is 3"


def test_a_long_skill_gives_its_opening_and_outline_and_the_rest_by_pages(me):
    body = "# Start\nFirst.\n## Middle\n" + "潮の満ち引き\n" * 2000 + "## End\nLast.\n"
    add(me, "long", body=body)
    with connect(me) as call:
        loaded = call("load_skill", name="long")
        assert "First." in loaded and "Last." not in loaded and estimate_tokens(loaded) < 2000
        assert loaded.endswith("- Start (9,510 tokens)\n  - Middle (9,503 tokens)\n  - End (4 tokens)")
        pages = [call("read_skill_file", name="long", path="SKILL.md", page=page) for page in (1, 2)]
        text = "".join(page.removesuffix(f"\n[page {number} of 2]") for number, page in enumerate(pages, 1))
        assert text == skill_md("long", body)


def test_files_are_read_as_people_save_them(me):
    files = {"bom.md": "é".encode("utf-8-sig"), "wide.txt": "é".encode("utf-16"), "empty": "", "a.png": b"\x89PNG\0"}
    add(me, "odd", files=files)
    with connect(me) as call:
        texts = [call("read_skill_file", name="odd", path=path) for path in ("bom.md", "wide.txt", "empty")]
        assert texts == ["é", "é", ""]
        assert call.refusal("read_skill_file", name="odd", path="a.png") == (
            "a.png is not text (5 B)\nit is in the folder that load_skill names"
        )


def test_no_path_leaves_a_skill(me, installed):
    me.write({"private.txt": "private", f"{FOLDER}/pdf/__pycache__/x": "private"})
    paths = ["../notes/SKILL.md", "../../../private.txt", "..\\..\\..\\private.txt", "__pycache__/x", "a\0b", "."]
    with connect(me) as call:
        for path in [*paths, str(me.project / "private.txt"), f"{me.copy('pdf', FOLDER)}/../../../private.txt"]:
            assert call.refusal("read_skill_file", name="pdf", path=path).startswith("pdf has no file ")
        assert call.refusal("load_skill", name="../..").startswith("there is no skill called")
        me.write({f"{FOLDER}/pdf/link": Link("../../../private.txt")})
        assert "differs from its locked version (link added)" in call.refusal(
            "read_skill_file", name="pdf", path="link"
        )


def test_a_copy_that_is_edited_while_it_runs_is_not_served_until_it_is_as_pinned(me, installed):
    reason = f"{FOLDER}/pdf differs from its locked version (SKILL.md)"
    with connect(me) as call:
        assert call("search_skills", query="pdf") == PDF
        me.edit(f"{FOLDER}/pdf/SKILL.md", "one", "two")
        assert call.refusal("load_skill", name="pdf") == f"pdf is not served: {reason}\n{RESTORE}"
        assert call("list_skills") == f"1 skill, page 1 of 1\n- notes: What notes does.\nNot served: {reason}"
        me("sync --force")
        assert call("search_skills", query="pdf") == PDF

        me.edit(f"{FOLDER}/pdf/SKILL.md", "one", "two")
        call.refusal("read_skill_file", name="pdf", path="SKILL.md")
        me("patch pdf")
        assert call("load_skill", name="pdf").endswith("\ntwo\n")


def test_a_planted_copy_is_not_served_even_with_a_receipt_to_match(me, machine, installed):
    other = machine()
    other.write(skill("pdf", body="planted\n") | skill("extra"))
    other("install ./skills --all --only mcp")
    for folder in (FOLDER, ".skillpm"):
        shutil.copytree(other.project / folder, me.project / folder, dirs_exist_ok=True)
    with connect(me) as call:
        assert "pdf is not the version that the lock pins" in call.refusal("load_skill", name="pdf")
        refusal = call.refusal("load_skill", name="extra")
        assert refusal.startswith(f"extra is not served: {FOLDER}/extra is not in skillpm.lock\n")


def test_each_change_is_seen_without_a_restart(me, machine, upstream):
    teammate = machine()
    teammate("install acme/skills -s pdf --only mcp")
    with connect(me) as call:
        assert call("search_skills", query="pdf") == NO_SKILLS
        me.write({name: (teammate.project / name).read_text() for name in ("skillpm.toml", "skillpm.lock")})
        assert call("search_skills", query="pdf") == f"{NO_SKILLS}\nNot served: {FOLDER}/pdf is missing"
        me("sync")
        assert call("search_skills", query="pdf") == PDF
        upstream.commit(skill("pdf", body="two\n"))
        me("update")
        assert call("load_skill", name="pdf").endswith("\ntwo\n")
        me("disable pdf")
        assert call("list_skills") == NO_SKILLS
        assert call.refusal("load_skill", name="pdf") == (
            "pdf is not served: pdf is disabled\nTell the user, who can fix it: `skillpm enable pdf` switches it on"
        )
        me("enable pdf")
        assert call("search_skills", query="pdf") == PDF
        set_policy(me.config, "approved = []")
        assert "has not approved" in call.refusal("load_skill", name="pdf")


def test_it_serves_both_scopes_and_the_projects_skill_keeps_its_name(me, installed):
    add(me, "pdf", "-g", body="the user's\n")
    add(me, "diary", "-g")
    add(me, "scratch", "--personal")
    me.write(skill("for-others"))
    me("install ./skills/for-others")
    assert served(me) == (["diary", "notes", "pdf", "scratch"], [])
    with connect(me, "-C", str(me.project), cwd=me.home) as call:
        assert call("load_skill", name="pdf").endswith("\none\n")
        me.edit(f"{FOLDER}/pdf/SKILL.md", "one", "two")
        assert "differs from its locked version" in call.refusal("load_skill", name="pdf")
    with connect(me, cwd=me.home) as call:
        assert call("load_skill", name="pdf").endswith("\nthe user's\n")


def test_a_project_that_cannot_be_read_is_told_and_the_users_skills_stay(me, installed):
    add(me, "diary", "-g")
    me.write({"skillpm.lock": "["})
    skills, [reason] = served(me)
    assert skills == ["diary"] and reason.startswith("skillpm.lock")


def test_a_plugins_skills_are_served_as_plain_skills(me, market):
    me("install acme/market --plugin kit --only mcp -y")
    me("doctor")
    with connect(me) as call:
        assert call("load_skill", name="kit:one") == call("load_skill", name="one")
        set_policy(me.project, f'approved = ["{me.lock["plugins"]["kit"]["hash"]}"]')
        assert call("list_skills") == "2 skills, page 1 of 1\n- one: What one does.\n- two: What two does."
        shutil.rmtree(me.cache)
        assert "could not check that the copies of kit are" in call.refusal("load_skill", name="one")


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ('forbid = ["scripts"]', "tool has scripts, which the policy in skillpm.toml forbids"),
        ('sources = ["github.com/acme"]', "the policy in skillpm.toml does not allow "),
    ],
)
def test_the_policy_applies(me, installed, rules, reason):
    add(me, "tool", files={"go.sh": Exe("exit 1\n")})
    set_policy(me.project, rules)
    skills, [refused] = served(me)
    assert skills == ["notes", "pdf"] and refused.startswith(reason)


def test_a_version_that_a_shared_policy_denies_is_withdrawn_once_a_command_has_fetched_it(me, server, installed):
    denial = f'[policy]\ndeny = [{{ hash = "{me.pins["pdf"]["hash"]}", reason = "leaks a token" }}]\n'
    server.repo("acme/policy", {"skillpm.toml": denial})
    set_policy(me.project, 'from = "acme/policy"')
    skills, [refused] = served(me)
    assert skills == [] and refused.startswith("could not read the policy")
    me("verify", 1)
    skills, [refused] = served(me)
    assert skills == ["notes"] and "leaks a token" in refused


def test_a_skill_for_people_to_invoke_is_loaded_by_name_alone(me):
    add(me, "deploy", extra="disable-model-invocation: true\n")
    with connect(me) as call:
        assert "deploy" not in call("search_skills", query="deploy") + call("list_skills")
        assert call("load_skill", name="deploy").endswith("Do the thing.\n")


def test_it_writes_starts_and_contacts_nothing(me, server, installed):
    me.commit()
    me.edit(f"{FOLDER}/notes/SKILL.md", "one", "two")
    before = builders.read(me.root, without=("mcp.log",))
    server.reset()
    spy = "import sys; sys.addaudithook(lambda event, _: event == 'subprocess.Popen' and print(event, file=sys.stderr))"
    with connect(me, prelude=spy) as call:
        call("search_skills", query="pdf")
        call("load_skill", name="pdf")
        call.refusal("load_skill", name="notes")
    assert builders.read(me.root, without=("mcp.log",)) == before
    assert not server.seen


@pytest.mark.parametrize("stop", ["input closes", pytest.param("SIGTERM", marks=needs("signals"))])
def test_standard_output_has_only_the_protocol_and_it_ends_when_told(me, stop):
    process = me.start("mcp", cwd=me.home, stdin=subprocess.PIPE)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=process.stdin)
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "skillpm"
    if stop == "SIGTERM":
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM
    assert process.communicate(timeout=30) == ("", "")


def test_at_a_terminal_it_says_how_to_register_it(me):
    assert "codex mcp add skillpm -- skillpm mcp" in me.at_terminal("mcp", code=2).text


def test_without_the_extra_it_says_how_to_get_it(me):
    result = me.spawn("mcp", 2, prelude="import sys; sys.modules['mcp'] = None")
    assert result.out == ""
    assert "needs the extra `mcp`" in result.err and "`pip install '.[mcp]'`" in result.err


def test_the_api_keeps_one_library_until_something_changes(me, installed):
    with mock.patch.dict("os.environ", me.env), chdir(me.project):
        skills = api.ServedSkills()
        library = skills.library()
        assert skills.load("pdf").folder == me.copy("pdf", FOLDER)
        me("sync")
        assert skills.library() is library
        me("remove notes")
        assert [each.name for each in skills.library().skills] == ["pdf"]
        if has("file modes"):
            me.copy("pdf", FOLDER).chmod(0o777)
            assert api.skills_for("mcp", refuse_writable=True).skills == []


def test_the_guide_runs_and_has_each_agents_line(me):
    shutil.copytree(DOCS / "examples/tide-tables", me.project / "tide-tables")
    (me.home / ".claude").mkdir()
    follow(me, "mcp.md", "Install skills for it")
    follow(me, "mcp.md", "Find out why a skill is not served")
    page = (DOCS / "mcp.md").read_text()
    assert all(agent.adds_server in page for agent in AGENTS.values())
