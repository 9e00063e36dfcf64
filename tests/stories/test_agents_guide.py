"""docs/agents.md. Its tables are checked against the real agents in tests/agents."""

from tests.support.guide import follow

PAGE = "agents.md"
TRIAGE = "---\nname: triage\ndescription: Use when: a bug is reported.\n---\nSort the new reports.\n"


def test_the_agents_are_listed(me):
    follow(me, PAGE, "Find your agent's name")


def test_an_agent_refuses_an_untidy_skill(me):
    me.write({"triage/SKILL.md": TRIAGE})
    assert "Pi does not load .agents/skills/triage" in me("install ./triage -a codex pi").err
    follow(me, PAGE, "Find out why an agent ignores a skill")
