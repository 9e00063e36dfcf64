"""`skillpm mcp`, registered with a real agent by the line in the manual."""

import os
import sys

import pytest

from skillpm.agents.table import AGENTS
from tests.agents.drivers import DRIVERS
from tests.support import untidy
from tests.support.builders import skill, write

CALLS = [
    ("search_skills", {"query": "tides"}),
    ("load_skill", {"name": "tides"}),
    ("read_skill_file", {"name": "knots", "path": "more.md"}),
]


@pytest.fixture(autouse=True)
def installed(me):
    me.git("init", "-q")
    untidy.trust(me)
    write(
        me.root, skill("tides", body="High water is at noon.\n") | skill("knots", files={"more.md": "Use a bowline."})
    )
    me("install ../skills/tides --only mcp")
    me("install ../skills/knots --only mcp -g")


@pytest.mark.parametrize("agent", untidy.AGENTS)
def test_no_agent_finds_the_skills_by_itself(me, agent):
    assert DRIVERS[agent](me).loads() == set()


@pytest.mark.parametrize("agent", [agent.id for agent in AGENTS.values() if agent.adds_server])
def test_the_model_finds_and_reads_skills_of_both_scopes(me, agent):
    driver = DRIVERS[agent](me)
    driver.path = f"{os.path.dirname(sys.executable)}:{driver.path}"
    driver.obey(f"`{AGENTS[agent].adds_server}`")
    first, *later = driver.call_server("skillpm", CALLS)
    assert "What tides does." not in first
    assert "- tides: What tides does." in later[-1]
    assert "High water is at noon." in later[-1]
    assert "Use a bowline." in later[-1]
