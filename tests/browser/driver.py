"""A person at a browser."""

from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

PATIENCE = 120_000  # milliseconds; it ends a hang, and says nothing about speed
# The canvas is one picture, so tests ask it where things are, and then use the real mouse.
_LOCATE = """(root, [name, part]) => {
    const { canvas } = root;
    const named = [...canvas.nodes.values(), ...canvas.frames];
    const node = (wanted) => named.find((each) => each.name === wanted);
    let point;
    if (Array.isArray(name)) {
        const [from, to] = name.map(node);
        const edge = canvas.edges.find((e) => e.source === from.id && e.target === to.id);
        const [x, y] = edge.course[part];
        point = { x, y };
    } else point = { x: node(name).x, y: node(name).y + (part === "foot" ? node(name).h / 2 : 0) };
    const [frame, at] = [canvas.stage.getBoundingClientRect(), canvas.network.canvasToDOM(point)];
    return [frame.left + at.x, frame.top + at.y];
}"""


class Visitor:
    def __init__(self, browser, server, **options):
        self.server = server
        self.problems = []
        self.context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
        self.context.set_default_timeout(PATIENCE)
        self.context.on("request", self._note_outside_request)
        self.context.on("weberror", lambda error: self.problems.append(str(error.error)))
        self.page = self.context.new_page()

    def open(self, path="", **query):
        self.page.goto(f"{self.server.url}/{path}?{urlencode(query)}")
        self.page.locator("h1.cairn-heading").wait_for()
        self.settle()

    def go(self, title):
        self.page.get_by_test_id("stHeader").get_by_role("link", name=title).click()
        expect(self.page.locator("h1.cairn-heading")).to_have_text(title)
        self.settle()

    def settle(self):
        expect(self.page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )
        expect(self.page.locator('[data-stale="true"]')).to_have_count(0)

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).locator("visible=true").first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    @property
    def canvas(self):
        return Canvas(self.page)

    def check_nothing_went_wrong(self):
        assert self.problems == []
        assert self.page.get_by_test_id("stException").count() == 0

    def _note_outside_request(self, request):
        address = urlsplit(request.url)
        if address.scheme.startswith(("http", "ws")) and address.hostname != "127.0.0.1":
            self.problems.append(f"asked another host: {request.url}")

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.context.close()


class Canvas:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".cairn-canvas[data-nodes]").last
        self.root.wait_for()

    def read(self, expression):
        return self.root.evaluate(f"({{ canvas }}) => {expression}")

    def names(self):
        return set(self.read("[...canvas.nodes.values()].map((node) => node.name)"))

    def where(self, name, part="middle"):
        """A node or a group by its name, or an edge by the names of its ends."""
        return self.root.evaluate(_LOCATE, [list(name) if isinstance(name, tuple) else name, part])

    def spot(self, across, down):
        box = self.root.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def click(self, name, part="middle"):
        self.page.mouse.click(*self.where(name, part))

    def add(self, name, across, down):
        self.page.mouse.dblclick(*self.spot(across, down))
        self.type(name)

    def rename(self, old, new):
        self.page.mouse.dblclick(*self.where(old))
        self.type(new)

    def type(self, text):
        self.page.locator(".cairn-name").fill(text)
        self.page.keyboard.press("Enter")

    def connect(self, source, target):
        self.page.mouse.move(*self.where(source))
        self.drag(self.where(source, "foot"), self.where(target))

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()

    def saved(self):
        expect(self.root.get_by_role("status")).to_have_text("Saved")
