"""Tells memviz what happened, by empty files in the hook's folder. ../../marks.c reads them."""

import os

HOOK_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def path_of_process(state: str) -> str:
    """A process has a file in "running" until its last dump, and in "writing" during each."""
    return os.path.join(HOOK_FOLDER, state, f"{os.getpid()}@{os.uname().nodename}")


def create(path: str) -> None:
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))
    except OSError:
        return  # A process can outlive memviz, which removes the folder.


def leave_mark(name: str) -> None:
    create(os.path.join(HOOK_FOLDER, name))


def has_mark(name: str) -> bool:
    return os.path.exists(os.path.join(HOOK_FOLDER, name))
