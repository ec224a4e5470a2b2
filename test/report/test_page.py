"""The page in a real browser."""

import base64
import os
import re
import shutil

import pytest

from aas_ros.report.findings import Heading, Source, findings
from aas_ros.report.results import write_folder
from test.report.outcomes import NAMES, on_a_grid, with_awkward_names, write_with_text

webdriver = pytest.importorskip("selenium.webdriver")
QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not (program and (driver := shutil.which("chromedriver"))):
        pytest.skip("Chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = [*QUIET.split(), "window-size=1100,1200", f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options=options, service=webdriver.ChromeService(driver)) as chrome:
        yield chrome


def show(browser, outcome, folder, text="North Bay"):
    browser.get(write_with_text(outcome, folder, text).as_uri())
    return lambda selector: browser.find_elements("css selector", selector)


def point_at(browser, element):
    webdriver.ActionChains(browser, duration=0).move_to_element(element).perform()
    return browser.find_element("id", "tip").text


def test_the_answer_comes_first_and_pointing_shows_an_interval(browser, tmp_path):
    outcome = on_a_grid()
    search, find = outcome.targets[0].estimate, show(browser, outcome, tmp_path)
    answer = find(".answer")[0]
    assert answer.text.startswith(f"Mean oxygen is below 6 mg/L in {search.flagged.sum()} of 15 regions; ")
    assert find("h1")[0].text == "North Bay" and answer.rect["y"] < 300
    text = find("main")[0].text
    assert "rejected: lone spike" in text and "could lie unseen" in text and not re.search("pass(es)? the limit", text)

    south_west, north_east = (find(f'[data-tip^="Region {name}:"]')[0] for name in (1, 15))
    assert north_east.rect["x"] > south_west.rect["x"] and north_east.rect["y"] < south_west.rect["y"]
    tip = point_at(browser, north_east)
    assert tip.startswith("Region 15: flagged")
    shown = map(float, re.search(r"90% interval: (\S+) to (\S+)", tip).groups())
    assert list(shown) == pytest.approx([end[14] for end in (search.low, search.high)], abs=0.006)
    assert point_at(browser, find("h1")[0]) == ""

    bar, label = find(".regions .scale")[0], find(".regions .scale span")[0]
    assert bar.rect["width"] / north_east.rect["width"] == pytest.approx(float(label.text.split()[0]) / 40, rel=0.03)
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []


def test_awkward_names_are_shown_and_never_run(browser, tmp_path):
    find = show(browser, with_awkward_names(), tmp_path, NAMES[0])
    assert sorted(cell.text for cell in find(".listing tbody th")) == sorted(NAMES)
    for name, region in zip(NAMES, find(".cells path"), strict=True):
        assert point_at(browser, region).startswith(f"{name}: ")
    assert browser.title == f"{NAMES[0]}: report"
    assert not find("img") and len(find("script")) == 1


def test_every_row_prints_and_a_long_name_fits_a_phone(browser, tmp_path):
    outcome = on_a_grid(cell=10)
    page = write_folder(findings(outcome, Source(("sonde_export_" * 18 + ".csv",))), tmp_path, Heading())
    browser.get(page.as_uri())
    visible = "return [...document.querySelectorAll('.listing tbody tr')].filter(row => row.offsetHeight).length"
    assert browser.execute_script(visible) == 10 and len(outcome.regions) > 200
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    printed = browser.execute_script(visible)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert printed == len(outcome.regions)
    assert 4 <= len(re.findall(rb"/Type /Page\b", base64.b64decode(browser.print_page()))) <= 10
    browser.find_element("css selector", "button").click()
    assert browser.execute_script(visible) == len(outcome.regions)

    phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    width = browser.execute_script("return document.documentElement.scrollWidth")
    answer, name = (browser.find_element("css selector", selector).rect for selector in (".answer", ".file"))
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 375 and answer["y"] + answer["height"] < 400 and name["height"] < 30
