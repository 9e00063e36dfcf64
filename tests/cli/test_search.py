import tomllib
from pathlib import Path

import pytest

from tests.support.builders import skill, write
from tests.support.plugins import catalogue, plugin
from tests.support.queries import first_three
from tests.support.server import serve_folder

ROOT = Path(__file__).parents[2]
INDEX = "https://example.com/team.toml"


def index_file(source="acme/skills", **skills):
    rows = "".join(f'{name.replace("_", "-")} = {{ path = "{path}" }}\n' for name, path in skills.items())
    return f'source = "{source}"\nseen = 2026-01-31\n[skills]\n{rows}'


def names(result):
    return [one["name"] for one in result.json["skills"]]


@pytest.mark.parametrize("part", ["tuning", "unseen"])
def test_a_fitting_skill_is_in_the_first_three(part):
    answered, missed = first_three(part)
    assert answered / (answered + len(missed)) >= 0.95, missed


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("pdf forms", "pdf"),
        ("excel spreadsheet", "xlsx"),
        ("create a new skill", "skill-creator"),
        ("react performance", "vercel-react-best-practices"),
    ],
)
def test_everyday_queries(me, server, query, first):
    assert names(me(f"search {query} --json"))[0] == first
    assert not server.seen


def test_a_result_is_its_name_source_and_summary(me):
    result = me("search pdf forms -n 1")
    assert result.out == (
        "pdf  anthropics/skills\n  Read, create, merge and split PDF files, fill in forms and OCR scanned pages\n"
    )
    assert result.err == "hint: `skillpm install anthropics/skills -s pdf` installs the first\n"
    assert me("search pdf forms -n 1 --json").json["skills"][0]["keywords"] == ""


@pytest.mark.parametrize(
    ("query", "summaries", "order"),
    [
        ("zebra okapi", {"zebra": "Zebra, zebra", "both": "On a far page, a zebra and an okapi"}, ["both", "zebra"]),
        ("quokka files", {"a": "Files", "b": "Quokka"}, ["b"]),
        ("zebra", {"a-first": "A zebra", "zebra-care": "Grooming"}, ["zebra-care", "a-first"]),
        ("zorb", {"zorbing-a": "Rolling", "zorb-b": "Rolling", "zorbulence": "No"}, ["zorb-b", "zorbing-a"]),
        ("cafe zebra", {"a": "Zebra", "b": "Caf\u00e9 for a zebra"}, ["b", "a"]),
        ("zebra k8s", {"a": "Zebra", "b": "Zebras on Kubernetes"}, ["b"]),
        ("zebra", {"a": "Groom Acme zebras", "b": "Groom all the zebras"}, ["b", "a"]),
        ("zebra", {"a": "Groom Zebra Native apps", "b": "Groom Zebra apps"}, ["b", "a"]),
        ("zebra visuali", {"a": "Zebra", "b": "Zebra charts"}, ["b"]),
        ("zebracare", {"a": "Zebra care"}, ["a"]),
    ],
)
def test_ranking(me, query, summaries, order):
    rows = "".join(f'{name} = {{ path = "x", summary = "{text}" }}\n' for name, text in summaries.items())
    me.write({"skillpm.toml": 'indexes = ["./idx"]\n', "idx/a.toml": index_file() + rows})
    assert names(me(f"search {query} --json"))[: len(order)] == order


def test_a_general_skill_comes_before_a_products_of_the_same_name(me):
    assert "adobe/skills" not in me("search code review -n 3").out


def test_a_correction_is_shown(me):
    assert 'showing results for "flash" in place of "flsh"' in me("search jetson flsh").err
    assert me("search jetson cam --json").json["corrections"] == {"cam": "camera"}


@pytest.mark.parametrize("query", ["qqqqzzzz", "pdf qqqqzzzz"])
def test_a_query_that_nothing_fits_points_to_the_directory(me, query):
    result = me(f"search {query}")
    assert "--online" in result.out + result.err


def test_an_edited_index_is_searched_at_once(me):
    for name in ("zebra", "okapi"):
        me.write({"skillpm.toml": 'indexes = ["./idx"]\n', "idx/a.toml": index_file(**{name: "x"})})
        assert names(me(f"search {name} --json")) == [name]


