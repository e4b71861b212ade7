"""The system's Firefox, driven over WebDriver BiDi. Playwright's own client sends commands that it lacks."""

import itertools
import json
import subprocess
import time
from contextlib import closing, contextmanager

import websocket

# This limit only stops a hung test.
PATIENCE = 120
KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Alt": "\ue00a",
    "Escape": "\ue00c",
    "Space": " ",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
    "F1": "\ue031",
    "F2": "\ue032",
}


def _eventually(read, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := read()):
        assert time.monotonic() < deadline, f"Firefox never showed {what}"
        time.sleep(0.05)
    return result


@contextmanager
def running_firefox(program, profile):
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    announcement = profile / "WebDriverBiDiServer.json"
    try:
        address = json.loads(
            _eventually(lambda: announcement.exists() and announcement.read_text(), "a port")
        )
        url = f"ws://127.0.0.1:{address['ws_port']}/session"
        options = {"timeout": PATIENCE, "suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
        with closing(websocket.create_connection(url, **options)) as connection:
            yield Firefox(connection)
    finally:
        process.terminate()
        process.wait()


class Firefox:
    """One tab. `errors` collects what its pages log as errors, and their uncaught exceptions."""

    def __init__(self, connection):
        self._connection, self._ids, self.errors = connection, itertools.count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]
        self._call("browsingContext.setViewport", context=self._tab, viewport={"width": 1280, "height": 590})

    def _call(self, method, **parameters):
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self._connection.recv())).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def _act(self, kind, actions):
        sources = [{"type": kind, "id": kind, "actions": actions}]
        self._call("input.performActions", context=self._tab, actions=sources)

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression):
        script = {"expression": f"JSON.stringify(({expression}) ?? null)", "awaitPromise": False}
        answer = self._call("script.evaluate", target={"context": self._tab}, **script)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def texts(self, selector):
        """The text of each visible element."""
        visible = f"[...document.querySelectorAll({selector!r})].filter((node) => node.checkVisibility())"
        return self.evaluate(f"{visible}.map((node) => node.textContent.trim())")

    def wait_for(self, selector, text=None):
        def shown():
            return any(text in (None, each) for each in self.texts(selector))

        _eventually(shown, f"{selector} with {text!r}")

    def press(self, *names):
        for name in names:
            keys = [KEYS.get(key, key) for key in name.split("+")]
            downs = [{"type": "keyDown", "value": key} for key in keys]
            self._act("key", downs + [{"type": "keyUp", "value": key} for key in reversed(keys)])

    def type(self, text):
        self.press(*("Enter" if character == "\n" else character for character in text))

    def drag(self, selector, first, last):
        """With the mouse, between the elements that hold these texts. From one to itself is a click."""
        nodes = f"[...document.querySelectorAll({selector!r})]"

        def move_to(text):
            box = self.evaluate(
                f"{nodes}.find((node) => node.textContent.includes({text!r})).getBoundingClientRect()"
            )
            return {
                "type": "pointerMove",
                "x": box["x"] + box["width"] / 2,
                "y": box["y"] + box["height"] / 2,
            }

        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [move_to(first), down, move_to(last), up])

    def click(self, selector, text):
        self.drag(selector, text, text)
