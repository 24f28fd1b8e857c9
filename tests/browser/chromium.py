"""Headless Chromium, through chromedriver."""

from __future__ import annotations

import http.client
import json
import os
import re
import subprocess
import tempfile
from contextlib import ExitStack
from typing import Any

from webdriver import TIMEOUT_SECONDS, Browser, find_program

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATHS = {
    "Navigate": "/url",
    "Refresh": "/refresh",
    "Back": "/back",
    "Forward": "/forward",
    "ExecuteScript": "/execute/sync",
    "PerformActions": "/actions",
}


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


class Chromium(Browser):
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

    def command(self, name: str, **parameters: Any) -> Any:
        return self._call(PATHS[name], **parameters)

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
