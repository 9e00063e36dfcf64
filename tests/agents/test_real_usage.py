"""`list --usage`, on the records that the agents themselves write."""

import pytest

from tests.agents.drivers import DRIVERS
from tests.support import untidy
from tests.support.builders import skill

TYPED = {"claude-code": ["/charts go"], "codex": ["$charts go"], "opencode": ["--command", "charts", "go"]}


@pytest.mark.parametrize("agent", untidy.AGENTS)
def test_each_use_is_counted_once_and_an_offer_is_no_use(me, agent):
    me.git("init", "-q")
    untidy.trust(me)
    me.write(skill("tides") | skill("charts") | skill("idle"))
    me(f"install ./skills -s '*' -a {agent}")
    driver = DRIVERS[agent](me)
    driver.prompt = TYPED.get(agent, driver.prompt)
    driver.read("tides", me.project / untidy.folder_of(agent) / "tides/SKILL.md")

    listing = me("list --usage --json").json
    usage = {row["name"]: row["usage"] for row in listing["skills"] if row["scope"] == "project"}
    assert {name: each["uses"] for name, each in usage.items()} == {"tides": 1, "charts": agent in TYPED, "idle": 0}
    assert usage["idle"]["verdict"] == "unused"
    assert {row["agent"]: row["state"] for row in listing["records"]}[agent] == "ok"
