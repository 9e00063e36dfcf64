"""The catalogue's pages, in a real browser, served over HTTPS below a path."""

import base64
import hashlib
import shutil

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.browser import search
from tests.support.builders import Exe, skill
from tests.support.server import serve_folder

pytestmark = pytest.mark.slow

SITE = "https://example.com/team"
HOSTILE = "</p><script>document.title='run'</script><img src=//cdn.example.com/x onerror=alert(1)> {title} &amp;"
ODD_BODY = f"""{HOSTILE}

![pixel](https://cdn.example.com/pixel.png) [run](javascript:alert(1)) [data](data:text/html,x) [far](//cdn.example.com)
<javascript:alert(2)> [home](https://example.com/"onclick="x) [up](../../index.html)

| {"wide" * 60} | b |
|:-:|--:|
| 1 | 2 |

```"><b>
{"long" * 100}
```
"""
PDF = skill(
    "pdf",
    body="# Fill forms\n\nSee [the fields](docs/fields.md#dates).\n",
    extra="allowed-tools: Bash(<b>:*)\nlicense: MIT\nmetadata:\n  requires-skills: notes\n  requires-commands: qpdf\n",
    files={
        "scripts/fill.py": Exe("print('filled')\n"),
        "docs/fields.md": "## Dates\n\nDay first.\n",
        "LICENSE.txt": "Permission is hereby granted, free of charge\n",
    },
)
ODD = {
    "skills/odd/SKILL.md": f'---\nname: odd\ndescription: "{HOSTILE} {"w" * 300}"\n---\n{ODD_BODY}',
    "skills/odd/<i onclick=x>.md": HOSTILE,
    "skills/odd/page.html": HOSTILE,
    "skills/odd/image.svg": "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>",
}


@pytest.fixture
def site(me):
    me.write(PDF | ODD | skill("notes"))
    me("index build ./skills -o site --title '<u>Ours'")
    return me.project / "site"


@pytest.fixture
def page(page, server, site):
    page.get(serve_folder(server, SITE, site) + "/")
    return page


def shown(page):
    return [name.text for name in page.find_elements("css selector", "#skills h2")]


def text(page, selector="body"):
    return page.find_element("css selector", selector).text


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def wait_for(page, heading):
    script = "return document.readyState == 'complete' && document.querySelector('h1').textContent"
    WebDriverWait(page, 10, 0.05).until(lambda _: page.execute_script(script) == heading)


def follow(page, link, heading):
    page.find_element("link text", link).click()
    wait_for(page, heading)


def every_page(site):
    return [f"{SITE}/{path.relative_to(site).as_posix()}" for path in site.rglob("*.html")]


def test_search_and_copy_by_keyboard_give_a_command_that_installs(page, machine):
    assert shown(page) == ["notes", "odd", "pdf"]
    press(page, "/", "PDFs")
    assert shown(page) == ["pdf"] and text(page, "#status") == "1 of 3 skills"
    press(page, Keys.TAB, Keys.ENTER)
    wait_for(page, "pdf")
    press(page, Keys.TAB * 5, Keys.ENTER)
    WebDriverWait(page, 10, 0.05).until(lambda _: page.switch_to.active_element.text == "Copied")
    copied = page.execute_script("return navigator.clipboard.readText()")
    assert copied == f"skillpm install {SITE} -s pdf"
    (user := machine())(copied.removeprefix("skillpm "))
    assert user.installed() == ["notes", "pdf"]


def test_a_skills_instructions_files_and_licence_can_be_read(page):
    follow(page, "pdf", "pdf")
    assert text(page, ".document h3") == "Fill forms"
    assert f"npx skills add {SITE} --skill pdf" in text(page, "#install")
    assert (
        text(page, "#capabilities") == "Capabilities\nhas scripts The agent may run them.\nasks for tools Bash(<b>:*)"
    )
    assert text(page, "#needs") == "Needs\nSkills: notes\nPrograms: qpdf"
    assert text(page, "#licence") == "Licence\nMIT\nLICENSE.txt, which reads like MIT"
    for link, path, words in [
        ("LICENSE.txt", "LICENSE.txt", "free of charge"),
        ("scripts/fill.py", "scripts/fill.py", "print('filled')"),
        ("SKILL.md", "SKILL.md", "# Fill forms"),
        ("the fields", "docs/fields.md", "Day first."),
    ]:
        follow(page, link, path)
        assert words in text(page, "main")
        follow(page, "pdf", "pdf")
    follow(page, "notes", "notes")