@pytest.mark.parametrize("mark", ["official", "popular"])
def test_a_marked_source_wins_a_tie(me, mark):
    plain, marked = index_file("acme/a", zebra="z"), f"{mark} = true\n" + index_file("acme/b", zebra="z")
    me.write({"skillpm.toml": 'indexes = ["./idx"]\n', "idx/a.toml": plain, "idx/b.toml": marked})
    assert [one["source"] for one in me("search zebra --json").json["skills"]] == ["acme/b", "acme/a"]


def test_a_terminal_offers_to_read_a_result_and_to_install_it(me, server):
    server.repo("anthropics/skills", skill("pdf", body="Fold it twice.\n"))
    dialogue = [("Type a number", "99\r"), ("Type a number", "1\r"), ("[r]ead", "r\r"), ("[i]nstall, or", "i\r")]
    screen = me.at_terminal("search pdf forms -g", *dialogue).out
    assert "Fold it twice." in screen and "Installed 1 skill" in screen
    assert (me.home / ".claude/skills/pdf/SKILL.md").exists()


def test_enter_leaves_the_results(me, server):
    me.at_terminal("search pdf", ("Type a number", "\r"))
    assert not server.seen and not me.snapshot()


def test_a_plugin_that_is_read_from_the_results_fits_the_terminal(me, server):
    files = {"skills/one/SKILL.md": f"---\nname: one\ndescription: {'Very long. ' * 20}\n---\n"}
    server.repo("anthropics/skills", catalogue("document-skills") | plugin("document-skills", files=files))
    dialogue = [("Type a number", "1\r"), ("[r]ead", "r\r"), ("[i]nstall, or", "\r"), ("Type a number", "\r")]
    screen = me.at_terminal("search document skills -n 1", *dialogue, columns=60).out
    [line] = [line for line in screen.splitlines() if "Very long" in line]
    assert len(line) < 60


def test_an_answer_that_was_not_offered_installs_nothing(me, server):
    dialogue = [("Type a number", "99\r"), ("the last is 3", "1\r"), ("[r]ead", "info\r"), ("Type a number", "\r")]
    me.at_terminal("search pdf -n 3", *dialogue)
    assert not server.seen and not me.snapshot()


def test_breaking_off_a_question_ends_its_line(me):
    assert me.at_terminal("search pdf", ("Type a number", "\x04"), code=130).out.endswith("\n")


def test_a_plugin_of_the_shipped_index_is_found_and_installed_by_its_command(me, server):
    server.repo("anthropics/skills", catalogue("document-skills") | plugin("document-skills", "one"))
    [found] = me("search document skills -n 1 --json").json["skills"]
    assert found["marketplace"] == "anthropic-agent-skills"
    assert found["command"] in me("install document-skills", 2).err
    me(found["command"].removeprefix("skillpm "))
    assert me("search document skills -n 1 --json").json["skills"][0]["installed"] == ["project"]


@pytest.mark.parametrize("query", ["brainstorming", "BRAINSTORMINGS", "brainstroming", "brianstorming", "rainstorming"])
def test_plurals_case_and_typos_are_forgiven(me, query):
    assert "brainstorming" in names(me(f"search {query} -n 3 --json"))


@pytest.mark.parametrize("query", ["'\"'", "'*'", "'qzqzq NEAR(zqzqz'", "qqqqzzzz", "''", "x" * 5000])
def test_query_syntax_is_only_text(me, query):
    assert me(f"search {query} --json").json["ok"]


def test_from_search_to_an_installed_and_locked_skill(me, server):
    repo = server.repo("anthropics/skills", skill("pdf") | skill("mcp-builder"))
    assert "`skillpm install anthropics/skills -s mcp-builder`" in me("search mcp builder -n 1").err
    assert "mcp-builder is in anthropics/skills" in me("install mcp-builder").err
    assert me.manifest["skills"] == {"mcp-builder": "anthropics/skills"}
    assert me.pins["mcp-builder"]["commit"] == repo.head
    assert "installed (project)" in me("search mcp builder -n 1").out


