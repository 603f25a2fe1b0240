"""Reading a page as a person does, and sending its form as a browser does."""

import json
import re
from html.parser import HTMLParser

from django.db import connection
from django.test.utils import CaptureQueriesContext

HTMX = {"HX-Request": "true"}


class Page(HTMLParser):
    """`text` is what it says, `fields` what its forms would send untouched, and `buttons` where each leads."""

    def __init__(self, response):
        super().__init__()
        assert response.status_code == 200, response
        self.fields, self.buttons, self.invalid, self._parts = {}, {}, set(), []
        self._open = self._button = None
        self.feed(response.text)
        self.text = " ".join("".join(self._parts).split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag in ("dd", "dt", "td", "th", "li", "p"):
            self._parts.append(" ")
        if "is-invalid" in given.get("class", "").split():
            self.invalid.add(name)
        if tag == "input" and name and (kind not in ("checkbox", "radio") or "checked" in given):
            self.fields.setdefault(name, []).append(given.get("value", "on" * (kind == "checkbox")))
        elif tag in ("select", "textarea"):
            self._open = name and (tag, name)
        elif tag == "option" and self._open and ("selected" in given or self._open[1] not in self.fields):
            self.fields[self._open[1]] = [given["value"]]
        elif tag == "button" and "hx-get" in given:
            self._button = given["hx-get"], len(self._parts)

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None
        elif tag == "button" and self._button:
            url, start = self._button
            self.buttons[" ".join("".join(self._parts[start:]).split())] = url
            self._button = None

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.fields[self._open[1]] = [data.removeprefix("\n").replace("\n", "\r\n")]
        elif not self._open:
            self._parts.append(data)


def read(client, url):
    return Page(client.get(url))


def send(client, url, changes=None, *, headers=None, page=None):
    """Open the form at `url` unless given its `page`, change some fields, and send it. None unticks."""
    page = page or Page(client.get(url, headers=headers))
    data = {name: value for name, value in (page.fields | (changes or {})).items() if value is not None}
    return client.post(url, data, headers=headers)


def apply(client, url, changes=None):
    """Send a dialog. Gives its toast or, if it was refused, its page."""
    response = send(client, url, {"apply": "1", **(changes or {})}, headers=HTMX)
    if response.status_code != 204:
        return Page(response)
    [toast] = json.loads(response["HX-Trigger"])["toasts"]["messages"]
    return toast["text"]


def queries_for(client, url):
    client.get(url)  # fills the cache of timelines
    with CaptureQueriesContext(connection) as queries:
        assert client.get(url).status_code == 200
    return len(
        [query for query in queries if not re.match("(RELEASE |ROLLBACK TO )?SAVEPOINT", query["sql"])]
    )


def task_url(task):
    return f"/routines/{task.routine_id}/tasks/{task.task_id}/"
