"""Drives headless Chromium through its DevTools pipe, which takes no library and no socket."""

import base64
import contextlib
import json
import os
import select
import subprocess
import tempfile

from support import PATIENCE, ROOT, CommandTest

FLAGS = [
    *("--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-pipe", "--disable-dev-shm-usage"),
    *("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    """One tab. `complaints` collects console messages, exceptions, dialogs, and requests for anything but the page."""

    def __init__(self):
        program = subprocess.run([ROOT / "tools/chromium"], stdout=subprocess.PIPE, text=True, check=True).stdout
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        self.log = os.path.join(self.profile.name, "browser.log")
        # Chromium reads descriptor 3, and writes 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >"$0" 2>&1', self.log, program.strip(), *flags]
        self.process = subprocess.Popen([*command, "about:blank"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.received, self.serial, self.session, self.loaded, self.complaints = b"", 0, {}, False, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        self.session = {}
        with contextlib.suppress(OSError):
            self.call("Browser.close")
        self.process.communicate(timeout=PATIENCE)
        self.profile.cleanup()

    def send(self, method, **params):
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        return self.serial

    def receive(self):
        while b"\0" not in self.received:
            ready = select.select([self.process.stdout], [], [], PATIENCE)[0]
            if not ready or not (chunk := os.read(self.process.stdout.fileno(), 1 << 20)):
                with open(self.log, errors="replace") as log:
                    raise OSError(f"Chromium stopped answering:\n{log.read()[-2000:]}")
            self.received += chunk
        raw, self.received = self.received.split(b"\0", 1)
        message = json.loads(raw)
        event, params = message.get("method"), message.get("params")
        self.loaded |= event == "Page.loadEventFired"
        if event == "Page.javascriptDialogOpening":
            self.send("Page.handleJavaScriptDialog", accept=False)
        fetched = event == "Network.requestWillBeSent" and not params["request"]["url"].startswith((self.url, "data:"))
        noisy = (
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        )
        if fetched or event in noisy:
            self.complaints.append(params)
        return message

    def call(self, method, **params):
        serial = self.send(method, **params)
        while (message := self.receive()).get("id") != serial:
            pass
        assert "error" not in message, message
        return message["result"]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, path):
        self.url, self.loaded = path.resolve().as_uri(), False
        self.call("Page.navigate", url=self.url)
        while not self.loaded:
            self.receive()
        self.run(NEXT_FRAME)

    def run(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply["exceptionDetails"]
        return reply["result"].get("value")

    def each(self, selector, expression):
        """The expression's value for each element `e` that matches."""
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector="main"):
        return "\n".join(self.each(selector, "e.innerText"))

    def point(self, selector, across=0.5, index=0):
        element = f"document.querySelectorAll({json.dumps(selector)})[{index}]"
        self.run(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = self.run(f"{element}.getBoundingClientRect().toJSON()")
        return {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}

    def mouse(self, *events):
        for kind, point in events:
            self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", button="left", clickCount=1, **point)
        self.run(NEXT_FRAME)

    def hover(self, selector, across=0.5):
        self.mouse(("Moved", self.point(selector, across)))

    def click(self, selector, across=0.5, index=0):
        point = self.point(selector, across, index)
        self.mouse(("Pressed", point), ("Released", point))

    def drag(self, selector, start, end):
        start, end = self.point(selector, start), self.point(selector, end)
        self.mouse(("Pressed", start), ("Moved", end), ("Released", end))

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)

    def type(self, selector, words):
        self.click(selector)
        self.call("Input.insertText", text=words)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


class PageTest(CommandTest):
    """The tests of a class share a browser, and each fails if a page complains."""

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.browser.run(NEXT_FRAME)
        complaints, self.browser.complaints = self.browser.complaints, []
        self.assertEqual(complaints, [])

    def open(self, folder):
        self.browser.open(self.folder / folder / "index.html")
        return self.browser
