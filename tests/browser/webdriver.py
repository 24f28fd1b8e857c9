"""Just enough of a WebDriver client to drive headless Chromium."""

from __future__ import annotations

import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from typing import Any

ENTER = "\ue007"
CONTROL = "\ue009"
ALT = "\ue00a"
ESCAPE = "\ue00c"
ARROW_LEFT = "\ue012"
ARROW_RIGHT = "\ue014"

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
TIMEOUT_SECONDS = 60


def find_program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise RuntimeError(
            f"{name} is not on PATH; on Debian: apt-get install chromium chromium-driver"
        )
    return path


def read_port(driver: subprocess.Popen[str]) -> int:
    assert driver.stdout
    for line in driver.stdout:
        if match := re.search(r"started successfully on port (\d+)", line):
            return int(match[1])
    raise RuntimeError("chromedriver ended before it began to listen")


def capabilities(chromium: str, profile: str) -> dict[str, Any]:
    flags = [*FLAGS, f"--user-data-dir={profile}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to run as root otherwise.
    return {
        "goog:chromeOptions": {"binary": chromium, "args": flags},
        "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
    }


class Browser:
    """One tab, until close()."""

    def __init__(self) -> None:
        chromium, chromedriver = find_program("chromium"), find_program("chromedriver")
        with ExitStack() as stack:
            profile = stack.enter_context(tempfile.TemporaryDirectory())
            driver = stack.enter_context(
                subprocess.Popen([chromedriver, "--port=0"], stdout=subprocess.PIPE, text=True)
            )
            stack.callback(driver.terminate)

            # Unlike urllib, http.client never goes through a proxy.
            port = read_port(driver)
            self._connection = http.client.HTTPConnection("127.0.0.1", port, TIMEOUT_SECONDS)
            stack.callback(self._connection.close)

            self._prefix = "/session"
            session = self._call("", capabilities={"alwaysMatch": capabilities(chromium, profile)})
            self._prefix += "/" + session["sessionId"]
            stack.callback(self._call, "", method="DELETE")
            self.close = stack.pop_all().close

    def _call(self, path: str, method: str = "POST", **parameters: Any) -> Any:
        body = json.dumps(parameters).encode() if method == "POST" else None
        self._connection.request(method, self._prefix + path, body)
        response = self._connection.getresponse()
        value = json.load(response)["value"]
        if response.status != http.client.OK:
            raise RuntimeError(f"WebDriver {path or 'session'}: {value['message']}")
        return value

    def _devtools(self, command: str, **parameters: Any) -> Any:
        return self._call("/goog/cdp/execute", cmd=command, params=parameters)

    def _perform(self, kind: str, *actions: dict[str, Any]) -> None:
        self._call("/actions", actions=[{"type": kind, "id": kind, "actions": actions}])

    # The page

    def _navigate(self, path: str, **parameters: Any) -> None:
        self._call(path, **parameters)
        # Some versions of Chromium drop the input that comes before a page's first frame.
        self.run("return new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def open(self, url: str) -> None:
        self._navigate("/url", url=url)

    def reload(self) -> None:
        self._navigate("/refresh")

    def back(self) -> None:
        self._navigate("/back")

    def forward(self) -> None:
        self._navigate("/forward")

    def run(self, script: str, *arguments: Any) -> Any:
        """Runs the body of a function, and waits for the promise that it may return."""
        return self._call("/execute/sync", script=script, args=arguments)

    def set_viewport(self, width: int, height: int) -> None:
        self._devtools(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def set_color_scheme(self, scheme: str) -> None:
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self._devtools("Emulation.setEmulatedMedia", features=[feature])

    # Input

    def move_to(self, x: float, y: float, *then: dict[str, Any]) -> None:
        move = {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0}
        self._perform("pointer", move, *then)

    def click(self, x: float, y: float) -> None:
        self.move_to(x, y, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def scroll(self, pixels: int) -> None:
        self._perform("wheel", {"type": "scroll", "x": 5, "y": 5, "deltaX": 0, "deltaY": pixels})

    def press(self, keys: str, holding: str = "") -> None:
        strokes = [("keyDown", key) for key in holding]
        strokes += [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        strokes += [("keyUp", key) for key in holding]
        self._perform("key", *({"type": kind, "value": key} for kind, key in strokes))

    # Logs, which reading empties

    def console_messages(self) -> list[str]:
        return [entry["message"] for entry in self._call("/se/log", type="browser")]

    def requested_urls(self) -> list[str]:
        entries = self._call("/se/log", type="performance")
        events = (json.loads(entry["message"])["message"] for entry in entries)
        return [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
