"""docs/guide.md, from top to bottom."""

from tests.support.builders import skill
from tests.support.guide import follow

PAGE = "guide.md"
STEPS = "Read the form first.\nFill in each field.\nCheck every date.\nSave it as a new file.\n"


def forms(name):
    return {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: Fill in PDF forms.\n---\n{STEPS}"}


def test_the_laptop_guide(me, server):
    others = skill("review") | skill("gws-docs") | skill("gws-mail") | skill("diary")
    upstream = server.repo("acme/skills", forms("pdf") | others)
    follow(me, PAGE, "Try a skill once")
    assert me.snapshot() == {}

    follow(me, PAGE, "Install")
    me.commit()
    follow(me, PAGE, "Add a skill for yourself in a team's project")
    follow(me, PAGE, "Switch a skill off")
    me("sync --locked")
    assert me.installed() == ["diary", "gws-mail", "pdf", "review"]
    follow(me, PAGE, "See what you have")

    upstream.commit(skill("review", body="Read it twice.\n"))
    follow(me, PAGE, "Update")
    assert me.body("review") == "Read it twice.\n"

    me.edit(".claude/skills/pdf/SKILL.md", "every date", "every sum")
    me("patch pdf")
    upstream.commit({"skills/pdf": None} | forms("forms"))
    follow(me, PAGE, "Follow a skill that was renamed")

    follow(me, PAGE, "Cut down")
    assert me.installed() == ["diary", "pdf", "review"]
    assert "every sum" in me.body("pdf")
    me("verify")
