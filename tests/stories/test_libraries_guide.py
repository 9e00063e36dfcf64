"""docs/libraries.md."""

from tests.cli.test_libraries import SITE, package, wheel
from tests.stories.examples import example
from tests.support.guide import follow

PAGE = "libraries.md"


def install_fastapi(me, version):
    files = example("fastapi", at="fastapi/.agents/skills", body=f"For version {version}.\n")
    wheel(me.project / SITE, "fastapi", version, files)


def test_a_librarys_skill_follows_its_version(me):
    install_fastapi(me, "0.135.0")
    package(me.project / "node_modules/@tanstack/db", "0.6.0", example("live-queries"))
    follow(me, PAGE, "Install a library's skill")
    install_fastapi(me, "0.136.0")
    assert "locked at python:fastapi 0.135.0, but 0.136.0 is installed" in me("verify", code=1).err
    follow(me, PAGE, "Upgrade the library")
    assert me.body("fastapi") == "For version 0.136.0.\n"
