"""Entry point of `python3 scripts/simulate`."""

import sys
from pathlib import Path

# Python runs a directory as a script, not as a package, so the package has to be put on the path.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from simulate.cli import main

sys.exit(main(sys.argv[1:]))
