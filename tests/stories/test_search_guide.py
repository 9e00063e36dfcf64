"""docs/search.md."""

import json

from tests.stories.examples import example
from tests.support.guide import follow
from tests.support.server import serve_folder

PAGE = "search.md"


def test_the_index_is_searched_with_no_request(me, server):
    follow(me, PAGE, "Search")
    assert server.seen == []


def test_the_directory_is_asked(me, server):
    row = {"id": "acme/skills/sourdough", "name": "sourdough", "source": "acme/skills", "installs": 1200}
    server.put("https://skills.sh/api/search", json.dumps({"skills": [row]}))
    follow(me, PAGE, "Search beyond the index")


def test_a_catalogue_is_searched(me, machine, server):
    author = machine()
    author.write(example("deploy"))
    author("index build ./skills -o site")
    serve_folder(server, "https://skills.example.com", author.project / "site")
    follow(me, PAGE, "Search your own skills too")
