"""That the catalogue's search, in a real browser, puts first what `skillpm search` does."""

import json
import shlex
import tomllib
from pathlib import Path

import pytest

from skillpm.sources.site import NAME
from tests.support.browser import search
from tests.support.server import serve_folder

pytestmark = pytest.mark.slow

SITE = "https://example.com/team"
ROOT = Path(__file__).parents[2]


def publish(me, server, page, descriptions):
    for name, text in descriptions.items():
        me.write({f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {json.dumps(text)}\n---\nBody.\n"})
    me("index build ./skills -o site")
    me(f"index add {serve_folder(server, SITE, me.project / 'site')}")
    page.get(f"{SITE}/")


def first_of_the_command(me, query):
    """It searches the shipped index too."""
    found = me(f"search --limit 200 --json -- {shlex.quote(query)}", None).json["skills"]
    return [skill["name"] for skill in found if skill["source"] == SITE][:1]


@pytest.mark.parametrize("sources", ["*", "anthropics*"], ids=["large", "small"])
def test_the_first_result_is_the_commands_for_nine_queries_in_ten(me, server, page, sources):
    summaries = {}
    for file in sorted((ROOT / "registry-index").glob(f"{sources}.toml")):
        skills = tomllib.loads(file.read_text("utf-8"))["skills"]
        summaries |= {name: entry["summary"] for name, entry in skills.items() if NAME.fullmatch(name)}
    publish(me, server, page, summaries)
    files = sorted(ROOT.glob("tests/data/search-*.tsv"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    queries = [line.partition("\t")[0] for line in lines if not line.startswith("#")][::2]
    differing = [query for query in queries if search(page, query)[:1] != first_of_the_command(me, query)]
    assert len(queries) > 100 and len(differing) <= len(queries) / 10, differing


def test_everyday_wording_finds_the_skill_and_a_files_name_does_not(me, server, page):
    descriptions = {
        "bistro": "Plans the menu of a café.",
        "google-forms": "Creates surveys.",
        "jetson-camera": "Brings up a camera sensor on Jetson.",
        "jetson-flash": "Flashes a Jetson board.",
        "load-test": "Runs a benchmark against a service.",
        "pdf": "Reads PDF files and fills their forms.",
        "rag-deploy": "Deploys a RAG service.",
        "rag-eval": "Evaluates the answers of a RAG pipeline.",
    }
    me.write({f"skills/{name}/BENCHMARK.md": "Figures." for name in descriptions})
    publish(me, server, page, descriptions)
    for query, name in {
        "working with PDF forms": "pdf",
        "pdf, forms": "pdf",
        "jetson camra": "jetson-camera",
        "rag evaluation": "rag-eval",
        "cafe": "bistro",
        "CAFÉ": "bistro",
    }.items():
        assert search(page, query)[:1] == first_of_the_command(me, query) == [name], query
    assert search(page, "benchmark") == ["load-test"]
    assert search(page, "?! constructor __proto__") == []


def test_a_word_that_the_catalogue_lacks_is_not_taken_for_a_typo(me, server, page):
    publish(me, server, page, {"reshape": "Can transform a table.", "brainstorming": "Explores an idea."})
    assert search(page, "terraform") == first_of_the_command(me, "terraform") == []
    assert search(page, "trasnform") == ["reshape"]


def test_words_are_completed_and_corrected_against_the_catalogues_own(me, server, page):
    descriptions = {
        "board-camera": "Brings up a camera on a Zorb board.",
        "board-flash": "Can flash a Zorb board.",
        "cache": "Can flush a cache, and flush what came with it, for a campaign or another campaign.",
        "genes": "Reads a gene as an integer.",
        "maker": "Can generate an integration.",
        "videos": "Can summarize videos.",
    }
    publish(me, server, page, descriptions)
    for query, guess, name in [
        ("zorb flsh", "flash", "board-flash"),
        ("zorb cam", "camera", "board-camera"),
        ("geneate", "generate", "maker"),
        ("integation", "integration", "maker"),
    ]:
        assert search(page, query)[0] == name
        assert page.find_element("id", "status").text.endswith(f'for "{guess}" in place of "{query.split()[-1]}"')
        assert list(me(f"search {query} --json").json["corrections"].values()) == [guess]
    assert search(page, "summary") == ["videos"]


def test_a_skill_stays_in_view_while_its_name_is_typed(me, server, page):
    name = "brainstorming"
    publish(me, server, page, {"reshape": "Can transform a table.", name: "Explores an idea."})
    assert [search(page, name[:length]) for length in range(2, len(name))] == [[name]] * (len(name) - 2)


def test_a_word_is_found_in_text_that_has_no_spaces(me, server, page):
    publish(
        me,
        server,
        page,
        {"tenki": "東京の天気を調べる", "denki": "電気の料金を天引きする", "fanyi": "把文档翻译成英文"},
    )
    for query, name in {"天気": "tenki", "翻译": "fanyi"}.items():
        assert search(page, query)[:1] == first_of_the_command(me, query) == [name], query
