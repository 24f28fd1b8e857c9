"""Headless Firefox, through its own protocol for WebDriver, Marionette. It needs no driver."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from webdriver import NEXT_FRAMES, TIMEOUT_SECONDS, Browser, find_program

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
SCHEMES = {"dark": 0, "light": 1}

# A window has a least width, and the page inside it has none.
SET_VIEWPORT = """
const { style } = gBrowser.selectedBrowser;
style.minWidth = style.maxWidth = arguments[0] + "px";
style.minHeight = style.maxHeight = arguments[1] + "px";
"""

HAS_LOADED = """
return location.pathname === new URL(arguments[0]).pathname && document.readyState === "complete";
"""

TAKE_MESSAGES = """
const messages = Services.console.getMessageArray().filter(
  (message) => message instanceof Ci.nsIScriptError && message.sourceName.startsWith("file:"));
Services.console.reset();
return messages.map((message) => message.errorMessage);
"""


def read_port(process: subprocess.Popen[bytes], profile: Path) -> int:
    path = profile / "MarionetteActivePort"
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if path.exists() and (text := path.read_text()):
            return int(text)
        time.sleep(0.05)
    raise RuntimeError("Firefox did not begin to listen")


class Firefox(Browser):
    def __init__(self) -> None:
        with ExitStack() as stack:
            profile = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in PREFERENCES.items())
            (profile / "user.js").write_text("".join(lines))

            flags = ["--headless", "--marionette", "--remote-allow-system-access", "--no-remote"]
            process = subprocess.Popen(
                [find_program("firefox-esr", "firefox"), *flags, "--profile", profile],
                env={**os.environ, "HOME": str(profile)},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)

            address = ("127.0.0.1", read_port(process, profile))
            connection = stack.enter_context(socket.create_connection(address, TIMEOUT_SECONDS))
            self._stream = stack.enter_context(connection.makefile("rwb"))
            self._receive()
            self.command("NewSession")
            self.command("SetWindowRect", width=2800, height=1600)
            self.close = stack.pop_all().close

    def _receive(self) -> Any:
        """A message is its length, a colon and JSON."""
        digits = b""
        while (byte := self._stream.read(1)).isdigit():
            digits += byte
        return json.loads(self._stream.read(int(digits)))

    def _call(self, name: str, **parameters: Any) -> Any:
        body = json.dumps([0, 0, name, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(body), body))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise RuntimeError(f"{name}: {error['message']}")
        return result.get("value") if isinstance(result, dict) else result

    def _run_in_browser(self, script: str, *arguments: Any) -> Any:
        self._call("Marionette:SetContext", value="chrome")
        try:
            return self.run(script, *arguments)
        finally:
            self._call("Marionette:SetContext", value="content")

    def command(self, name: str, **parameters: Any) -> Any:
        return self._call("WebDriver:" + name, **parameters)

    def _has_loaded(self, url: str) -> bool:
        try:
            return self.run(HAS_LOADED, url)
        except RuntimeError as error:
            if "Document was unloaded" not in str(error):
                raise
            return False

    def open(self, url: str) -> None:
        """The command can return while the page before is still there."""
        self.command("Navigate", url=url)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self._has_loaded(url):
            if time.monotonic() > deadline:
                raise RuntimeError(f"Firefox did not load {url}")
            time.sleep(0.05)
        self.run(NEXT_FRAMES)

    def _wait_for(self, condition: str) -> None:
        while not self.run(f"return {condition}"):
            self.run(NEXT_FRAMES)

    def set_viewport(self, width: int, height: int) -> None:
        self._run_in_browser(SET_VIEWPORT, width, height)
        self._wait_for(f"innerWidth === {width} && innerHeight === {height}")

    def set_color_scheme(self, scheme: str) -> None:
        preference = "layout.css.prefers-color-scheme.content-override"
        self._run_in_browser("Services.prefs.setIntPref(...arguments)", preference, SCHEMES[scheme])
        self._wait_for(f"matchMedia('(prefers-color-scheme: {scheme})').matches")

    def console_messages(self) -> list[str]:
        return self._run_in_browser(TAKE_MESSAGES)

    def requested_urls(self) -> None:
        return None
