"""Python runs this at its start, because `memviz record` puts its folder first in PYTHONPATH.

A shell script may start any Python, even Python 2, so this file uses no newer syntax.
"""

import os
import sys

if sys.version_info >= (3, 8):  # noqa: UP036
    # The import installs the hook, so it is installed once even under two `memviz record`.
    __import__("_memviz_hook.startup")

# The job sees its usual path, and the sitecustomize that it would have had.
_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _folder]
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
