"""What a catalogue's pages show of a skill's text, and which files a build or a yank writes and removes."""

import re
import shutil
from html import unescape

import pytest

from tests.support import stored
from tests.support.builders import Link, read, skill
from tests.support.plugins import catalogue, full_plugin

BUILD = "index build ./skills -o site"


def html(me, name):
    return (me.project / f"site/skill/{name}.html").read_text("utf-8")


def words(me, name, tag="main"):
    inside = re.search(rf"<{tag}\b.*?>(.*)</{tag}>", html(me, name), re.DOTALL)[1]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", inside)).split())


def pages(me):
    """Those of files, as `NAME_`."""
    return sorted(re.sub(r"(?<=_)\w+|\.html", "", name) for name in read(me.project / "site/skill"))


def version(name, number):
    return skill(name, body=f"Text of {number}.\n", extra=f"metadata:\n  version: '{number}'\n")


@pytest.mark.parametrize(
    "body",
    [
        "<!-- secret -->",
        "[//]: # (secret)",
        "A [link][x].\n\n[x]: https://example.com\n[x]: secret\n\nEnd.",
        "- [x]: secret",
        "[a](https://example.com 'secret')",
        "[a](https://example.com/secret)",
        "[](secret)",
        "![secret](a.png)",
        "![a](a.png 'secret')",
        "```text secret\ncode\n```",
        "| a |\n|---|\n| b | secret |",
        "<div hidden>\nsecret\n</div>",
        "[a](https://example.com '&secret;')",
        "> " * 200 + "secret",
        "[" * 30_000 + " secret",
    ],
    ids=lambda body: body[:30],
)
def test_what_markdown_would_hide_is_shown(me, body):
    me.write(skill("a", body=body))
    me(BUILD)
    assert "secret" in words(me, "a", "article")


def test_html_is_text_and_the_markdown_inside_it_is_rendered(me):
    me.write(skill("a", body="<example>\n# One\n*a* &amp; `<b> &lt;` <https://e.example/?a&b;>\n</example>\n"))
    me(BUILD)
    assert (
        '<p>&lt;example&gt;</p>\n<h3 id="text-one">One</h3>\n<p><em>a</em> &amp;amp; <code>&lt;b&gt; &amp;lt;</code> '
        '<a href="https://e.example/?a&amp;b;" rel="nofollow">'
    ) in html(me, "a")


@pytest.mark.parametrize("character", ["\ufff0", "\u200b", "\x0c"])
def test_a_hidden_character_in_a_tag_is_spelt_out(me, character):
    me.write(skill("a", body=f"a <{character}b>"))
    me(BUILD)
    assert words(me, "a", "article").endswith(f"a < U+{ord(character):04X} b>")


def test_a_number_is_neither_dropped_nor_changed(me):
    me.write(skill("a", body="| a |\n|---|\n| b | 10.0.0.7 |\n\n1. one\n7. seven\n"))
    me(BUILD)
    assert "10.0.0.7" in words(me, "a", "article")
    assert '<li value="7">seven' in html(me, "a")


def test_a_link_that_is_labelled_with_its_target_is_still_rendered(me):
    me.write(skill("a", body="1. **Read** [`b.md`](b.md).\n", files={"b.md": "x"}))
    me(BUILD)
    assert re.search(r'<li value="1"><strong>Read</strong> <a href="a_\w+.html"', html(me, "a"))


def test_hidden_characters_are_spelt_out_and_emoji_are_not(me):
    emoji = "⚠\ufe0f 1\ufe0f\u20e3 👩\u200d💻"
    me.write(skill("a", body=f"a\u200bb `c\x1bd` 葛\U000e0100\ufe0f &#x202e; {emoji}\n\nf\x00g\n"))
    me(BUILD)
    assert words(me, "a", "article").endswith(f"a U+200B b c U+001B d 葛 U+E0100 U+FE0F &#x202e; {emoji} f U+0000 g")


def test_a_file_with_a_bom_and_crlf_reads_as_a_clean_one(me):
    [(path, text)] = skill("a", body="# Title\n\n- one\n- two\n").items()
    me.write({path: text})
    me(BUILD)
    clean = words(me, "a", "article")
    me.write({path: "\ufeff" + text.replace("\n", "\r\n")})
    me(BUILD)
    assert words(me, "a", "article") == clean


def test_each_small_file_gets_a_page_and_no_file_is_served_as_it_is(me):
    files = {
        "x.php": "<?php ?>",
        "wide.txt": "wide text".encode("utf-16"),
        "run.sh": "echo one two three\n\0\necho four five six\n",
        "logo.png": b"\x89PNG\0\0\0\xff",
        "big.csv": "1,2\n" * 600_000,
    }
    me.write(skill("a", files=files))
    me(BUILD)
    assert pages(me) == ["a", "a_", "a_", "a_", "a_", "a_"]
    assert "big.csv too large to show, but in the ZIP · 2.4 MB logo.png 8 B" in words(me, "a")
    names = r"\.nojekyll|index\.html|skill/a(_[0-9a-f]+)?\.html|\.well-known/agent-skills/(index\.json|a-\w+\.zip)"
    assert all(re.fullmatch(names, name) for name in read(me.project / "site"))


