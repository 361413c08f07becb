"""Headless Firefox, driven over WebDriver as a person would use it: by labels, clicks and keys."""

import base64
import http.client
import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

from tests.support.cluster import PATIENCE, eventually

TAB, ENTER, ESCAPE = "\ue004", "\ue007", "\ue00c"
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"

# The first visible control whose label starts with the argument. An open dialog hides the rest.
FIND = """
const [wanted, selector] = arguments;
const within = [...document.querySelectorAll("dialog[open]")].pop() ?? document;
const name = (each) => (each.ariaLabel ?? (each.labels?.[0] ?? each).innerText).trim();
const shown = [...within.querySelectorAll(selector)].filter((each) => each.checkVisibility());
return shown.find((each) => name(each) === wanted)
  ?? shown.find((each) => name(each).startsWith(wanted));
"""
WATCH = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
"""


class WebDriverError(Exception):
    pass


class Browser:
    def __init__(self, folder):
        assert "CLEAVE_BROWSER" in os.environ, "Run these with ./run test, which installs Firefox."
        prefix = Path(os.environ["CLEAVE_BROWSER"])
        self.downloads = folder / "downloads"
        self.downloads.mkdir()
        self.log = folder / "geckodriver.log"
        environment = {"HOME": str(folder), "LD_LIBRARY_PATH": str(prefix / "lib")}
        command = [prefix / "bin" / "geckodriver", "--port=0", f"--profile-root={folder}"]
        with self.log.open("w") as log:
            self.driver = subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, start_new_session=True
            )
        # Firefox's calls to its maker go to this port, which refuses them.
        self.dead_end = socket.socket()
        self.dead_end.bind(("127.0.0.1", 0))
        self.path = "/session"
        try:
            found = eventually(
                lambda: re.search(r"Listening on (\S+)\n", self.log.read_text()), self.log.read_text
            )
            self.address = found[1]
            session = self.command("", capabilities={"alwaysMatch": self.capabilities(prefix)})
        except BaseException:
            self.close()
            raise
        self.path += "/" + session["sessionId"]
        self.resize(1280)

    def capabilities(self, prefix):
        proxy = f"127.0.0.1:{self.dead_end.getsockname()[1]}"
        return {
            "proxy": {"proxyType": "manual", "httpProxy": proxy, "sslProxy": proxy},
            "moz:firefoxOptions": {
                "binary": str(prefix / "bin" / "FirefoxApp" / "firefox"),
                "args": ["-headless"],
                "prefs": {
                    "network.proxy.allow_bypass": False,
                    "network.proxy.failover_direct": False,
                    "browser.download.folderList": 2,
                    "browser.download.dir": str(self.downloads),
                    "browser.download.alwaysOpenPanel": False,
                },
            },
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        os.killpg(self.driver.pid, signal.SIGKILL)
        self.driver.wait()
        self.dead_end.close()

    def command(self, path, method="POST", **body):
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        try:
            connection.request(
                method,
                self.path + path,
                json.dumps(body) if method == "POST" else None,
                {"Content-Type": "application/json"},
            )
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise WebDriverError(f"{value['error']}: {value['message']}")
        return value

    def script(self, body, *args):
        return self.command("/execute/sync", script=body, args=args)

    def open(self, url):
        self.command("/url", url="about:blank")
        self.command("/url", url=url)
        self.script(WATCH)

    def go(self, address):
        """Shows a page of the console that is open, and waits until all its parts have loaded."""
        self.script("document.querySelector('.page')?.remove(); location.hash = '#/-'")
        self.see("Not found")
        self.script(
            "document.querySelector('.page').remove(); location.hash = arguments[0]", address
        )
        self.until("document.querySelector('.page') && !document.querySelector('.loading')")

    def resize(self, width, height=900):
        self.command("/window/rect", width=width, height=height)

    def text(self, selector="body"):
        every = "[...document.querySelectorAll(arguments[0])]"
        # A script gives nothing if its page is replaced meanwhile.
        script = f"return {every}.map((each) => each.innerText).join('\\n')"
        return self.script(script, selector) or ""

    def until(self, condition):
        eventually(lambda: self.script(f"return !!({condition})"), self.text)

    def see(self, *texts, within="body"):
        for text in texts:
            eventually(
                lambda text=text: text in self.text(within),
                lambda text=text: f"{text!r} never appeared in:\n{self.text()}",
            )

    def control(self, label, selector):
        found = eventually(
            lambda: self.script(FIND, label, selector), lambda: f"no {label!r} in:\n{self.text()}"
        )
        return f"/element/{found[ELEMENT]}"

    def click(self, label):
        def clicked():
            try:
                self.command(self.control(label, "a, button, summary, input") + "/click")
            except WebDriverError as error:
                # The page that was left has been replaced meanwhile.
                if not str(error).startswith("stale element"):
                    raise
                return False
            return True

        eventually(clicked)

    def type(self, label, text):
        control = self.control(label, "input, textarea")
        self.command(control + "/clear")
        self.command(control + "/value", text=text)

    def choose(self, label, value):
        option = self.command(
            self.control(label, "select") + "/element",
            using="css selector",
            value=f"option[value={json.dumps(value)}]",
        )
        self.command(f"/element/{option[ELEMENT]}/click")

    def press(self, *keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.command("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def focused(self):
        return self.script("const at = document.activeElement; return at.ariaLabel ?? at.innerText")

    def tab_to(self, label):
        for _ in range(40):
            self.press(TAB)
            if self.focused().strip().startswith(label):
                return
        raise AssertionError(f"Tab never reached {label!r}")

    def download(self, label):
        """Clicks, and returns the text of the file that arrives."""
        self.click(label)

        def arrived():
            files = list(self.downloads.iterdir())
            whole = len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size > 0
            return whole and files[0]

        file = eventually(arrived, self.text)
        text = file.read_text()
        file.unlink()
        return text

    def faults(self):
        """The script errors and breaches of the content security policy since `open`."""
        return self.script("return window.faults ?? []")

    def screenshot(self, file):
        file.write_bytes(base64.b64decode(self.command("/moz/screenshot/full", "GET")))
