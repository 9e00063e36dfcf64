"""docs/authors.md."""

from tests.support.builders import skill_md
from tests.support.guide import follow
from tests.support.server import serve_folder

PAGE = "authors.md"
FILE = "skills/release-notes/SKILL.md"
SITE = "https://example.com/team"


def test_a_skill_is_written_checked_and_packed(me, machine):
    follow(me, PAGE, "Start a skill")
    clean = skill_md("release-notes")
    me.write({FILE: f"{clean}\nSee [the template](template.md).\n"})
    follow(me, PAGE, "Check a skill")
    me.write({FILE: clean})
    follow(me, PAGE, "Pack a skill as a ZIP")
    machine()(f"install {me.project / 'release-notes.skill'}")


def test_a_catalogue_is_published_and_a_version_withdrawn(me, machine, server):
    def release(version):
        head = f"name: release-notes\ndescription: Write release notes.\nmetadata:\n  version: {version}\n"
        me.write({FILE: f"---\n{head}---\nList what changed.\n"})

    release("1.0.0")
    follow(me, PAGE, "Publish a catalogue")
    serve_folder(server, SITE, me.project / "site")
    follow(machine(), PAGE, "Tell people how to install")
    release("1.1.0")
    me("index build ./skills -o site")
    follow(me, PAGE, "Withdraw a version")