def test_the_same_name_from_another_source_is_not_marked_installed(me, upstream):
    me("install acme/skills -s pdf")
    assert me("search pdf -n 1 --json").json["skills"][0]["installed"] == []


def test_a_name_that_several_sources_offer_is_never_guessed(me, server):
    server.repo("getsentry/skills", skill("brand-guidelines"))
    text = me("install brand-guidelines --yes", 1).err
    assert "install anthropics/skills -s brand-guidelines" in text and "getsentry/skills -s brand-guidelines" in text
    assert not me.snapshot() and not server.seen
    me.at_terminal("install brand-guidelines --yes", ("Which brand-guidelines?", "getsentry"), ("getsentry", "\r"))
    assert me.manifest["skills"] == {"brand-guidelines": "getsentry/skills"}


def test_an_unknown_name_suggests_near_ones(me):
    assert "did you mean brainstorming" in me("install brianstorming", 2).err


def test_a_name_is_not_looked_up_where_a_skill_folder_has_it(me, server):
    me.write(skill("pdf", "pdf"))
    assert "./pdf" in me("install pdf", 1).err
    assert not server.seen


def test_a_bare_name_in_a_manifest_says_how_to_look_it_up(me):
    me.write({"skillpm.toml": '[skills]\npdf = "pdf"\n'})
    assert "`skillpm install pdf` looks it up" in me("sync", 2).err


def test_a_stale_path_is_followed_by_name(me, server):
    server.repo("anthropics/skills", skill("mcp-builder", "moved/here") | skill("other", "skills/mcp-builder"))
    me("install mcp-builder")
    assert me.pins["mcp-builder"]["path"] == "moved/here"


def test_the_indexed_path_settles_a_tie(me, server):
    server.repo("acme/skills", skill("twin", "a/twin", body="a") | skill("twin", "b/twin", body="b"))
    me(f"index add {server.put(INDEX, index_file(twin='b/twin'))}")
    me("install twin")
    assert me.body("twin") == "b"


def test_own_index_is_cached_and_asked_conditionally(me, server):
    server.put(INDEX, index_file(zebra_care="z"))
    me(f"index add {INDEX} -g")
    server.reset()
    assert names(me("search zebras --json"))[0] == "zebra-care" and not server.seen
    me("search zebra --refresh")
    assert [one.status for one in server.seen] == [304]
    server.put(INDEX, index_file(zebra_food="z"))
    assert names(me("search zebra --refresh --json"))[0] == "zebra-food"
    server.up = False
    result = me("search zebra --refresh --json")
    assert names(result)[0] == "zebra-food" and "cached copy" in result.json["warnings"][0]
    me(f"index remove {INDEX} -g")
    assert "zebra-food" not in names(me("search zebra --json"))


def test_an_index_that_cannot_be_read_is_no_all_clear(me, server):
    me.write({"skillpm.toml": f'indexes = ["{INDEX}"]\n'})
    result = me("search pdf --json", 2)
    assert names(result)[0] == "pdf" and INDEX in result.json["problems"][0]["message"]
    assert INDEX in me("install pdf", 2).err


def test_a_broken_local_index_names_its_file(me):
    me.write({"skillpm.toml": 'indexes = ["./idx"]\n', "idx/a.toml": "source = "})
    assert "idx/a.toml" in me("search pdf", 2).err


def test_folders_repositories_and_sites_are_indexes(me, server):
    me.write({"idx/a.toml": index_file(zebra_a="z")} | skill("zebra-c"))
    server.repo("acme/index", {"lists/b.toml": index_file(zebra_b="z"), "pyproject.toml": "other = 1"})
    me("index build ./skills -o site")
    for address in ("./idx", "acme/index/lists", serve_folder(server, "https://example.com", me.project / "site")):
        me(f"index add {address}")
    found = {one["name"]: one for one in me("search zebra --json --offline").json["skills"]}
    assert {"zebra-a", "zebra-b", "zebra-c"} <= found.keys()
    assert found["zebra-c"]["description"] == "What zebra-c does."
    me("install zebra-c")
    assert me.manifest["skills"] == {"zebra-c": "https://example.com"}


