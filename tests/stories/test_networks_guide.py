"""docs/networks.md."""

from tests.stories.examples import example
from tests.support.guide import follow

PAGE = "networks.md"


def test_a_private_skill_is_installed_with_a_token_and_restored_offline(me, server):
    server.repo("acme/private-skills", example("deploy"))
    server.logins["github.com/acme/private-skills"] = "x-access-token:sesame"
    assert "set GH_TOKEN" in me("install acme/private-skills -s deploy", code=2).err
    follow(me, PAGE, "Sign in to a private source", env={"MY_TOKEN": "sesame"})
    server.up = False
    follow(me, PAGE, "Work offline")
    assert me.installed() == ["deploy"]
