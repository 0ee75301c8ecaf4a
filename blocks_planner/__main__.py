"""``python -m blocks_planner`` is the ``blocks-planner`` command."""

import sys

from blocks_planner.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