def test_a_version_at_the_top_of_the_frontmatter_is_shown(me):
    me.write(skill("a", extra="version: 1.10\n"))
    me(BUILD)
    assert "1.10 current" in words(me, "a")


def test_a_lock_with_a_plugin_publishes_its_skills(me, server):
    server.repo("acme/market", catalogue("kit") | full_plugin("kit", "one", "two", "three"))
    me("install acme/market --plugin kit -y")
    result = me("index build ./skillpm.lock -o site --exclude three")
    assert "kit is a plugin, and a catalogue has only its skills" in result.err
    assert pages(me) == ["one", "one_", "two", "two_"]


def test_a_rebuild_removes_the_pages_of_what_is_gone_and_nothing_else(me):
    me.write(skill("a", files={"old.md": "x"}) | skill("b"))
    me(BUILD)
    shutil.copy(me.project / "site/skill/b.html", me.project / "site/skill/b-copy.html")
    me.write({"skills/b": None, "skills/a/old.md": None, "site/skill/about.html": "mine", "site/skill/b/x": "mine"})
    me(BUILD)
    of_the_earlier_version = ["a_"] * 3
    assert pages(me) == ["a", "a_", *of_the_earlier_version, "about", "b-copy", "b/x"]


def test_somebodys_own_page_in_a_skills_place_stops_the_build(me):
    me.write(skill("a") | {"site/skill/a.html": "mine"})
    assert "site/skill/a.html is not a page that skillpm made" in me(BUILD, 1).err
    assert read(me.project / "site") == {"skill/a.html": b"mine"}
    me(f"{BUILD} --force")
    assert "Do the thing." in words(me, "a")


@pytest.mark.parametrize("thing", ["mine", Link("../skills")])
def test_a_file_or_a_link_in_the_place_of_the_pages_folder_stops_the_build(me, thing):
    me.write(skill("a") | {"site/skill": thing})
    before = me.snapshot()
    assert "site/skill is not a plain folder" in me(f"{BUILD} --force", 1).err
    assert me.snapshot() == before


def test_a_warning_about_two_skills_of_one_name_says_whose_option_it_names(me):
    me.write(skill("a", "skills/x/a", body="One.") | skill("a", "skills/y/a", body="Two.") | skill("b"))
    assert "`skillpm install` takes one by its path, as in -s x/a" in me(BUILD).err
    me("install ./skills -s x/a")
    assert me.body("a").strip() == "One."


def test_a_catalogue_of_the_released_version_gets_pages(me):
    stored.restore("catalogue", me.project / "site")
    me.write(version("tide", "2.0"))
    me(BUILD)
    assert 'id="skill-tide"' in (me.project / "site/index.html").read_text("utf-8")
    earlier = re.search(r'href="(tide_\w+)\.html"><strong>', html(me, "tide"))[1]
    assert "Download the ZIP" in words(me, "tide") and "Download the ZIP" in words(me, earlier)


def test_a_yank_puts_the_earlier_version_on_the_page_and_says_why(me):
    me.write(version("a", "1.0"))
    me(BUILD)
    me.write(version("a", "1.1") | {"skills/a/leak.md": "x"})
    me(BUILD)
    me("index yank site a 1.1 --reason '<b>leaks</b> a token'")
    assert words(me, "a", "article").endswith("Text of 1.0.") and pages(me) == ["a", "a_"]
    assert re.search("1.1 yanked <b>leaks</b> a token Content hash sha256:[0-9a-f]+ 1.0 current", words(me, "a"))


def test_a_skill_with_every_version_yanked_keeps_only_the_reasons_until_it_is_gone(me):
    me.write(version("a", "1.0") | version("b", "1.0"))
    me(BUILD)
    me("index yank site a 1.0 --reason unsafe")
    assert "skill-a" not in (me.project / "site/index.html").read_text("utf-8")
    assert pages(me) == ["a", "b", "b_"]
    me("index yank site b 1.0 --reason broken")
    assert pages(me) == ["a", "b"] and words(me, "a").startswith("Versions 1.0 yanked unsafe")
    me.write({"skills/a": None} | version("b", "1.1"))
    me(BUILD)
    assert pages(me) == ["b", "b_"]


def test_a_yank_mends_the_skills_page_beside_somebodys_own_front_page(me):
    me.write(version("a", "1.0"))
    me(f"{BUILD} --title 'A & B'")
    me.write({"site/index.html": "mine"})
    me("index yank site a 1.0 --reason unsafe")
    assert (me.project / "site/index.html").read_text() == "mine"
    assert words(me, "a", "nav") == "A & B" and "yanked unsafe" in words(me, "a")
