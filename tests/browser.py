"""Opens the pages in headless Chromium, through Playwright."""

import subprocess

from playwright.sync_api import sync_playwright

from support import PATIENCE, ROOT, CommandTest

# The pages are offline, and the browser has no reason to reach the network either.
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Tab:
    """A page, and its `complaints`: console messages, exceptions, dialogs, and requests for anything but itself.

    The pages draw on the frame after an event, so each action waits for that frame.
    """

    def __init__(self, page):
        self.page, self.url, self.complaints = page, "", []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", lambda message: self.complaints.append(f"console {message.type}: {message.text}"))
        page.on("pageerror", lambda error: self.complaints.append(f"exception: {error.message}"))
        page.on("dialog", self.on_dialog)
        page.on("request", self.on_request)

    def on_dialog(self, dialog):
        self.complaints.append(f"{dialog.type}: {dialog.message}")
        dialog.dismiss()

    def on_request(self, request):
        if not request.url.startswith((self.url, "data:")):
            self.complaints.append(f"request: {request.url}")

    def open(self, path):
        self.url = path.resolve().as_uri()
        self.page.goto(self.url)
        self.run(NEXT_FRAME)

    def run(self, script):
        return self.page.evaluate(script)

    def each(self, selector, expression):
        """The expression's value for each element `e` that matches."""
        return self.page.locator(selector).evaluate_all(f"(all) => all.map((e) => {expression})")

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def text(self, selector="main"):
        return "\n".join(self.page.locator(selector).all_inner_texts())

    def spot(self, selector, across, index=0):
        """The element, and the point at half its height that is the given share of the way across it."""
        matches = self.page.locator(selector)
        # Playwright would wait for the element to appear, and so take until the timeout to fail.
        assert index < matches.count(), f"too few elements match {selector}"
        box = matches.nth(index).bounding_box()
        return matches.nth(index), {"x": across * box["width"], "y": box["height"] / 2}

    def hover(self, selector, across=0.5):
        element, position = self.spot(selector, across)
        element.hover(position=position)
        self.run(NEXT_FRAME)

    def click(self, selector, across=0.5, index=0):
        element, position = self.spot(selector, across, index)
        element.click(position=position)
        self.run(NEXT_FRAME)

    def drag(self, selector, start, end):
        (element, source), (_, target) = self.spot(selector, start), self.spot(selector, end)
        element.drag_to(element, source_position=source, target_position=target)
        self.run(NEXT_FRAME)

    def press(self, key):
        self.page.keyboard.press(key)
        self.run(NEXT_FRAME)

    def type(self, selector, words):
        self.click(selector)
        self.page.keyboard.insert_text(words)
        self.run(NEXT_FRAME)


class PageTest(CommandTest):
    """The tests of a class share a browser. Each has a tab of its own, and fails if a page complains."""

    @classmethod
    def setUpClass(cls):
        program = subprocess.run([ROOT / "tools/chromium"], stdout=subprocess.PIPE, text=True, check=True).stdout
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=program.strip(), args=FLAGS, timeout=PATIENCE * 1000)
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        super().setUp()
        self.tab = Tab(self.enterContext(self.browser.new_page(viewport={"width": 1280, "height": 900})))

    def tearDown(self):
        self.tab.run(NEXT_FRAME)
        self.assertEqual(self.tab.complaints, [])

    def open(self, folder):
        self.tab.open(self.folder / folder / "index.html")
        return self.tab