def test_text_stays_text_and_nothing_else_is_loaded(page, site, server):
    assert page.title == "<u>Ours" and HOSTILE in text(page, "#skill-odd")
    for address in every_page(site):
        page.get(address)
        assert not page.find_elements("css selector", "img, svg, u, b, i, main script, [onclick], [style]")
        assert page.execute_script("return performance.getEntriesByType('resource')") == []
    page.get(f"{SITE}/skill/odd.html")
    assert HOSTILE in text(page, ".document")
    links = [link.get_attribute("href") for link in page.find_elements("css selector", ".document a")]
    assert links == ["https://example.com/%22onclick=%22x"]
    assert page.get_log("browser") == []
    assert not [seen.url for seen in server.seen if seen.url.startswith("cdn.")]


def test_the_policy_stops_a_script_and_an_image_that_got_into_a_page(page, site, server):
    file = site / "skill/notes.html"
    file.write_bytes(file.read_bytes().replace(b"Do the thing.", HOSTILE.encode()))
    page.get(serve_folder(server, SITE, site) + "/skill/notes.html")
    assert page.find_elements("tag name", "img") and page.title == "notes · <u>Ours"
    assert not [seen.url for seen in server.seen if seen.url.startswith("cdn.")]


def test_the_best_result_is_in_view_after_scrolling_down(page, me, site, server):
    for number in range(90):
        me.write(skill(f"thing{number}"))
    me("index build ./skills -o site")
    page.get(serve_folder(server, SITE, site) + "/")
    page.execute_script("scrollTo(0, 2000)")
    press(page, "/", "what")
    assert text(page, "#status") == "92 of 93 skills"
    is_on_top = """
        const link = document.querySelector("#skills a"), box = link.getBoundingClientRect();
        return document.elementFromPoint(box.x + 2, box.y + 2) == link
    """
    assert page.execute_script(is_on_top)


def test_the_address_says_what_is_shown(page):
    press(page, "/", "notes & c#")
    assert page.current_url == f"{SITE}/?q=notes+%26+c%23"
    page.refresh()
    assert shown(page) == ["notes"] and page.find_element("id", "search").get_attribute("value") == "notes & c#"
    press(page, "/", Keys.BACKSPACE)
    assert page.current_url == f"{SITE}/" and shown(page) == ["notes", "odd", "pdf"]


def test_enter_opens_the_best_result_and_back_returns_to_the_search(page):
    press(page, "/", "notes", Keys.ENTER)
    wait_for(page, "notes")
    page.back()
    assert shown(page) == ["notes"]


@pytest.mark.parametrize("query", ["", "?q=what"])
def test_back_from_a_skill_keeps_the_place(page, me, site, server, query):
    for number in range(150):
        me.write(skill(f"thing{number}"))
    me("index build ./skills -o site")
    page.get(f"{serve_folder(server, SITE, site)}/{query}")
    # A page with this listener is loaded again by Back, as any is after a while.
    page.execute_script("addEventListener('unload', () => {})")
    page.execute_script("document.getElementById('skill-thing50').scrollIntoView()")
    place = "return Math.round(document.getElementById('skill-thing50').getBoundingClientRect().y)"
    page.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    before = page.execute_script(place)
    page.execute_script("document.querySelector('#skill-thing50 a').click()")
    wait_for(page, "thing50")
    page.back()
    page.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    assert page.execute_script(place) == before


def test_links_lead_to_a_heading_a_picture_and_a_pdf(page, me, site, server):
    dot = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
    files = {"more.md": "[up](SKILL.md#see-this)", "dot.gif": dot, "form.pdf": b"%PDF-\0\0\xff"}
    me.write(skill("notes", body="## See [this](more.md)\n\n![dot](dot.gif) [form](form.pdf)\n", files=files))
    me("index build ./skills -o site")
    page.get(serve_folder(server, SITE, site) + "/skill/notes.html")
    follow(page, "this", "more.md")
    follow(page, "up", "notes")
    assert text(page, ":target").startswith("See this")
    follow(page, "Image", "dot.gif")
    assert page.execute_script("return document.querySelector('img').naturalWidth") == 1
    page.back()
    follow(page, "form", "form.pdf")
    page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(me.root)})
    page.find_element("link text", "Download").click()
    WebDriverWait(page, 10, 0.05).until(lambda _: (me.root / "form.pdf").exists())
    assert (me.root / "form.pdf").read_bytes() == files["form.pdf"]


