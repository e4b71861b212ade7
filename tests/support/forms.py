"""A page's forms, read and sent as a browser would."""

from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser
from re import DOTALL, findall, sub


@dataclass
class PageForm:
    client: object
    action: str
    method: str
    fields: list = field(default_factory=list)
    """Pairs of a name and a value."""

    def values(self, name):
        return [value for each, value in self.fields if each == name]

    def send(self, files=None, **typed):
        """A list gives a field several values, and an empty one unticks it."""
        data = {name: self.values(name) for name, _ in self.fields} | typed
        if self.method == "get":
            return self.client.get(self.action, params=data)
        return self.client.post(self.action, data=data, files=files)


class _Reader(HTMLParser):
    def __init__(self, client, address):
        super().__init__()
        self.client, self.address = client, address
        self.forms, self.form, self.text_of, self.select, self.in_template = [], None, None, None, False

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.in_template |= tag == "template"
        if tag == "form":
            action = given.get("action") or given.get("hx-post") or self.address
            method = "post" if "hx-post" in given else given.get("method", "get")
            self.form = PageForm(self.client, action, method)
            self.forms.append(self.form)
        elif self.form and not self.in_template and "disabled" not in given:
            self._read_control(tag, given)

    def _read_control(self, tag, given):
        fields, kind = self.form.fields, given.get("type")
        if tag == "input" and "name" in given and kind != "file":
            if kind not in ("checkbox", "radio"):
                fields.append((given["name"], given.get("value") or ""))
            elif "checked" in given:
                fields.append((given["name"], given.get("value", "on")))
        elif tag == "textarea" and "name" in given:
            fields.append((given["name"], ""))
            self.text_of = tag
        elif tag == "select":
            self.select = given.get("name"), len(fields)
        elif tag == "option" and self.select and ("selected" in given or len(fields) == self.select[1]):
            fields[self.select[1] :] = [(self.select[0], given.get("value") or "")]
            self.text_of = None if "value" in given else tag

    def handle_data(self, data):
        if self.text_of:
            name, _ = self.form.fields.pop()
            self.form.fields.append((name, data.removeprefix("\n").replace("\n", "\r\n")))

    def handle_endtag(self, tag):
        self.text_of = None
        self.in_template &= tag != "template"
        if tag == "select":
            self.select = None
        elif tag == "form":
            self.form = None


def forms_in(client, response):
    reader = _Reader(client, response.url.raw_path.decode())
    reader.feed(response.text)
    return reader.forms


def form_on(client, page, action=None, **holding):
    """The first form whose action ends so and that has these values. `page` is an address or a response."""
    response = client.get(page, follow_redirects=True) if isinstance(page, str) else page
    assert response.is_success, response.text
    forms = forms_in(client, response)
    ending = response.url.raw_path.decode().partition("?")[0] if action is None else action
    for form in forms:
        if form.action.endswith(ending) and all(str(holding[name]) in form.values(name) for name in holding):
            return form
    raise AssertionError(f"no form for {ending} among {[form.action for form in forms]}")


def next_page(client, answer):
    assert answer.status_code == 303, f"{answer.status_code}: {messages(answer)}"
    return client.get(answer.headers["location"], follow_redirects=True)


def messages(response):
    """The text of a page's notices and refusals."""
    found = findall(r'role="(?:alert|status)"[^>]*>(.*?)</(?:p|span)>', response.text, DOTALL)
    return " ".join(unescape(sub("<[^>]*>", "", " ".join(found))).split())
