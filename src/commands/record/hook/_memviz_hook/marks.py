"""Tells memviz what happened, by files in the hook's folder. ../../processes.c reads them."""

import os

HOOK_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def leave_mark(name: str, line: str = "") -> None:
    """Creates the file, and adds the line to it."""
    try:
        with open(os.path.join(HOOK_FOLDER, "marks", name), "ab") as file:
            file.write(line.encode())
    except OSError:
        return  # A process can outlive memviz, which removes the folder.
