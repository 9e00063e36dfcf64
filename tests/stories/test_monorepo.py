"""docs/monorepo.md, from top to bottom."""

from tests.support.builders import skill
from tests.support.guide import follow

PAGE = "monorepo.md"


def test_the_monorepo_guide(me, machine, server, upstream):
    server.repo("stranger/skills", skill("spy"))
    me.write({"packages/web/README.md": "web", "packages/api/README.md": "api"})
    me.commit()
    follow(me, PAGE, "Give a package its own skills")
    me.edit("skillpm.toml", '["packages/web"]', '["packages/*", "!packages/legacy"]')
    me("init -C packages/api")
    me("install -C packages/api acme/skills -s pdf")
    me.commit()

    mate = machine().clone(me)
    upstream.commit(skill("pdf", body="two\n"))
    follow(mate, PAGE, "Sync and update every package")
    mate("undo")
    mate("verify")
    assert mate.git("status", "--porcelain") == ""

    follow(mate, PAGE, "Set one policy for all packages")

    mate.write({"tools/skillpm.toml": "[skills]\n"})
    mate.commit()
    follow(mate, PAGE, "Find a package that nobody checks")
    assert "tools" in mate.manifest["members"]