def test_an_index_cannot_point_at_this_machine(me, server):
    for source in ("/etc", "file:///etc"):
        assert "others can reach" in me(f"index add {server.put(INDEX, index_file(source, a='a'))}", 2).err
    assert not me.snapshot()


def test_a_damaged_cache_is_made_again(me):
    expected = me("search pdf").out
    for damage in (lambda data: data[: len(data) // 2], lambda data: b"junk", lambda data: b""):
        for file in me.cache.glob("indexes/*"):
            file.write_bytes(damage(file.read_bytes()))
        assert me("search pdf").out == expected


def test_every_entry_of_the_shipped_index_has_a_summary_and_no_text_of_its_author(me):
    assert me(f"index check {ROOT / 'registry-index'} --json").json["skills"] > 1000
    for file in ROOT.glob("registry-index/*.toml"):
        index = tomllib.loads(file.read_text("utf-8"))
        for entry in [*index["skills"].values(), *index.get("plugins", {}).values()]:
            assert 30 < len(entry["summary"]) <= 110 and not entry.keys() & {"description", "keywords"}, entry


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (index_file(ok="../x"), "leaves its source"),
        (index_file(Bad="x"), "cannot be a skill's name"),
        (index_file().replace("2026-01-31", '"soon"'), "must be a date"),
        (index_file("acme/first"), "same source"),
        ("sourse = 1", "did you mean source"),
    ],
)
def test_check_reports_each_faulty_file(me, text, cause):
    me.write({"registry-index/a.toml": index_file("acme/first", ok="x"), "registry-index/b.toml": text})
    assert cause in me("index check", 1).err


def test_check_of_nothing_is_no_pass(me):
    me("index check", 2)


def test_refresh_follows_sources_and_keeps_what_it_cannot_reach(me, upstream):
    upstream.commit({"LICENSE": "MIT License\n"} | skill("own", extra="license: Apache-2.0\n"))
    upstream.commit(skill("shut", files={"LICENSE.txt": "Terms of our own."}))
    kept = index_file("acme/gone", old="old")
    old = index_file(pdf="was/here", dropped="x").replace('"was/here"', '"was/here", keywords = "chosen"')
    write(me.project / "registry-index", {"a.toml": old, "b.toml": kept})
    result = me("index refresh --json", 2).json
    assert "could not check" in result["problems"][0]["message"]
    [change] = result["changes"]
    assert (change["added"], change["removed"], change["changed"]) == (["notes", "own", "shut"], ["dropped"], ["pdf"])
    text = (me.project / "registry-index/a.toml").read_text()
    assert 'license = "MIT"\n' in text and 'pdf = { path = "skills/pdf", keywords = "chosen" }' in text
    assert 'own = { path = "skills/own", license = "Apache-2.0" }' in text and "What" not in text
    assert 'shut = { path = "skills/shut", license = "NOASSERTION" }' in text
    assert (me.project / "registry-index/b.toml").read_text() == kept
    me("index check")


def test_refresh_adds_a_source(me, upstream):
    me("index refresh mine acme/skills --descriptions --dry-run")
    assert not me.snapshot()
    me("index refresh mine acme/skills --descriptions")
    assert 'description = "What pdf does."' in (me.project / "mine/acme-skills.toml").read_text()


def test_refresh_keeps_summaries_and_marks_and_lists_what_has_no_summary(me, market):
    skills = '[skills]\none = { path = "was/here", summary = "The first" }\n'
    plugins = '[plugins]\nkit = { summary = "All of it" }\ngone = { summary = "No more" }\n'
    top = 'source = "acme/market"\nseen = 2026-01-31\npopular = true\nmarketplace = "market"\n'
    me.write({"registry-index/a.toml": top + skills + plugins})
    assert me("index refresh").out.splitlines()[1:] == [
        "   no summary yet: plain, three, two",
        "3 skills and 2 plugins from 1 source",
    ]
    index = tomllib.loads((me.project / "registry-index/a.toml").read_text())
    assert index["popular"] and index["skills"]["one"]["summary"] == "The first"
    assert index["plugins"] == {"kit": {"summary": "All of it"}, "plain": {}}
