"""An HTML report, as a test reads it."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def drawing(self):
        [source] = [attributes["src"] for tag, attributes in self.tags if tag == "img"]
        svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        return " ".join(ElementTree.fromstring(svg).itertext())
