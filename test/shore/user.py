"""Use the page as an operator does."""

import time

from aas_ros.benchmarks.shore_rig import set_screen

PATIENCE = 90  # seconds; only a failing test waits this long


def poll(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return value


class Operator:
    """`wait_for(condition, what)` keeps the rest of the test running meanwhile."""

    def __init__(self, browser, address, wait_for=poll, screen=(390, 760)):
        self.browser, self.wait_for = browser, wait_for
        set_screen(browser, *screen)
        browser.get(address)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.offsetHeight).map(e => e.innerText)"
        return "\n".join(self.browser.execute_script(script, selector))

    def see(self, selector, text):
        self.wait_for(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def press(self, selector):
        (button,) = self.wait_for(lambda: self.all(f"{selector}:enabled"), f"{selector} to be enabled")
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
        button.click()

    def on_screen(self, bounds, x, y):
        """Where a point in metres is drawn, judged only from the drawn outline of a lake with these bounds."""
        west, south, east, north = bounds
        box = self.browser.execute_script("return document.getElementById('water').getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] * (x - west) / (east - west), box["y"] + box["height"] * (north - y) / (
            north - south
        )

    def touch(self, *moments):
        """Each moment lists where the fingers are on the screen."""
        for number, fingers in enumerate([*moments, []]):
            kind = "touchStart" if not number else "touchMove" if fingers else "touchEnd"
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