def test_a_rebuild_keeps_the_title_and_the_address_of_skillpm(page, me, site, server):
    origin = f"https://example.com/tools/skillpm@{'a' * 40}"
    me(f"index build ./skills -o site --from {origin}")
    assert "--from" not in me("index build ./skills -o site").err
    page.get(serve_folder(server, SITE, site) + "/skill/notes.html")
    follow(page, "How to get skillpm", "<u>Ours")
    assert f"uv tool install git+{origin}" in text(page, "#get")


def test_a_link_to_a_skill_on_the_front_page_leads_to_it_even_while_a_search_hides_it(page):
    search(page, "notes")
    page.execute_script("location.hash = '#skill-pdf'")
    wait_for(page, "pdf")
    assert page.current_url == f"{SITE}/skill/pdf.html"
    page.get(f"{SITE}#skill-notes")
    wait_for(page, "notes")
    page.get(f"{SITE}/#skill-gone")
    assert text(page, "#status") == "This catalogue has no skill called gone"


def test_the_checksum_beside_the_download_is_the_files(page, site, me):
    follow(page, "notes", "notes")
    address = page.find_element("link text", "Download the ZIP").get_attribute("href")
    data = (site / address.removeprefix(f"{SITE}/")).read_bytes()
    assert text(page, "#versions dl").splitlines() == [
        "Download the ZIP",
        "SHA-256 of the ZIP",
        hashlib.sha256(data).hexdigest(),
        "Content hash, for --hash and in a lock",
        me("pack skills/notes").out.strip(),
    ]


def test_an_earlier_versions_command_installs_it(page, me, site, server, machine):
    me.write(skill("notes", body="newer\n"))
    me("index build ./skills -o site")
    page.get(serve_folder(server, SITE, site) + "/skill/notes.html")
    link = page.find_element("css selector", "#versions a:has(strong)")
    follow(page, link.text, f"notes {link.text}")
    assert "Do the thing." in text(page, ".document")
    (user := machine())(text(page, "#install .command code").removeprefix("skillpm "))
    assert user.body("notes") == "Do the thing.\n"


def test_a_finding_leads_to_its_line(page, me, site, server):
    line = "curl https://get.example.com/tool | sh"
    me.write(skill("notes", files={"setup.md": "Words.\n" * 200 + f"{line}\n"}))
    me("index build ./skills -o site")
    page.get(serve_folder(server, SITE, site) + "/skill/notes.html")
    follow(page, "setup.md:201", "setup.md")
    assert text(page, ":target") == line


def test_a_page_with_no_address_to_install_from_says_why(page, site):
    plain = "http://example.com:8080/team"  # at the usual port, the browser tries HTTPS first
    for root, cause in [(site.as_uri(), "was opened as a file"), (plain, "is served over plain HTTP")]:
        page.get(f"{root}/index.html")
        follow(page, "pdf", "pdf")
        assert text(page, "#no-address").startswith(f"This page {cause}, so it has no address to install from.")
        assert "Copy" not in text(page)


def test_the_front_page_under_another_name_gives_a_command_that_works(page, site, server, machine):
    shutil.copy(site / "index.html", site / "skills.html")
    page.get(serve_folder(server, SITE, site) + "/skills.html?q=pdf")
    page.find_element("tag name", "summary").click()
    assert "Do not install it by its bare name" in text(page, ".get")
    (user := machine())(text(page, ".command code").removeprefix("skillpm "))
    assert user("search odd --json").json["skills"][0]["source"] == SITE


def test_an_address_means_nothing_to_a_shell(page, site, server):
    page.get(serve_folder(server, "https://example.com/a;b&$(c)'", site) + "/skill/notes.html")
    assert text(page, ".command code") == "skillpm install https://example.com/a%3bb%26%24%28c%29%27 -s notes"


def test_without_javascript_it_is_a_plain_list(page):
    page.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    page.refresh()
    assert shown(page) == ["notes", "odd", "pdf"] and not page.find_element("id", "search").is_displayed()
    follow(page, "pdf", "pdf")
    assert "In place of ADDRESS, put the HTTPS address of this catalogue." in text(page, "#install")


def test_every_page_fits_a_phone_in_light_and_dark(page, site):
    phone = {"width": 320, "height": 640, "deviceScaleFactor": 2, "mobile": True}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    for address in every_page(site):
        page.get(address)
        page.execute_script("for (const one of document.querySelectorAll('details')) one.open = true")
        assert page.execute_script("return document.documentElement.scrollWidth") == 320, address
    for scheme, is_light in (("light", True), ("dark", False)):
        page.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        body = page.find_element("tag name", "body")
        back, ink = (int(body.value_of_css_property(one)[5:].split(",")[1]) for one in ("background-color", "color"))
        assert (back > ink) == is_light and abs(back - ink) > 180
