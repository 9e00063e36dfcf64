"""The catalogue page, in a real browser."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.builders import Exe, skill
from tests.support.server import serve_folder

HOSTILE = "</p><script>document.title='run'</script><img src=//cdn.example.com/x onerror=alert(1)> {title} &amp;"
NEEDED = bool(os.environ.get("CI"))


@pytest.fixture
def page(me, server, tmp_path):
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        (pytest.fail if NEEDED else pytest.skip)("needs chromium and chromedriver")
    me.write(skill("pdf", extra="allowed-tools: Bash(<b>:*)\n", files={"scripts/fill.py": Exe("x")}) | skill("notes"))
    me.write({"skills/odd/SKILL.md": f'---\nname: odd\ndescription: "{HOSTILE} {"w" * 300}"\n---\nx'})
    me.write({"skills/odd/<i onclick=x>.md": ""})
    me("index build ./skills -o site --title '<u>Ours'")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", f"proxy-server=127.0.0.1:{server.port}"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as page:
        serve_folder(server, "http://127.0.0.1/team", me.project / "site")
        page.get(f"http://127.0.0.1:{server.port}/team/")
        yield page


def shown(page):
    return [one.text for one in page.find_elements("tag name", "h2") if one.is_displayed()]


def test_search_and_copy_by_keyboard_give_a_command_that_installs(page, machine):
    page.execute_cdp_cmd("Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
    assert shown(page) == ["notes", "odd", "pdf"]
    ActionChains(page).send_keys("/", "p").perform()
    assert shown(page) == ["pdf", "odd"]
    ActionChains(page).send_keys("DFs fill").perform()
    assert shown(page) == ["pdf"] and page.find_element("id", "status").text == "1 of 3 skills"
    ActionChains(page).send_keys(Keys.TAB, Keys.TAB, Keys.ENTER).perform()
    WebDriverWait(page, 10, 0.05).until(lambda _: page.switch_to.active_element.text == "Copied")
    ActionChains(page).send_keys(Keys.TAB, Keys.ENTER).perform()
    text = page.find_element("id", "skill-pdf").text
    assert all(part in text for part in ("has scripts", "Bash(<b>:*)", "tokens always", "scripts/fill.py"))
    (user := machine())(page.execute_script("return navigator.clipboard.readText()").removeprefix("skillpm "))
    assert user.installed() == ["pdf"]


def test_text_stays_text_and_nothing_else_is_loaded(page):
    assert page.title == "<u>Ours" and HOSTILE in page.find_element("id", "skill-odd").text
    assert not page.find_elements("css selector", "img, u, b, i, main script")
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.get_log("browser") == []


def test_it_fits_a_phone_in_light_and_dark(page):
    phone = {"width": 320, "height": 640, "deviceScaleFactor": 2, "mobile": True}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    page.execute_script("for (const one of document.querySelectorAll('details')) one.open = true")
    assert page.execute_script("return document.documentElement.scrollWidth") == 320
    for scheme, is_light in (("light", True), ("dark", False)):
        page.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        body = page.find_element("tag name", "body")
        back, text = (int(body.value_of_css_property(one)[5:].split(",")[1]) for one in ("background-color", "color"))
        assert (back > text) == is_light and abs(back - text) > 180
