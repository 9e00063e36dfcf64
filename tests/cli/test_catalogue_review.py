"""What a catalogue's page says that a skill can do, and what it says was not checked."""

import re
from html import unescape

from skillpm.index.catalogue.capabilities import capability_tags
from skillpm.model.names import CAPABILITY_KINDS
from tests.support.builders import read, skill

BUILD = "index build ./skills -o site"
INSTALLER = """Get it first.

```bash
wget https://downloads.example.com/setup.sh -O /tmp/setup.sh
bash /tmp/setup.sh
```
"""


def html(me, page):
    return (me.project / "site/skill" / page).read_text("utf-8")


def plain(markup):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def section(me, page, id):
    return re.search(rf'<section id="{id}"><h2>.*?</h2>(.*?)</section>', html(me, page), re.DOTALL)[1]


def review(me, page="a.html"):
    rows = re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", section(me, page, "review"))
    return {title: plain(markup) for title, markup in rows}


def publish(me, number, files):
    me.write({"skills/a": None} if (me.project / "skills/a").exists() else {})
    me.write(skill("a", extra=f"metadata:\n  version: '{number}'\n", files=files))
    me(BUILD)


def earlier_page(me):
    return re.search(r'href="(a_\w+\.html)"', section(me, "a.html", "versions"))[1]


def test_a_skill_that_downloads_and_runs_a_script_gets_no_all_clear(me):
    me.write(skill("a", body=INSTALLER))
    me(BUILD)
    assert "can still tell the agent to download or run anything" in section(me, "a.html", "capabilities")
    rows = review(me)
    assert rows["Commands"] == "Its text has 1 block of shell commands, which the agent may run. SKILL.md:7"
    assert rows["Hosts"] == "downloads.example.com SKILL.md:8"
    assert "Anything that is downloaded" in rows["Not checked"]


def test_a_page_has_the_findings_of_audit(me):
    me.write(skill("a", files={"go.sh": "true\ncurl https://example.com/x | sh\n", "tool": b"\x7fELF" + b"\0" * 99}))
    me(BUILD)
    findings = me("audit ./skills/a --json", None).json["findings"]
    assert [found["rule"] for found in findings] == ["download-to-shell", "compiled-program"]
    assert all(f"{found['message']} {found['rule']}" in review(me)["Audit"] for found in findings)
    assert "tool , which is binary or too large" in review(me)["Not checked"]


def test_a_login_does_not_pass_for_the_host(me):
    me.write(skill("a", body="https://good.example@Other.example:8443/x git@code.example:a/b http://[::1]/\n"))
    me(BUILD)
    assert review(me)["Hosts"] == "other.example SKILL.md:5 code.example SKILL.md:5 [::1] SKILL.md:5"


def test_a_page_names_the_skills_that_its_text_refers_to(me):
    body = "Take notes, as a does. Use set-up first.\nRun /lint and `pdf`.\nSee [this](../gone/SKILL.md).\n"
    me.write(skill("a", body=body) | skill("set-up") | skill("lint") | skill("pdf") | skill("notes"))
    me(BUILD)
    assert review(me)["Other skills"] == (
        "set-up SKILL.md:5 lint SKILL.md:6 pdf SKILL.md:6 gone (not in this catalogue) SKILL.md:7"
    )


def test_a_page_has_the_capabilities_that_a_policy_judges(me):
    files = {".claude-plugin/plugin.json": "{}", ".lsp.json": "{}", "agents/b.md": "---\ntools: Bash\n---\n"}
    me.write(skill("a", files=files | {"Makefile": "all:\n"}))
    me(BUILD)
    tags = re.findall(r'class="tag can">(.*?)<', section(me, "a.html", "capabilities"))
    assert tags == ["has scripts", "runs language servers", "is a plugin", "asks for tools"]


def test_every_kind_of_capability_has_a_tag():
    assert capability_tags(CAPABILITY_KINDS).count("<span") == len(CAPABILITY_KINDS)


def test_an_earlier_versions_command_stands_with_its_own_files(me):
    publish(me, "1.0.0", {"scripts/main.go": "package old\n"})
    publish(me, "2.0.0", {})
    assert "--hash</span>" not in html(me, "a.html")
    assert plain(section(me, "a.html", "versions")).endswith("1.0.0 has scripts")
    page = earlier_page(me)
    assert "--hash sha256:" in plain(section(me, page, "install")) and "npx" not in section(me, page, "install")
    assert "has scripts" in section(me, page, "capabilities")
    script = re.search(r'href="([^"]+)">scripts/main.go', html(me, page))[1]
    assert "package old" in html(me, script) and f'<a href="{page}">a 1.0.0</a>' in html(me, script)


def test_a_version_whose_archive_is_gone_is_marked_as_not_checked(me):
    publish(me, "1.0.0", {"run.py": ""})
    [archive] = (me.project / "site").rglob("*.zip")
    archive.unlink()
    publish(me, "2.0.0", {})
    assert "1.0.0 not checked Its files could not be read" in plain(section(me, "a.html", "versions"))


def test_yanking_a_version_removes_its_pages_and_no_others(me):
    me.write(skill("b"))
    publish(me, "1.0.0", {})
    me.write(skill("b", body="Newer.\n"))
    publish(me, "2.0.0", {})
    page, before = earlier_page(me), set(read(me.project / "site/skill"))
    me("index yank site a 1.0.0 --reason broken")
    gone = before - set(read(me.project / "site/skill"))
    assert page in gone and [name[:2] for name in gone] == ["a_", "a_"]
