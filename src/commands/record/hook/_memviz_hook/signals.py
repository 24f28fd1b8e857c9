"""Dumps on SIGTERM, on SIGURG and by the clock.

Python runs a handler only in the main thread, between two bytecodes. A rank that waits for a dead
one never gets there, so a thread does the work. The interpreter's own handler wakes it through a
pipe.
"""

from __future__ import annotations

import _signal  # type: ignore
import _thread
import ctypes
import os
import select
import signal
import threading
import time
from typing import Any, Protocol

from .guard import attempt

RESET = 0  # In the pipe, among the signals: here the job put back a default handler.
SIGNALS = (signal.SIGTERM, signal.SIGURG)
MERGE_SECONDS = 0.3  # One request can come by several ways: to the group, and through memviz.

PendingCall = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


def _python_api(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


# Unlike the signal module, these see the handlers of native code, and work in any thread.
_get_native_handler = _python_api("PyOS_getsig", ctypes.c_void_p, ctypes.c_int)
_set_native_handler = _python_api("PyOS_setsig", ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
_call_in_main_thread = _python_api("Py_AddPendingCall", ctypes.c_int, PendingCall, ctypes.c_void_p)


class Listener(Protocol):
    def dump(self, reason: str) -> None: ...

    def finish(self, reason: str) -> None: ...

    def seconds_to_next_dump(self) -> float | None: ...

    def dump_if_overdue(self) -> None: ...


class Signals:
    """Takes only signals that have no handler, and gives way to any that the job installs."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._handler = self._handle
        self._pid = os.getpid()
        self._get_handler, self._set_handler = _signal.getsignal, _signal.signal
        self._forking = threading.local()
        self._has_seen_sigterm = False
        self._resets_written = self._resets_read = 0
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._writer, False)

        # Unknown to threading, as some jobs join every thread that it lists.
        _thread.start_new_thread(attempt, ("wait for signals", self._serve))
        if threading.current_thread() is threading.main_thread():
            self._install()
        else:
            self._pending = PendingCall(self._install_when_called)
            _call_in_main_thread(self._pending, None)

    def _install_when_called(self, _: object) -> int:
        attempt("handle signals", self._install)
        return 0

    def _install(self) -> None:
        os.register_at_fork(
            before=self._block, after_in_parent=self._unblock, after_in_child=self._leave_child
        )
        # A job that looks at the old handler, or calls it from its own, must find none.
        _signal.getsignal = lambda number: self._hide(self._get_handler(number))
        _signal.signal = self._set_handler_for_job

        self._replace_wakeup(-1, self._writer)
        for number in SIGNALS:
            if not _get_native_handler(number):
                self._set_handler(number, self._handler)
                signal.siginterrupt(number, False)

    def _set_handler_for_job(self, number: int, handler: object) -> object:
        """A job that puts back the default gets the hook's handler again."""
        is_default = isinstance(handler, int) and handler == signal.SIG_DFL
        if is_default and number in SIGNALS and os.getpid() == self._pid:
            handler = self._handler
            attempt("handle signals", self._note_reset)
        return self._hide(self._set_handler(number, handler))

    def _note_reset(self) -> None:
        """A job's handler may do that and go on to save its work. Its signal must not kill it."""
        self._resets_written += os.write(self._writer, bytes([RESET]))

    def _hide(self, handler: object) -> object:
        return _signal.SIG_DFL if handler is self._handler else handler

    def _owns(self, number: int) -> bool:
        return self._get_handler(number) is self._handler

    @staticmethod
    def _replace_wakeup(old: int, new: int) -> None:
        """There is only one such file in a process, and an event loop may have it."""
        found = signal.set_wakeup_fd(new, warn_on_full_buffer=False)
        if found != old:
            signal.set_wakeup_fd(found)

    def _block(self) -> None:
        """Until a child has let go of the pipe, its signals would count as its parent's."""
        self._forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)

    def _unblock(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._forking.mask)

    def _leave_child(self) -> None:
        attempt("give up its parent's signals", self._uninstall)
        self._unblock()

    def _uninstall(self) -> None:
        self._replace_wakeup(self._writer, -1)
        for number in filter(self._owns, SIGNALS):
            self._set_handler(number, _signal.SIG_DFL)

    def _handle(self, number: int, _: object) -> None:
        if number == signal.SIGTERM:
            self._dump_and_die()
        elif os.getpid() == self._pid:
            attempt("pass on a signal", os.write, self._writer, bytes([number]))

    def _dump_and_die(self) -> None:
        try:
            attempt("write a snapshot", self._listener.finish, "sigterm")
        finally:
            _set_native_handler(signal.SIGTERM, None)
            os.kill(os.getpid(), signal.SIGTERM)

    def _read(self, seconds: float | None) -> bytes:
        """The numbers of the signals that have come, if any do in that time."""
        poll = select.poll()
        poll.register(self._reader, select.POLLIN)
        if not poll.poll(None if seconds is None else min(max(seconds, 0), 3600) * 1000):
            return b""
        numbers = os.read(self._reader, 4096)
        if not numbers:
            raise EOFError("the job has closed the hook's pipe")
        return numbers

    def _serve(self) -> None:
        # A job may block a signal in all its threads, to take it with sigwait().
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        while True:
            numbers = self._read(self._listener.seconds_to_next_dump())
            if signal.SIGURG in numbers and self._owns(signal.SIGURG):
                time.sleep(MERGE_SECONDS)
                numbers += self._read(0)
                attempt("write a snapshot", self._listener.dump, "signal")
            for number in numbers:
                if number == RESET:
                    self._resets_read += 1
                elif number == signal.SIGTERM:
                    self._serve_sigterm()
            attempt("write a snapshot", self._listener.dump_if_overdue)

    def _serve_sigterm(self) -> None:
        if self._owns(signal.SIGTERM) and self._resets_read >= self._resets_written:
            self._dump_and_die()
        elif not self._has_seen_sigterm:
            # The job handles it, but may be killed before it is done.
            self._has_seen_sigterm = True
            attempt("write a snapshot", self._listener.dump, "sigterm")
