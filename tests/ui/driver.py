"""A person at a page, with no browser. An exception in the page fails the test."""

import html
import re
from urllib.parse import parse_qsl

from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Block, Widget

CANVAS = "last-canvas"


def plain(text):
    """Undoes `literal`."""
    return re.sub(r"\\(.)", r"\1", text).replace("\u2060", "")


def _words(element):
    proto = element.proto
    if element.type == "html":
        return html.unescape(re.sub(r"<[^>]*>", " ", proto.body))
    if element.type in ("text", "code"):
        return element.value
    parts = (getattr(proto, field, "") for field in ("label", "body", "text"))
    return plain(" ".join(filter(None, parts)))


class Page:
    def __init__(self, script, name="home", **query):
        self.app = AppTest.from_file(script, default_timeout=120)
        self._tabs = {}
        self.go(name, **query)

    def go(self, name, **query):
        self.app.query_params = {key: str(value) for key, value in query.items()}
        self.app.switch_page(f"pages/{name}.py")
        self.run()

    def run(self):
        for key, label in self._tabs.items():  # AppTest does not keep a tab open
            self.app.session_state[key] = label
        self.app.run()
        assert not self.app.exception, self.app.exception[0].message

    def open_tab(self, key, label):
        self._tabs[key] = label
        self.run()

    def widget(self, label):
        """The one with this label, or else the first whose label starts so."""
        widgets = [(plain(getattr(w, "label", "")), w) for w in self.app if isinstance(w, Widget)]
        found = [w for name, w in widgets if name == label]
        found += [w for name, w in widgets if name.startswith(label)]
        assert found, f"No “{label}” among {[name for name, _ in widgets]}"
        return found[0]

    def fill(self, label, value):
        """For a field of a form, which is sent with its button."""
        widget = self.widget(label)
        assert not widget.disabled
        widget.set_value(value)

    def set(self, label, value):
        self.fill(label, value)
        self.run()

    def click(self, label):
        self.set(label, True)

    def follow(self, words):
        link = next(each for each in self.app.page_link if words in plain(each.value)).proto
        self.go(link.page or "home", **dict(parse_qsl(link.query_string)))

    def sees(self, *phrases):
        text = self.text
        for phrase in phrases:
            assert phrase in text, f"“{phrase}” is not in:\n{text}"

    @property
    def text(self):
        return "\n".join(_words(each) for each in self.app if not isinstance(each, Block))

    @property
    def title(self):
        top = next(each for each in self.app.html if "<h1" in each.proto.body)
        return _words(top).strip()

    @property
    def buttons(self):
        return [plain(button.label) for button in self.app.button]

    @property
    def errors(self):
        return " ".join(plain(error.value) for error in self.app.error)

    @property
    def badges(self):
        """What the canvas that was drawn last shows on each node."""
        return {node["id"]: node.get("badge") for node in self.app.session_state[CANVAS]["nodes"]}
