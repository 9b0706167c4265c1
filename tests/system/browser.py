"""Headless Chromium, driven through chromedriver by the W3C WebDriver protocol."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from http.client import HTTPConnection

CHROMIUM = shutil.which("chromium")
DRIVER = shutil.which("chromedriver")
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
TAB, ENTER, SHIFT, RIGHT, HOME = "\ue004", "\ue007", "\ue008", "\ue014", "\ue011"


class Browser:
    def __init__(self, width=1440, height=900):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.driver = subprocess.Popen([DRIVER, "--port=0"], stdout=subprocess.PIPE, text=True)
        self.session = "/session"
        try:
            started = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
            self.port = int(next(filter(None, started))[1])
            flags = ["--headless", "--disable-dev-shm-usage", f"--user-data-dir={self.profile.name}"]
            if os.geteuid() == 0:
                flags.append("--no-sandbox")  # Chromium has no sandbox for root.
            wanted = {
                "goog:chromeOptions": {"binary": CHROMIUM, "args": flags},
                "goog:loggingPrefs": {"browser": "ALL"},
            }
            self.session += "/" + self.call("", capabilities={"alwaysMatch": wanted})["sessionId"]
            self.resize(width, height)
        except BaseException:
            self.close()
            raise

    def close(self):
        with self.profile, self.driver:
            try:
                if self.session != "/session":
                    self.call("", "DELETE")
            finally:
                self.driver.terminate()

    def call(self, path, method="POST", **body):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, self.session + path, json.dumps(body) if method == "POST" else None)
        with connection.getresponse() as response:
            value = json.load(response)["value"]
        connection.close()
        if response.status != 200:
            raise AssertionError(f"{path} {body}: {value['message']}")
        return value

    def emulate(self, what, **settings):
        self.call("/goog/cdp/execute", cmd=f"Emulation.{what}", params=settings)

    def resize(self, width, height):
        self.emulate("setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def run(self, script, *arguments):
        return self.call("/execute/sync", script=script, args=arguments)

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not self.run(f"return Boolean({condition})"):
            assert time.monotonic() < deadline, f"never true: {condition}"
            time.sleep(0.02)

    def find(self, selector):
        return self.call("/element", using="css selector", value=selector)

    def texts(self, selector):
        """Of the elements that are shown."""
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return self.run(script + ".map(e => e.textContent)", selector)

    def click(self, selector):
        self.call(f"/element/{self.find(selector)[ELEMENT]}/click")

    def fill(self, selector, text):
        """Types over what the field holds."""
        self.call(f"/element/{self.find(selector)[ELEMENT]}/value", text="\ue009a\ue000" + text)

    def press(self, *chords):
        """The keys of each chord go down together."""
        steps = [{"type": kind, "value": key} for chord in chords for kind in ("keyDown", "keyUp") for key in chord]
        self.call("/actions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def drag(self, selector, start, end):
        """Between two distances from the element's centre, in pixels to the right."""
        first, last = ({"type": "pointerMove", "origin": self.find(selector), "x": x, "y": 0} for x in (start, end))
        steps = [first, {"type": "pointerDown", "button": 0}, last, {"type": "pointerUp", "button": 0}]
        self.call("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def complaints(self):
        """What the console has said since the last call."""
        return [entry["message"] for entry in self.call("/se/log", type="browser")]
