"""The Author page's edits with no browser. It keeps the text and the selection, as a page does."""

import html
import json
import re

import pytest

from studio.access.links import owner_sign_in_path
from tests.support.documents import text_of

AUTHOR = "/factories/test-factory/author/"


class Desk:
    def __init__(self, client):
        self.client = client

    def open(self, resource, text=None, *, is_saved=False):
        self.kind, self.text, self.selection = resource.kind, text or text_of(resource), ""
        self.opened_as = resource.name if is_saved else ""
        return self.send()

    @property
    def form(self):
        names = ("kind", "text", "selection", "opened_as")
        return {name: getattr(self, name) for name in names}

    @property
    def document(self):
        return json.loads(self.text)

    def send(self, op=None, **arguments):
        """`op` is a name, or a whole operation."""
        whole = {"op": op} if isinstance(op, str) else op
        asked = {"op": json.dumps(whole | arguments)} if op else {}
        reply = self.client.post(AUTHOR + "edit/", self.form | asked)
        assert reply.status_code == 200
        answer = self.answer = reply.json()
        if change := answer.get("change"):
            units = self.text.encode("utf-16-le")
            head, tail = units[: 2 * change["from"]], units[2 * change["to"] :]
            self.text = head.decode("utf-16-le") + change["insert"] + tail.decode("utf-16-le")
        self.selection, self.html = answer.get("selection", ""), answer.get("html", "")
        self.context = reply.context
        return self

    def select(self, *activities, **rest):
        self.selection = json.dumps({"chosen": activities, **rest})
        return self.send()

    def tab(self, name):
        return self.send("tab", name=name)

    @property
    def labels(self):
        return list(map(html.unescape, re.findall(r'<label for="\w+">(.*?)</label>', self.html)))

    def set(self, label, value, nth=0):
        """Type into, or choose from, the control with that label."""
        control = re.findall(
            rf'<label for="(\w+)">{re.escape(html.escape(label))}</label>', self.html
        )[nth]
        asked = re.search(rf'id="{control}"[^>]* data-op="([^"]*)"', self.html)[1]
        return self.send(json.loads(html.unescape(asked)), value=value)

    def press(self, words, nth=0):
        buttons = re.findall(r'<button [^>]*data-op="([^"]*)"(.*?)</button>', self.html, re.S)
        asked = [each for each, rest in buttons if words in html.unescape(rest)][nth]
        return self.send(json.loads(html.unescape(asked)))


@pytest.fixture
def desk(client, world):
    world.save()
    client.get(owner_sign_in_path())
    return Desk(client)
